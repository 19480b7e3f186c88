//! The libFuzzer entry point for `targets/file.rs`.

#![no_main]

use warpbits_fuzz::targets::file;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = file::run(input);
});
