# The program carries the example models, so that `pfaff examples` works wherever it is installed.

include(${PROJECT_SOURCE_DIR}/cmake/embed_files.cmake)
file(GLOB gallery RELATIVE ${PROJECT_SOURCE_DIR}/examples CONFIGURE_DEPENDS examples/*.pf examples/*.urdf)
pfaff_embed_files(pfaff GALLERY ${PROJECT_SOURCE_DIR}/examples ${gallery})
