if(PFAFF_TESTS)
  target_link_options(test_stability_calls PRIVATE -Wl,--wrap=arena_alloc)
endif()
