find_package(Threads REQUIRED)
target_link_libraries(pfaff_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

if(PFAFF_TESTS AND PFAFF_SANITIZE STREQUAL "thread")
  pfaff_add_test(test_threads_planted_race test_threads --plant-race)
  set_tests_properties(test_threads_planted_race PROPERTIES PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
endif()
