# Our side of the benchmarks: bench/ours/NAME.c becomes bench_NAME. The target `bench_programs` builds them all.

add_library(pfaff_bench_side STATIC EXCLUDE_FROM_ALL bench/worker.c bench/side.c)
target_include_directories(pfaff_bench_side PUBLIC bench)
target_link_libraries(pfaff_bench_side PUBLIC pfaff_static m)

add_custom_target(bench_programs)
file(GLOB bench_sources CONFIGURE_DEPENDS bench/ours/*.c)
foreach(source ${bench_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench_${name} PRIVATE pfaff_bench_side)
  add_dependencies(bench_programs bench_${name})
endforeach()
target_include_directories(bench_operations PRIVATE src)
