find_package(Threads REQUIRED)
target_link_libraries(pfaff_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

if(PFAFF_TESTS)
  target_link_options(test_sweep PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)
endif()
