//! The libFuzzer entry point for `targets/adaptive_bound.rs`.

#![no_main]

use warpbits_fuzz::targets::adaptive_bound;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = adaptive_bound::run(input);
});
