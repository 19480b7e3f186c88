//! The libFuzzer entry point for `targets/groups.rs`.

#![no_main]

use warpbits_fuzz::targets::groups;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = groups::run(input);
});
