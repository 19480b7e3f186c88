//! Tests the errors for an NVRTC that is missing or unsuitable. The test changes the environment,
//! so it needs a process of its own.
#![cfg(feature = "cuda")]

use std::process::Command;
use std::{env, fs};

use warpbits::Error;
use warpbits::gpu::internals::{Target, compile};

#[test]
fn a_missing_or_unsuitable_compiler_is_named() {
    let error_with = |path: &str| {
        // SAFETY: this is the process's only test, and nothing else reads the environment.
        unsafe { env::set_var("WARPBITS_NVRTC", path) };
        compile(&"".into(), Target { sm: 90, driver: (12, 8) }).unwrap_err()
    };
    let error = error_with("no/such/libnvrtc.so");
    assert!(matches!(&error, Error::NoCompiler { tried, .. } if tried == "no/such/libnvrtc.so"));
    assert!(error.to_string().contains("was not found"));

    // A stand-in that only tells its version.
    let folder = tempfile::tempdir().unwrap();
    let (source, library) = (folder.path().join("nvrtc.c"), folder.path().join("libnvrtc.so"));
    fs::write(&source, "int nvrtcVersion(int* a, int* b) { *a = 13; *b = 1; return 0; }").unwrap();
    let mut build = Command::new("cc");
    assert!(
        build
            .args(["-shared", "-fPIC", "-o"])
            .args([&library, &source])
            .status()
            .unwrap()
            .success()
    );
    let error = error_with(library.to_str().unwrap());
    assert!(matches!(error, Error::NoCompiler { .. }));
    for part in ["version 13.1", "driver's CUDA 12.8", "pip install nvidia-cuda-nvrtc-cu12"] {
        assert!(error.to_string().contains(part), "{error}");
    }
}
