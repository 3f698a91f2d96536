# Sweeps across machines. MPI is linked only into a module, which a sweep under mpirun loads from beside the program or
# the library, or from the folder lib/pfaff of their prefix.

find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "MPI is not installed: building without sweeps across machines")
  return()
endif()

add_library(pfaff_mpi MODULE mpi/link.c)
target_include_directories(pfaff_mpi PRIVATE src)
target_link_libraries(pfaff_mpi PRIVATE MPI::MPI_C)
set_target_properties(pfaff_mpi PROPERTIES PREFIX "")
add_dependencies(pfaff pfaff_mpi)

if(PFAFF_TESTS)
  add_executable(mpi_host tests/cli/mpi_host.c)
  target_link_libraries(mpi_host PRIVATE pfaff_shared MPI::MPI_C Threads::Threads m)
  add_dependencies(mpi_host pfaff_mpi)
endif()
