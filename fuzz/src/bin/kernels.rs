//! The libFuzzer entry point for `targets/kernels.rs`.

#![no_main]

use warpbits_fuzz::targets::kernels;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = kernels::run(input);
});
