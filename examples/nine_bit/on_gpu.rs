//! Compiles and launches `kernel.cu`, and decodes its stream with the library's own kernel.

use std::time::Instant;

use warpbits::gpu::Gpu;
use warpbits::gpu::cudarc::driver::{LaunchConfig, PushKernelArg};
use warpbits::{ElementType, Layout, Result};

use crate::Run;

const TIMED_RUNS: u32 = 100;

pub fn run(a: &[f32], b: &[f32], layout: &Layout) -> Result<Run> {
    let gpu = Gpu::new(0)?;
    let cuda = gpu.cuda_stream();
    let (a, b, count) = (cuda.clone_htod(a)?, cuda.clone_htod(b)?, a.len());

    let kernel = gpu.compile(include_str!("kernel.cu"))?.load_function("nine_bit")?;
    let tiles = count.div_ceil(256 * 16).max(1);
    let shape = LaunchConfig {
        grid_dim: (tiles as u32, 1, 1),
        block_dim: (256, 1, 1),
        shared_mem_bytes: 0,
    };
    let mut scratch = gpu.scratch(tiles)?;
    let mut stream = gpu.alloc(layout.max_bits(ElementType::F32, count))?;
    let mut pack = || -> Result<()> {
        let output = scratch.output(&mut stream)?;
        // SAFETY: the arguments are the kernel's, and both arrays hold `count` floats.
        unsafe {
            cuda.launch_builder(&kernel).arg(&a).arg(&b).arg(&count).arg(&output).launch(shape)
        }?;
        Ok(())
    };

    pack()?;
    cuda.synchronize()?;
    let started = Instant::now();
    (0..TIMED_RUNS).try_for_each(|_| pack())?;
    cuda.synchronize()?;
    let pack_seconds = started.elapsed().as_secs_f64() / f64::from(TIMED_RUNS);

    let mut decoded = cuda.alloc_zeros::<f32>(count)?;
    gpu.unpacker(layout, count)?.unpack(&mut stream, &mut decoded)?;
    stream.read_end()?;
    let (device, decoded) = (cuda.context().name()?, cuda.clone_dtoh(&decoded)?);
    Ok(Run { device, stream: stream.download()?, decoded, pack_seconds })
}
