//! A small crate that depends on warpbits, for `scripts/check-install`. It packs floats on the CPU
//! and, if there is a GPU, on that too, using the types of its own dependency on cudarc.

use cudarc::driver::{CudaContext, sys};
use warpbits::gpu::{self, Gpu};
use warpbits::{ElementType, Layout, Result};

fn main() -> Result<()> {
    assert_eq!(sys::CUDA_VERSION, 12080, "the dependent crate picks the version");
    let floats: Vec<f32> = (0..100_000).map(|i| (i as f32).sin()).collect();
    let layout: Layout = "bits9".parse()?;
    let on_cpu = warpbits::pack(&floats, &layout)?;
    assert_eq!(on_cpu, warpbits::reference::pack(&floats, &layout)?);
    if let Err(error) = gpu::devices() {
        println!("packed on the CPU ({error})");
        return Ok(());
    }

    let cuda = CudaContext::new(0)?.new_stream()?;
    let gpu = Gpu::on_stream(cuda.clone())?;
    let mut stream = gpu.alloc(layout.max_bits(ElementType::F32, floats.len()))?;
    gpu.packer(&layout, floats.len())?.pack(&cuda.clone_htod(&floats)?, &mut stream)?;
    assert_eq!(stream.download()?, on_cpu);
    println!("packed on the GPU, with the CPU's bytes");
    Ok(())
}
