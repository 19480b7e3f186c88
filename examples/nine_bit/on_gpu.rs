//! Compiles and launches `kernel.cu`, and decodes its stream with the library's own kernel.

use warpbits::gpu::cudarc::driver::PushKernelArg;
use warpbits::gpu::{Gpu, tile_grid};
use warpbits::{ElementType, Layout, Result};

use crate::{Run, warm_seconds};

pub fn run(a: &[f32], b: &[f32], layout: &Layout) -> Result<Run> {
    let gpu = Gpu::new(0)?;
    let cuda = gpu.cuda_stream();
    let (a, b, count) = (cuda.clone_htod(a)?, cuda.clone_htod(b)?, a.len());

    let kernel = gpu.compile(include_str!("kernel.cu"))?.load_function("nine_bit")?;
    let shape = tile_grid(256, 16, count)?;
    let mut scratch = gpu.scratch(shape.grid_dim.0 as usize)?;
    let mut stream = gpu.alloc(layout.max_bits(ElementType::F32, count))?;
    let pack = || -> Result<()> {
        let output = scratch.output(&mut stream)?;
        // SAFETY: the arguments are the kernel's, and both arrays hold `count` floats.
        unsafe {
            cuda.launch_builder(&kernel).arg(&a).arg(&b).arg(&count).arg(&output).launch(shape)
        }?;
        Ok(())
    };

    let mut decoded = cuda.alloc_zeros::<f32>(count)?;
    let finish = || Ok(cuda.synchronize()?);
    let pack_seconds = warm_seconds(pack, finish)?;
    let copy_seconds = warm_seconds(|| Ok(cuda.memcpy_dtod(&a, &mut decoded)?), finish)?;

    gpu.unpacker(layout, count)?.unpack(&mut stream, &mut decoded)?;
    stream.read_end()?;
    let (device, decoded) = (cuda.context().name()?, cuda.clone_dtoh(&decoded)?);
    Ok(Run {
        device,
        stream: stream.download()?,
        decoded,
        input_count: 2,
        pack_seconds,
        copy_seconds,
    })
}
