cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 75 90 CACHE STRING "The GPUs to compile for")
project(rice LANGUAGES CUDA)

add_subdirectory(../.. warpbits)
add_executable(rice rice.cu)
target_link_libraries(rice PRIVATE warpbits::warpbits)
