//! The libFuzzer entry point for `targets/host_paths.rs`.

#![no_main]

use warpbits_fuzz::targets::host_paths;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = host_paths::run(input);
});
