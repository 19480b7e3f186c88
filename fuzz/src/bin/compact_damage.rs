//! The libFuzzer entry point for `targets/compact_damage.rs`.

#![no_main]

use warpbits_fuzz::targets::compact_damage;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = compact_damage::run(input);
});
