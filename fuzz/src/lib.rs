//! The code that the fuzz targets in `bin/` run. `docs/testing.md` explains the targets.

#[cfg(feature = "harness")]
#[path = "../../harness/tests/kernels/batches.rs"]
mod batches;
#[cfg(feature = "harness")]
#[path = "../../harness/tests/kernels/emulated.rs"]
mod emulated;
#[cfg(feature = "harness")]
#[path = "../../harness/tests/kernels/probe_runner.rs"]
mod probe_runner;
#[cfg(feature = "harness")]
#[path = "../../harness/tests/kernels/stuffing.rs"]
mod stuffing;

/// Plain functions of the input, which `harness/tests/kernels/seeds.rs` also runs on stable Rust.
pub mod targets {
    #[cfg(feature = "harness")]
    pub mod adaptive_bound;
    #[cfg(feature = "harness")]
    pub mod adaptive_damage;
    pub mod arrays;
    #[cfg(feature = "harness")]
    pub mod batches;
    #[cfg(feature = "harness")]
    pub mod codes;
    #[cfg(feature = "harness")]
    pub mod compact_bound;
    #[cfg(feature = "harness")]
    pub mod compact_damage;
    #[cfg(feature = "harness")]
    pub mod decoders;
    pub mod differential;
    pub mod file;
    pub mod grammar;
    #[cfg(feature = "harness")]
    pub mod groups;
    #[cfg(feature = "harness")]
    pub mod headers;
    pub mod host_paths;
    #[cfg(feature = "harness")]
    pub mod kernels;
    #[cfg(feature = "harness")]
    mod segment_ends;
    mod single_fields;
}

use std::ffi::c_char;
use std::sync::LazyLock;

use warpbits::gpu::Gpu;
use warpbits_suite::case::Backend;
use warpbits_suite::on_gpu::OnGpu;

/// The first GPU, if `WARPBITS_FUZZ_GPU=1` asks for it.
pub fn requested_gpu() -> Option<&'static dyn Backend> {
    static GPU: LazyLock<Option<OnGpu>> = LazyLock::new(|| {
        let requested = std::env::var_os("WARPBITS_FUZZ_GPU").is_some_and(|value| value == "1");
        requested.then(|| OnGpu(Gpu::new(0).expect("WARPBITS_FUZZ_GPU=1 needs a GPU")))
    });
    GPU.as_ref().map(|gpu| gpu as &dyn Backend)
}

/// To find a use after return AddressSanitizer would map a second stack for every fiber.
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const c_char {
    c"detect_stack_use_after_return=0".as_ptr()
}

// By default libFuzzer keeps inputs to a few bytes for as long as it finds new paths. Here that
// lasts many minutes, during which all but the first choices of a case keep their defaults. It
// drops that limit for a target that has its own mutator, so this one only calls libFuzzer's.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, _seed: u32| {
    libfuzzer_sys::fuzzer_mutate(data, size, max_size)
});
