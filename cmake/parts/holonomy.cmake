if(PFAFF_TESTS)
  target_link_options(test_holonomy_memory PRIVATE -Wl,--wrap=arena_alloc)
endif()
