cmake_minimum_required(VERSION 3.18)
project(field LANGUAGES C)

find_package(warpbits REQUIRED)
add_executable(field field.c)
target_link_libraries(field PRIVATE warpbits::c m)
