# Each release's C program runs on today's library: compiled again, and as it was compiled then.

if(NOT PFAFF_TESTS)
  return()
endif()

file(GLOB released_programs CONFIGURE_DEPENDS tests/compatibility/*/program.c)
foreach(source ${released_programs})
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(release ${folder} NAME)
  foreach(name release_${release}_source release_${release}_binary)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES C_STANDARD 99)
    target_link_libraries(${name} PRIVATE pfaff_shared m)
    pfaff_add_test(${name} ${name})
  endforeach()
  target_include_directories(release_${release}_binary BEFORE PRIVATE ${folder}/as_released)
endforeach()
