//! Runs the probes, the kernels that test the headers, on a GPU. It launches them in the same way
//! as a codec launches its own kernels.

use std::sync::{Arc, OnceLock};

use warpbits::Result;
use warpbits::gpu::Source;
use warpbits::gpu::cudarc::driver::{CudaModule, LaunchConfig, PushKernelArg};

use crate::shared_gpu;
use warpbits_suite::batches::{Memory, back_ends::run_own_kernel, own_kernels::Probe};
use warpbits_suite::headers::{Launch, Outcome};

const SOURCE: &str = concat!(
    include_str!("../../../kernels/probes.cuh"),
    include_str!("../../../kernels/strip_probes.cuh"),
    include_str!("../../../kernels/run_probes.cuh"),
    include_str!("../../../kernels/scale_probes.cuh"),
    include_str!("../../../kernels/index_probes.cuh"),
    include_str!("../../../kernels/batch_probes.cuh"),
    include_str!("../../../kernels/probe_entries.cu")
);
const GUARD: u32 = 0xa5a5_a5a5;

pub fn module() -> &'static Arc<CudaModule> {
    static MODULE: OnceLock<Arc<CudaModule>> = OnceLock::new();
    MODULE.get_or_init(|| shared_gpu().compile(SOURCE).unwrap())
}

pub fn fast_math_module() -> &'static Arc<CudaModule> {
    static MODULE: OnceLock<Arc<CudaModule>> = OnceLock::new();
    let source = Source::new(SOURCE).option("--use_fast_math");
    MODULE.get_or_init(|| shared_gpu().compile(source).unwrap())
}

pub fn run(launch: &Launch) -> Outcome {
    try_run(module(), launch).unwrap()
}

pub fn run_batch(probe: &Probe, memory: &mut Memory) -> Result<Vec<Result<u64>>> {
    run_own_kernel(shared_gpu(), &module().load_function(&probe.name)?, probe, memory)
}

pub fn run_with_fast_math(launch: &Launch) -> Outcome {
    try_run(fast_math_module(), launch).unwrap()
}

fn try_run(module: &Arc<CudaModule>, launch: &Launch) -> Result<Outcome> {
    let (gpu, word_len) = (shared_gpu(), launch.word_len);
    let cuda = gpu.cuda_stream();
    let mut words = cuda.clone_htod(&vec![GUARD; 2 * word_len + 17])?;
    let (mut first_words, mut second_words) = words.split_at_mut(word_len + 9);
    let mut first = gpu.wrap(first_words.slice_mut(1..=word_len), 0)?;
    let mut second = gpu.wrap(second_words.slice_mut(..word_len), 0)?;
    first.upload(&launch.header)?;
    second.upload(&launch.header)?;
    let mut input = gpu.upload(&launch.input)?;
    let mut data = cuda.clone_htod(&launch.data)?;
    let mut index = cuda.alloc_zeros::<u64>(launch.index_len)?;
    {
        let scratch = || gpu.scratch(launch.scratch_tiles);
        let (mut one, mut two, mut three) = (scratch()?, scratch()?, scratch()?);
        let cursor = first.resume();
        let first =
            one.output(if launch.index_len != 0 { cursor.index(&mut index) } else { cursor })?;
        let second = two.output(second.resume())?;
        let input = three.input(input.at(launch.input_start))?;
        let shape = LaunchConfig {
            grid_dim: (launch.blocks, 1, 1),
            block_dim: (launch.threads, 1, 1),
            shared_mem_bytes: 40 << 10,
        };
        let kernel = module.load_function(&launch.name)?;
        let mut builder = cuda.launch_builder(&kernel);
        builder.arg(&first).arg(&second).arg(&input);
        // SAFETY: the arguments are the probes', and the data has an entry for each item.
        unsafe { builder.arg(&launch.count).arg(&mut data).arg(&launch.option).launch(shape) }?;
    }
    let (data, read_end) = (cuda.clone_dtoh(&data)?, input.read_end());
    let outcome = Outcome { first: first.download(), second: second.download(), read_end, data };
    drop((first, second));
    let words = cuda.clone_dtoh(&words)?;
    let guards = [&words[..1], &words[word_len + 1..word_len + 9], &words[2 * word_len + 9..]];
    assert!(guards.concat().iter().all(|&word| word == GUARD), "a guard was overwritten");
    Ok(outcome)
}
