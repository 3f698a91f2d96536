if(PFAFF_TESTS)
  target_link_options(test_real_time PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)
endif()
