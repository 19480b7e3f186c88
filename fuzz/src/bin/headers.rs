//! The libFuzzer entry point for `targets/headers.rs`.

#![no_main]

use warpbits_fuzz::targets::headers;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = headers::run(input);
});
