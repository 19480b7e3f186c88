//! The library's tests that need a GPU. Without one they show as ignored, unless
//! `WARPBITS_REQUIRE_GPU=1` makes them fail.

mod api;
mod batches;
mod codes;
mod floats;
mod large;
mod probe_runner;
mod process;
mod records;
mod stress;
mod stuffing;

use std::sync::{Mutex, OnceLock};
use std::thread;

use libtest_mimic::{Arguments, Conclusion, Trial};
use warpbits::Result;
use warpbits::gpu::Gpu;
use warpbits::gpu::internals::{Kernel, Tuning, library_source};
use warpbits_suite as suite;
use warpbits_suite::on_gpu::OnGpu;

type Test = fn(&Gpu) -> Result<()>;

/// A GPU as one of the suite's back ends.
struct Device<'a>(&'a Gpu);

impl std::ops::Deref for Device<'_> {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        self.0
    }
}

/// One for the whole process, so that each kernel is loaded once.
fn shared_gpu() -> &'static Gpu {
    static GPU: OnceLock<Gpu> = OnceLock::new();
    GPU.get_or_init(|| Gpu::new(0).unwrap())
}

/// The tuning that the library's kernels have on this GPU.
fn tuning(gpu: &Gpu) -> Result<Tuning> {
    let (major, minor) = gpu.cuda_stream().context().compute_capability()?;
    Tuning::new(10 * major + minor)
}

/// It runs first, alone and on all cores, so that the other tests find their kernels in the cache.
fn every_kernel_loads() -> Result<()> {
    let tuning = tuning(shared_gpu())?;
    let shape = |kernel: &Kernel| kernel.shape_in(tuning.shapes());
    let singles =
        [Kernel::all(), Kernel::sample_codes(), Kernel::sample_groups()].concat().into_iter();
    let singles = singles.map(|kernel| (kernel.entry(shape(&kernel)), kernel));
    let batches = Kernel::sample_batches()
        .into_iter()
        .map(|kernel| (kernel.batch_entry(shape(&kernel)), kernel));
    let kernels = Mutex::new(Vec::from_iter(singles.chain(batches)));
    let work = || {
        while let Some((entry, kernel)) = { kernels.lock().unwrap().pop() } {
            let module = shared_gpu().compile(library_source(&tuning.source(&entry)))?;
            let threads = module.load_function(&entry.name)?.max_threads_per_block()?;
            assert_eq!(threads as u32, shape(&kernel).threads);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        // The probes take longest to compile, so they start at once.
        scope.spawn(probe_runner::module);
        scope.spawn(probe_runner::fast_math_module);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().unwrap())
    })
}

fn main() {
    let cases = |usual| std::env::var("PROPTEST_CASES").map_or(usual, |text| text.parse().unwrap());
    let scale = suite::Scale {
        tile_items: 8192,
        random_cases: cases(1000),
        random_len: 100_000,
        codec_cases: cases(600),
        has_index: true,
    };
    let first = vec![Trial::test("every_kernel_loads", || Ok(every_kernel_loads()?))];

    // These spend most of their time in the reference, so they run side by side.
    let mut together = suite::trials("suite", scale, || Box::new(OnGpu(shared_gpu().clone())));
    together.extend(suite::headers::trials("headers", probe_runner::run));
    together.extend(suite::headers::trials("headers_fast_math", probe_runner::run_with_fast_math));
    together.extend(suite::arrays::trials(warpbits::array::Device::Cuda(0)));
    together.extend(suite::batches::trials("batches", scale.codec_cases / 2, 70_000, || {
        Box::new(OnGpu(shared_gpu().clone()))
    }));
    together.push(suite::batches::own_kernels::trial(probe_runner::run_batch));

    // These run one at a time, because a capture on one thread forbids another thread's
    // synchronising the context.
    let mut alone = Vec::new();
    for (group, tests) in [
        ("api", api::TESTS),
        ("batches", batches::TESTS),
        ("codes", codes::TESTS),
        ("floats", floats::TESTS),
        ("large", large::TESTS),
        ("process", process::TESTS),
        ("records", records::TESTS),
        ("stress", stress::TESTS),
        ("stuffing", stuffing::TESTS),
    ] {
        let trial = |&(name, test): &(&str, Test)| {
            Trial::test(format!("{group}::{name}"), move || Ok(test(shared_gpu())?))
        };
        alone.extend(tests.iter().map(trial));
    }

    let required = std::env::var_os("WARPBITS_REQUIRE_GPU").is_some_and(|value| value == "1");
    let skipped = !required && warpbits::gpu::devices().is_err();
    let arguments = Arguments::from_args();
    let stages = [(first, Some(1)), (together, arguments.test_threads), (alone, Some(1))];
    let conclusions = stages.map(|(trials, test_threads)| {
        let trials = trials.into_iter().map(|trial| trial.with_ignored_flag(skipped)).collect();
        libtest_mimic::run(&Arguments { test_threads, ..arguments.clone() }, trials)
    });
    conclusions.iter().for_each(Conclusion::exit_if_failed);
}
