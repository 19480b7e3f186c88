//! The libFuzzer entry point for `targets/decoders.rs`.

#![no_main]

use warpbits_fuzz::targets::decoders;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = decoders::run(input);
});
