//! The libFuzzer entry point for `targets/differential.rs`.

#![no_main]

use warpbits_fuzz::requested_gpu;
use warpbits_fuzz::targets::differential;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = differential::run(input, requested_gpu());
});
