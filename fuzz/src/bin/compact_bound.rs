//! The libFuzzer entry point for `targets/compact_bound.rs`.

#![no_main]

use warpbits_fuzz::targets::compact_bound;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = compact_bound::run(input);
});
