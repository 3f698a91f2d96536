# Flags for all of our code.

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

add_compile_definitions(_GNU_SOURCE PFAFF_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow)
# Contraction would make results depend on the compiler's choices.
add_compile_options(-ffp-contract=off -fno-math-errno)
# Public functions may be inlined into each other, although the objects also serve the shared library.
add_compile_options(-fno-semantic-interposition)
add_link_options(LINKER:--as-needed)

if(PFAFF_WERROR)
  add_compile_options(-Werror)
endif()

if(PFAFF_SANITIZE)
  add_compile_options(-fsanitize=${PFAFF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PFAFF_SANITIZE})
endif()
