//! The common suite, on the kernel source in the harness.

mod emulated;
mod probe_runner;
#[path = "../../../tests/suite/mod.rs"]
mod suite;

use emulated::Emulated;
use suite::Scale;
use warpbits_harness::Shapes;

fn main() {
    let tiny = Scale { tile_items: 512, random_cases: 400, random_len: 3000, has_index: true };
    let tuned = Scale { tile_items: 8192, random_cases: 60, random_len: 40_000, has_index: true };
    let mut trials = suite::trials("tiny", tiny, || Box::new(Emulated::new(1, Shapes::Tiny)));
    trials.extend(suite::trials("tuned", tuned, || Box::new(Emulated::new(2, Shapes::Tuned))));
    trials.extend(suite::probes::trials("headers", probe_runner::run));
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit();
}
