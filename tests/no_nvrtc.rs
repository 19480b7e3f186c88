//! Alone in its process, since it changes the environment.
#![cfg(feature = "cuda")]

use warpbits::Error;
use warpbits::gpu::internals::{Target, compile};

#[test]
fn a_missing_compiler_is_a_typed_error() {
    // SAFETY: this is the process's only test, and nothing else reads the environment.
    unsafe { std::env::set_var("WARPBITS_NVRTC", "no/such/libnvrtc.so") };
    let error = compile(&"".into(), Target { sm: 90, driver_major: 13 }).unwrap_err();
    assert!(matches!(&error, Error::NoCompiler { tried, .. } if tried == "no/such/libnvrtc.so"));
}
