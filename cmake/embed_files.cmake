# pfaff_embed_files(TARGET NAME ROOT FILE...) compiles into TARGET the table
#   const char *const NAME[][2] = {{path from ROOT, text}, ..., {NULL, NULL}};
# At build time this file runs again, as a script, to write it.

if(CMAKE_SCRIPT_MODE_FILE)
  string(REPLACE "," ";" files "${FILES}")
  set(text "#include <stddef.h>\n\nconst char *const ${NAME}[][2] = {\n")
  foreach(file ${files})
    file(READ "${ROOT}/${file}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND text "    {\"${file}\", \"${bytes}\"},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "${text}    {NULL, NULL}};\n")
  return()
endif()

function(pfaff_embed_files target name root)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  set(output ${PROJECT_BINARY_DIR}/embedded/${name}.c)
  list(JOIN ARGN "," files)
  list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE paths)
  add_custom_command(OUTPUT ${output} DEPENDS ${paths} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DOUTPUT=${output} -DROOT=${root} -DFILES=${files} -P ${script})
  target_sources(${target} PRIVATE ${output})
endfunction()
