cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 75 90 CACHE STRING "The GPUs to compile for")
project(pages LANGUAGES CUDA)

find_package(warpbits REQUIRED)
add_executable(pages pages.cu)
target_link_libraries(pages PRIVATE warpbits::c)
