# Exported C is the runtime's own text, so the library holds it. An FMU is a zip file.

set(embedded_root ${PROJECT_SOURCE_DIR}/src)
file(GLOB embedded RELATIVE ${embedded_root} CONFIGURE_DEPENDS
  ${embedded_root}/runtime/*.[ch] ${embedded_root}/write/export/templates/*.in)
list(JOIN embedded "," embedded_names)
list(TRANSFORM embedded PREPEND ${embedded_root}/)
set(embedded_source ${PROJECT_BINARY_DIR}/embedded.c)
add_custom_command(OUTPUT ${embedded_source}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded_source} -DROOT=${embedded_root} -DFILES=${embedded_names}
    -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  COMMENT "Embedding the text of exported C"
  VERBATIM)
target_sources(pfaff_objects PRIVATE ${embedded_source})

pfaff_depend_on(minizip)
pfaff_depend_on(z)
