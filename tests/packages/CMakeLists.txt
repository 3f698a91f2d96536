# A user's project, on the installed library.
cmake_minimum_required(VERSION 3.19)
project(user LANGUAGES C)
find_package(pfaff 1.0 REQUIRED)

add_executable(shared user.c)
target_link_libraries(shared PRIVATE pfaff::pfaff)
add_executable(static user.c)
target_link_libraries(static PRIVATE pfaff::static)
