//! The C interface of warpbits. It converts arguments and errors, and leaves the work to the crate.
//!
//! The doc comments of public items become those of `include/warpbits.h`, so they are written for a
//! C programmer. `cbindgen.toml` has the rules for pointers that make every function here safe to
//! call.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

use std::ffi::c_char;

mod arguments;

// The header declares the functions in the order of these groups.
pub mod status;

pub mod layout;
pub mod options;

pub mod host;

pub mod array;
pub mod batch;
pub mod file;
pub mod launch;
pub mod prefix;

/// Returns the library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
