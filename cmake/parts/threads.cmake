# OpenMP. The program holds GCC's runtime as an archive, since one more shared library would slow every start.

target_compile_options(pfaff_objects PRIVATE -fopenmp)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  pfaff_depend_on(gomp ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
else()
  find_package(OpenMP REQUIRED COMPONENTS C)
  target_link_libraries(pfaff_dependencies INTERFACE ${OpenMP_C_LIBRARIES})
endif()
find_package(Threads REQUIRED)
target_link_libraries(pfaff_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

if(PFAFF_TESTS)
  target_link_options(test_sweep PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)
endif()
