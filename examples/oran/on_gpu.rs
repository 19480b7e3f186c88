//! Launches the two kernels in `kernel.cu`.

use warpbits::gpu::cudarc::driver::PushKernelArg;
use warpbits::gpu::{Gpu, tile_grid};
use warpbits::{Result, Stream};

use crate::{BLOCK_BYTES, BLOCK_SAMPLES};

const THREADS: u32 = 128;

pub fn round_trip(samples: &[f32]) -> Result<(Vec<f32>, Stream)> {
    let gpu = Gpu::new(0)?;
    let cuda = gpu.cuda_stream();
    let module = gpu.compile(include_str!("kernel.cu"))?;
    let (encode, decode) = (module.load_function("encode")?, module.load_function("decode")?);

    let count = samples.len() / BLOCK_SAMPLES;
    let shape = tile_grid(THREADS, 1, count)?;
    let mut scratch = gpu.scratch(shape.grid_dim.0 as usize)?;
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
