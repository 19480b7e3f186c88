//! The libFuzzer entry point for `targets/arrays.rs`.

#![no_main]

use warpbits_fuzz::targets::arrays;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = arrays::run(input);
});
