# cmake -DOUTPUT=FILE.c -DROOT=FOLDER -DFILES=A,B,... -P embed.cmake
# Writes the files, named by their paths from ROOT, as the table that src/write/export/embedded.h declares.

string(REPLACE "," ";" files "${FILES}")
set(text "#include \"write/export/embedded.h\"\n\n#include <stddef.h>\n\nconst EmbeddedFile EMBEDDED_FILES[] = {\n")
foreach(file ${files})
  file(READ "${ROOT}/${file}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND text "    {\"${file}\", \"${bytes}\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}    {NULL, NULL}};\n")
