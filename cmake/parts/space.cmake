if(PFAFF_TESTS)
  target_link_options(test_monitor_step PRIVATE -Wl,--wrap=arena_alloc)
endif()
