# The CUDA headers and the C library. docs/c.md explains the targets and the options.
cmake_minimum_required(VERSION 3.18)

file(STRINGS Cargo.toml version_line REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(warpbits VERSION ${version} LANGUAGES NONE)

# As part of another project, the default is the headers alone, which need no Rust.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(WARPBITS_INSTALL "Add the install rules of warpbits" ${is_top_level})

set(can_build_c_library OFF)
if(is_top_level AND EXISTS "${PROJECT_SOURCE_DIR}/bindings/c")
  find_program(WARPBITS_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
  if(WARPBITS_CARGO AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    set(can_build_c_library ON)
  else()
    message(STATUS "warpbits: only the CUDA headers, as the C library needs Linux and cargo")
  endif()
endif()
option(WARPBITS_C_LIBRARY "Build the C library of warpbits with cargo" ${can_build_c_library})

add_library(warpbits INTERFACE)
add_library(warpbits::warpbits ALIAS warpbits)
target_include_directories(warpbits INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels>")
target_compile_features(warpbits INTERFACE cuda_std_17)

if(WARPBITS_INSTALL)
  # With no language enabled, GNUInstallDirs cannot choose this for itself.
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "The folder for libraries, below the prefix")
  include(GNUInstallDirs)
  include(CMakePackageConfigHelpers)
  set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/warpbits")

  install(DIRECTORY kernels/warpbits DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(TARGETS warpbits EXPORT warpbits INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT warpbits NAMESPACE warpbits:: FILE warpbits-headers.cmake DESTINATION "${package_dir}")

  file(WRITE "${PROJECT_BINARY_DIR}/warpbits-config.cmake" [[
include("${CMAKE_CURRENT_LIST_DIR}/warpbits-headers.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/warpbits-c.cmake" OPTIONAL)
]])
  write_basic_package_version_file(warpbits-config-version.cmake
    COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
  install(FILES "${PROJECT_BINARY_DIR}/warpbits-config.cmake"
    "${PROJECT_BINARY_DIR}/warpbits-config-version.cmake" DESTINATION "${package_dir}")
endif()

if(WARPBITS_C_LIBRARY)
  add_subdirectory(bindings/c)
endif()
