# Builds the C library with cargo, and installs it. The root's CMakeLists.txt adds this folder.

find_program(WARPBITS_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(WARPBITS_CARGO_PROFILE bindings CACHE STRING "The cargo profile to build the C library with")
set(WARPBITS_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "The folder that cargo builds in")

# Cargo puts the results of the `dev` profile in a folder named `debug`.
string(REGEX REPLACE "^dev$" debug profile_dir "${WARPBITS_CARGO_PROFILE}")
set(built "${WARPBITS_CARGO_TARGET_DIR}/${profile_dir}/libwarpbits_c")

# The package for `find_package` refers to these variables too.
set(library_dir "${CMAKE_CURRENT_BINARY_DIR}")
set(include_dir "${CMAKE_CURRENT_SOURCE_DIR}/include")

# Cargo knows what is out of date, so the rule depends on one that is never satisfied. build.rs
# gives the shared library its SONAME.
set(libraries "${library_dir}/libwarpbits.so.1" "${library_dir}/libwarpbits.a")
add_custom_command(OUTPUT always COMMAND "${CMAKE_COMMAND}" -E true COMMENT "")
set_source_files_properties(always PROPERTIES SYMBOLIC ON)
add_custom_command(OUTPUT ${libraries} DEPENDS always
  COMMAND "${WARPBITS_CARGO}" build --locked --package warpbits-c
    --profile "${WARPBITS_CARGO_PROFILE}" --target-dir "${WARPBITS_CARGO_TARGET_DIR}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}.so" "${library_dir}/libwarpbits.so.1"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}.a" "${library_dir}/libwarpbits.a"
  COMMAND "${CMAKE_COMMAND}" -E create_symlink libwarpbits.so.1 "${library_dir}/libwarpbits.so"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)
add_custom_target(warpbits_cargo ALL DEPENDS ${libraries})

set(scope GLOBAL)
include(cmake/warpbits-c-targets.cmake)
add_dependencies(warpbits::c warpbits_cargo)
add_dependencies(warpbits::c_static warpbits_cargo)

if(WARPBITS_INSTALL)
  # The installed files find each other by relative paths, so that the tree can be moved.
  file(RELATIVE_PATH include_from_library "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file(cmake/warpbits-c.cmake.in warpbits-c.cmake @ONLY)
  configure_file(cmake/warpbits.pc.in warpbits.pc @ONLY)

  install(FILES include/warpbits.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(FILES ${libraries} "${library_dir}/libwarpbits.so" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/warpbits-c.cmake" cmake/warpbits-c-targets.cmake
    DESTINATION "${package_dir}")
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/warpbits.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endif()
