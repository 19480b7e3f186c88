#![no_main]

use warpbits_fuzz::targets::batches;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = batches::run(input);
});
