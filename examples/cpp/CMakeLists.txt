cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 75 90 CACHE STRING "The GPUs to compile for")
project(warpbits_examples LANGUAGES CUDA)

add_subdirectory(../.. warpbits)
foreach(example masks nine_bit rice weights)
  add_executable(${example} ${example}.cu)
  target_link_libraries(${example} PRIVATE warpbits::warpbits)
endforeach()
