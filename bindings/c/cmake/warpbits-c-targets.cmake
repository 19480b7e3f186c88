# Defines the C library's targets, for the build tree and for an installed tree alike. It takes
# `library_dir`, `include_dir` and `scope`, which is GLOBAL or empty.

add_library(warpbits::c SHARED IMPORTED ${scope})
set_target_properties(warpbits::c PROPERTIES
  IMPORTED_LOCATION "${library_dir}/libwarpbits.so.1"
  IMPORTED_SONAME libwarpbits.so.1
  INTERFACE_INCLUDE_DIRECTORIES "${include_dir}")

add_library(warpbits::c_static STATIC IMPORTED ${scope})
set_target_properties(warpbits::c_static PROPERTIES
  IMPORTED_LOCATION "${library_dir}/libwarpbits.a"
  INTERFACE_INCLUDE_DIRECTORIES "${include_dir}"
  INTERFACE_LINK_LIBRARIES "util;rt;pthread;m;dl")
