# The report's page: web/ and three.js become strings in the library.

find_path(PFAFF_THREE examples/js/controls/OrbitControls.js PATHS /usr/share/javascript/three NO_DEFAULT_PATH
  DOC "three.js: Debian's libjs-three, or the folder of npm's three@0.111")
set(three_files)
if(PFAFF_THREE)
  # The minified file has lost its notice. npm has it in LICENSE, and Debian at the end of its copyright file.
  if(EXISTS ${PFAFF_THREE}/LICENSE)
    file(READ ${PFAFF_THREE}/LICENSE notice)
  else()
    file(READ /usr/share/doc/libjs-three/copyright copyright)
    string(REGEX MATCH "Copyright:[^\n]*three.js authors" holder "${copyright}")
    string(REGEX MATCH " Permission is hereby granted.*DEALINGS IN THE SOFTWARE." terms "${copyright}")
    string(REPLACE "\n .\n" "\n\n" notice "${holder}\n\n${terms}")
  endif()
  file(CONFIGURE OUTPUT three/notice.js CONTENT "/*! three.js\n@notice@\n*/" @ONLY)
  configure_file(${PFAFF_THREE}/build/three.min.js three/three.min.js COPYONLY)
  configure_file(${PFAFF_THREE}/examples/js/controls/OrbitControls.js three/OrbitControls.js COPYONLY)
  set(three_files notice.js three.min.js OrbitControls.js)
else()
  message(WARNING "three.js (libjs-three) is not installed: reports will have no 3D view")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/embed_files.cmake)
set(web ${PROJECT_SOURCE_DIR}/web)
pfaff_embed_files(pfaff_objects WEB_STYLE ${web} report.css)
pfaff_embed_files(pfaff_objects WEB_PLAYER ${web} player.html)
pfaff_embed_files(pfaff_objects WEB_SCRIPTS ${web} plots.js film.js shapes.js stage.js player.js)
pfaff_embed_files(pfaff_objects WEB_THREE ${PROJECT_BINARY_DIR}/three ${three_files})
