# The Debian packages: pfaff, and pfaff-mpi, so that only those who want MPI get it.
# Configure with the prefix /usr, as `make deb` does, and run cpack.

set(PFAFF_MAINTAINER "The pfaff authors" CACHE STRING "The Debian package's maintainer, as NAME <ADDRESS>")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT ${PFAFF_MAINTAINER})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${package_summary})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# CMake calls the component Unspecified that holds all the rest.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME pfaff)
set(CPACK_DEBIAN_UNSPECIFIED_DESCRIPTION
"pfaff derives a mechanism's equations, compiles them, and gives its motion,
constraint forces, control and stability. This package has the command, the
C library with its headers, and the Python package.")
file(WRITE ${PROJECT_BINARY_DIR}/shlibs "libpfaff ${PROJECT_VERSION_MAJOR} pfaff (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/shlibs ${templates}/prerm)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_RECOMMENDS "python3 (>= 3.11), python3-numpy")
# For from_sympy, an FMU's binary, and sweeps across machines.
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_SUGGESTS "python3-sympy, gcc | c-compiler, pfaff-mpi")

set(CPACK_DEBIAN_MPI_DESCRIPTION "This package lets pfaff share a sweep among the ranks that mpirun starts.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "pfaff (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS openmpi-bin)
include(CPack)
