//! The recipes in `docs/recipes.md` that have a kernel. Each checks its own result.

use warpbits::ElementType::F32;
use warpbits::gpu::Gpu;
use warpbits::gpu::cudarc::driver::{CudaFunction, LaunchConfig, PushKernelArg};
use warpbits::{Layout, Result, Rows};

fn main() -> Result<()> {
    let gpu = Gpu::new(0)?;
    let module = gpu.compile(include_str!("kernels.cu"))?;
    two_floats_in_a_word(&gpu, &module.load_function("rotate")?)?;
    points_with_ids(&gpu, &module.load_function("ids_above")?)?;
    exact_residuals(&gpu, &module.load_function("residuals")?)?;
    println!("every recipe gave the right result");
    Ok(())
}

fn two_floats_in_a_word(gpu: &Gpu, rotate: &CudaFunction) -> Result<()> {
    let layout: Layout = "fix16:0.0001,fix16:0.0001".parse()?;
    let stream = warpbits::pack(&[1.5f32, -0.0007, -3.0, 0.25], &layout)?;
    let mut words = gpu.upload(&stream)?.into_words();
    let mut launch = gpu.cuda_stream().launch_builder(rotate);
    launch.arg(&mut words).arg(&2u32).arg(&0f32).arg(&1f32);
    // SAFETY: the arguments are the kernel's, and there are two words.
    unsafe { launch.launch(LaunchConfig::for_num_elems(2)) }?;
    let rotated = gpu.wrap(words, stream.bit_len())?.download()?;
    assert_eq!(warpbits::unpack::<f32>(&rotated, &layout, 2)?, [0.0007, 1.5, -0.25, -3.0]);
    Ok(())
}

fn points_with_ids(gpu: &Gpu, ids_above: &CudaFunction) -> Result<()> {
    let points = [[0.0f32, 1.0, 2.0], [3.0, 4.0, 5.0], [6.0, 7.0, -8.0]];
    let ids = [(1 << 24) + 1, 0x7f80_0001u32, 5];
    let arrays = [Rows::new(&points, &[F32; 3]), ids[..].into()];
    let stream =
        gpu.upload(&warpbits::pack_records(&arrays, &"bits32,bits32,bits32,u32".parse()?)?)?;
    let mut found = gpu.cuda_stream().alloc_zeros::<u32>(3)?;
    let mut launch = gpu.cuda_stream().launch_builder(ids_above);
    launch.arg(stream.words()).arg(&3u32).arg(&0f32).arg(&mut found);
    // SAFETY: the arguments are the kernel's, and there are three points and ids.
    unsafe { launch.launch(LaunchConfig::for_num_elems(3)) }?;
    assert_eq!(gpu.cuda_stream().clone_dtoh(&found)?, [ids[0], ids[1], 0]);
    Ok(())
}

fn exact_residuals(gpu: &Gpu, residuals: &CudaFunction) -> Result<()> {
    let (cuda, a, b) = (gpu.cuda_stream(), [1e8f32, 0.7], [0.1f32, -0.0]);
    let inputs = (cuda.clone_htod(&a)?, cuda.clone_htod(&b)?);
    let (mut lossy, mut exact) = (cuda.alloc_zeros::<f32>(2)?, cuda.alloc_zeros::<u32>(2)?);
    let mut launch = cuda.launch_builder(residuals);
    launch.arg(&inputs.0).arg(&inputs.1).arg(&2u32).arg(&mut lossy).arg(&mut exact);
    // SAFETY: the arguments are the kernel's, and each array has two elements.
    unsafe { launch.launch(LaunchConfig::for_num_elems(2)) }?;
    let (lossy, exact) = (cuda.clone_dtoh(&lossy)?, cuda.clone_dtoh(&exact)?);
    for item in 0..2 {
        assert_ne!((a[item] + lossy[item]).to_bits(), b[item].to_bits());
        assert_eq!(a[item].to_bits().wrapping_add(exact[item]), b[item].to_bits());
    }
    Ok(())
}
