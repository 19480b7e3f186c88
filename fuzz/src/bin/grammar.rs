//! The libFuzzer entry point for `targets/grammar.rs`.

#![no_main]

use warpbits_fuzz::targets::grammar;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = grammar::run(input);
});
