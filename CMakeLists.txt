# The CUDA headers as an interface target. Use add_subdirectory or FetchContent, then link
# warpbits::warpbits.
cmake_minimum_required(VERSION 3.18)
project(warpbits LANGUAGES NONE)

add_library(warpbits INTERFACE)
add_library(warpbits::warpbits ALIAS warpbits)
target_include_directories(warpbits INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/kernels")
target_compile_features(warpbits INTERFACE cuda_std_17)
