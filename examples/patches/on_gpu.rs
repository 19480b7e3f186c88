//! Compiles and launches `kernel.cu`.

use warpbits::gpu::cudarc::driver::PushKernelArg;
use warpbits::gpu::{Gpu, tile_grid};
use warpbits::{Result, Stream, index_len};

use crate::{STEP, WIDTH};

/// The stream, and what the other kernel decodes from it.
pub fn round_trip(field: &[f32]) -> Result<(Stream, Vec<f32>)> {
    let gpu = Gpu::new(0)?;
    let cuda = gpu.cuda_stream();
    let (field, count, width) = (cuda.clone_htod(field)?, field.len(), WIDTH as u32);
    let module = gpu.compile(include_str!("kernel.cu"))?;
    let (encode, decode) = (module.load_function("encode")?, module.load_function("decode")?);
    let (mut stream, mut index) =
        (gpu.alloc(32 * count as u64)?, cuda.alloc_zeros(index_len(count))?);

    let grid = tile_grid(256, 32, count)?;
    let mut scratch = gpu.scratch(grid.grid_dim.0 as usize)?;
    let output = scratch.output(&mut stream)?;
    let mut launch = cuda.launch_builder(&encode);
    // SAFETY: the arguments are the kernel's, and the array is `count` floats in whole patches.
    unsafe { launch.arg(&field).arg(&count).arg(&width).arg(&STEP).arg(&output).launch(grid) }?;
    drop(output);

    // The writer could have filled the index as it went. This shows how to do without that.
    let (find, grid) = (module.load_function("find_patches")?, tile_grid(256, 1024, count)?);
    let input = scratch.input(stream.at(0).index(&mut index))?;
    // SAFETY: the arguments are the kernel's.
    unsafe { cuda.launch_builder(&find).arg(&input).arg(&count).launch(grid) }?;
    drop(input);
    stream.read_end()?;

    let (grid, mut decoded) = (tile_grid(128, 32, count)?, cuda.alloc_zeros(count)?);
    let input = scratch.input(stream.at(0).index(&mut index))?;
    let mut launch = cuda.launch_builder(&decode);
    // SAFETY: as for the encoder.
    unsafe {
        launch.arg(&input).arg(&count).arg(&width).arg(&STEP).arg(&mut decoded).launch(grid)
    }?;
    drop(input);
    stream.read_end()?;
    Ok((stream.download()?, cuda.clone_dtoh(&decoded)?))
}
