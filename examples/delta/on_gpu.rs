//! Compiles and launches `kernel.cu`.

use warpbits::gpu::cudarc::driver::PushKernelArg;
use warpbits::gpu::{Gpu, tile_grid};
use warpbits::{Error, Quantizer, Result, Stream, code_index_len};

/// The stream, its index, and what the other kernel decodes from them.
pub fn round_trip(samples: &[f32], field: Quantizer) -> Result<(Stream, Vec<u64>, Vec<f32>)> {
    let gpu = Gpu::new(0)?;
    let cuda = gpu.cuda_stream();
    let (samples, count) = (cuda.clone_htod(samples)?, samples.len());
    let module = gpu.compile(include_str!("kernel.cu"))?;
    let (encode, decode) = (module.load_function("encode")?, module.load_function("decode")?);

    let grid = tile_grid(256, 16, count)?;
    let mut scratch = gpu.scratch(grid.grid_dim.0 as usize)?;
    let mut index = cuda.alloc_zeros(code_index_len(count))?;
    // A Rice code's worst case is vast. So guess, and go again with the size that the error names.
    let mut stream = gpu.alloc(8 * count as u64)?;
    loop {
        let output = scratch.output(stream.at(0).index(&mut index))?;
        let mut launch = cuda.launch_builder(&encode);
        // SAFETY: the arguments are the kernel's, and the array holds `count` floats.
        unsafe { launch.arg(&samples).arg(&count).arg(&field).arg(&output).launch(grid) }?;
        drop(output);
        match stream.bit_len() {
            Err(Error::OutputTooSmall { needed_bits, .. }) => stream = gpu.alloc(needed_bits)?,
            outcome => break outcome,
        }
    }?;

    let (grid, mut decoded) = (tile_grid(128, crate::RUN as u32, count)?, cuda.alloc_zeros(count)?);
    let input = scratch.input(stream.at(0).index(&mut index))?;
    let mut launch = cuda.launch_builder(&decode);
    // SAFETY: as above.
    unsafe { launch.arg(&input).arg(&count).arg(&field).arg(&mut decoded).launch(grid) }?;
    drop(input);
    stream.read_end()?;
    Ok((stream.download()?, cuda.clone_dtoh(&index)?, cuda.clone_dtoh(&decoded)?))
}
