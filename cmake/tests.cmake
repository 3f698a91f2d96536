# Tests, found by name and run from the project's root:
#   tests/ROOM/test_*.c   a cmocka program each, with the library's insides and tests/support/*.c
#   tests/ROOM/test_*.py  a unittest module each
#   examples/c/NAME.c     built as example_NAME on the public headers and the shared library; it must exit with 0

find_library(cmocka_SHARED cmocka)
# Debian's Python packages are for Debian's interpreter, which need not come first in PATH.
find_program(PFAFF_PYTHON python3 HINTS /usr/bin)
if(NOT cmocka_SHARED OR NOT PFAFF_PYTHON)
  message(STATUS "cmocka or Python is not installed: building without the tests")
  set(PFAFF_TESTS OFF)
  return()
endif()

set(test_environment PFAFF=${PROJECT_BINARY_DIR}/pfaff PFAFF_BUILD=${PROJECT_BINARY_DIR}
  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests PYTHONDONTWRITEBYTECODE=1)
if(PFAFF_WITH_CVODE)
  list(APPEND test_environment PFAFF_WITH_CVODE=1)
endif()
if(PFAFF_SANITIZE)
  # A sanitizer's own exit status is 1, which a test would take for "no answer".
  list(APPEND test_environment PFAFF_SANITIZE=${PFAFF_SANITIZE}
    ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1)
endif()

function(pfaff_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 600)
endfunction()

add_library(pfaff_testing INTERFACE)
target_include_directories(pfaff_testing INTERFACE src tests)
target_include_directories(pfaff_testing SYSTEM INTERFACE tests/support/analyzer)
target_link_libraries(pfaff_testing INTERFACE pfaff_static pfaff_dependencies ${cmocka_SHARED})

set(test_libraries pfaff_testing)
file(GLOB support_sources CONFIGURE_DEPENDS tests/support/*.c)
if(support_sources)
  add_library(pfaff_test_support STATIC ${support_sources})
  target_link_libraries(pfaff_test_support PUBLIC pfaff_testing)
  set(test_libraries pfaff_test_support)
endif()

file(GLOB c_tests CONFIGURE_DEPENDS tests/*/test_*.c)
foreach(source ${c_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${test_libraries})
  pfaff_add_test(${name} ${name})
endforeach()

file(GLOB python_tests CONFIGURE_DEPENDS tests/*/test_*.py)
foreach(source ${python_tests})
  get_filename_component(name ${source} NAME)
  get_filename_component(folder ${source} DIRECTORY)
  pfaff_add_test(${name} ${PFAFF_PYTHON} -m unittest discover --start-directory ${folder} --pattern ${name})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Ran 0 tests")
endforeach()

file(GLOB c_examples CONFIGURE_DEPENDS examples/c/*.c)
foreach(source ${c_examples})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE pfaff_shared m)
  pfaff_add_test(example_${name} example_${name})
endforeach()
