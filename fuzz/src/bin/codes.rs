//! The libFuzzer entry point for `targets/codes.rs`.

#![no_main]

use warpbits_fuzz::targets::codes;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = codes::run(input);
});
