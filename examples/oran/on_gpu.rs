//! Launches the two kernels in `kernel.cu`.

use warpbits::gpu::Gpu;
use warpbits::gpu::cudarc::driver::{LaunchConfig, PushKernelArg};
use warpbits::{Result, Stream};

use crate::{BLOCK_BYTES, BLOCK_SAMPLES};

const THREADS: u32 = 128;

pub fn round_trip(samples: &[f32]) -> Result<(Vec<f32>, Stream)> {
    let gpu = Gpu::new(0)?;
    let cuda = gpu.cuda_stream();
    let module = gpu.compile(include_str!("kernel.cu"))?;
    let (encode, decode) = (module.load_function("encode")?, module.load_function("decode")?);

    let count = samples.len() / BLOCK_SAMPLES;
    let tiles = count.div_ceil(THREADS as usize).max(1);
    let shape = LaunchConfig {
        grid_dim: (tiles as u32, 1, 1),
        block_dim: (THREADS, 1, 1),
        shared_mem_bytes: 0,
    };
    let mut scratch = gpu.scratch(tiles)?;
    let mut stream = gpu.alloc((count * BLOCK_BYTES * 8) as u64)?;
    let (samples, mut decoded) =
        (cuda.clone_htod(samples)?, cuda.alloc_zeros::<f32>(samples.len())?);

    let output = scratch.output(&mut stream)?;
    // SAFETY: the arguments are the kernel's, and the array holds `count` blocks.
    unsafe { cuda.launch_builder(&encode).arg(&samples).arg(&count).arg(&output).launch(shape) }?;
    drop(output);

    // The stream's length goes from one kernel to the next on the device.
    let input = scratch.input(&mut stream)?;
    // SAFETY: as above.
    unsafe {
        cuda.launch_builder(&decode).arg(&input).arg(&count).arg(&mut decoded).launch(shape)
    }?;
    drop(input);

    stream.read_end()?;
    Ok((cuda.clone_dtoh(&decoded)?, stream.download()?))
}
