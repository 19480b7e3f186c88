//! Everything that needs a GPU. Without one these tests show as ignored, unless
//! `WARPBITS_REQUIRE_GPU=1` makes them fail.

mod backend;
#[path = "../suite/mod.rs"]
mod suite;

use backend::OnGpu;
use warpbits::gpu::Gpu;

fn main() {
    let scale =
        suite::Scale { tile_items: 8192, random_cases: 1000, random_len: 100_000, has_index: true };
    let trials = suite::trials("suite", scale, || Box::new(OnGpu(Gpu::new(0).unwrap())));
    let skipped = Gpu::new(0).is_err()
        && std::env::var_os("WARPBITS_REQUIRE_GPU").is_none_or(|value| value != "1");
    let trials = trials.into_iter().map(|trial| trial.with_ignored_flag(skipped)).collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit();
}
