//! The libFuzzer entry point for `targets/adaptive_damage.rs`.

#![no_main]

use warpbits_fuzz::targets::adaptive_damage;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = adaptive_damage::run(input);
});
