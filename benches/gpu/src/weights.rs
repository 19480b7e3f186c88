//! Benchmarks the kernels of `examples/cpp/weights.cuh`, with the product beside one that is
//! written by hand. They include `cuda_bf16.h`, so `CUDA_HOME` must name a toolkit.

use warpbits::Result;
use warpbits::gpu::Source;
use warpbits::gpu::cudarc::driver::PushKernelArg;
use warpbits::half::bf16;

use crate::bench::{Bench, cell, shape};

const ROWS: usize = 28_672;
const COLUMNS: usize = 8192;
const WEIGHTS: usize = ROWS * COLUMNS;
const PACKED_BYTES: u64 = (WEIGHTS * 3 / 8 + WEIGHTS / 128 * 2) as u64;
const SOURCE: &str =
    concat!(include_str!("../../../examples/cpp/weights.cuh"), include_str!("by_hand.cu"));

pub fn run(bench: &mut Bench) -> Result<()> {
    let Ok(toolkit) = std::env::var("CUDA_HOME") else {
        eprintln!("skipping the 3-bit weights: set CUDA_HOME to a CUDA toolkit");
        return Ok(());
    };
    let gpu = bench.gpu.clone();
    let cuda = gpu.cuda_stream();
    let module = gpu.compile(Source::new(SOURCE).option(format!("-I{toolkit}/include")))?;
    let value = |i: u32| bf16::from_f64(f64::from(i).powi(2).sin()).to_bits();
    let period: Vec<_> = (0..100_002).map(value).collect();
    let (weights, x) = (bench.repeated(&period, WEIGHTS)?, cuda.clone_htod(&period[..COLUMNS])?);
    let (mut scratch, mut stream) = (gpu.scratch(1)?, gpu.alloc(3 * WEIGHTS as u64)?);
    let mut scales = cuda.alloc_zeros::<u16>(WEIGHTS / 128)?;
    let mut unpacked = cuda.alloc_zeros::<u16>(WEIGHTS)?;
    let mut products = [cuda.alloc_zeros::<f32>(ROWS)?, cuda.alloc_zeros(ROWS)?];

    let kernel = module.load_function("pack")?;
    let mut pack = || {
        let output = scratch.output(&mut stream)?;
        let mut builder = cuda.launch_builder(&kernel);
        builder.arg(&weights).arg(&WEIGHTS).arg(&mut scales).arg(&output);
        // SAFETY: the arguments are the kernel's, and the arrays have the matrix's sizes.
        unsafe { builder.launch(shape(ROWS, 256)) }?;
        Ok(())
    };
    pack()?;
    let pack = bench.time("weights/pack", pack);
    let kernel = module.load_function("unpack")?;
    let unpack = bench.time("weights/unpack", || {
        let input = scratch.input(&mut stream)?;
        let mut builder = cuda.launch_builder(&kernel);
        builder.arg(&input).arg(&WEIGHTS).arg(&scales).arg(&mut unpacked);
        // SAFETY: as above.
        unsafe { builder.launch(shape(ROWS, 256)) }?;
        Ok(())
    });

    let kernel = module.load_function("multiply_by_hand")?;
    let by_hand = bench.time("weights/multiply by hand", || {
        let mut builder = cuda.launch_builder(&kernel);
        builder.arg(stream.words()).arg(&scales).arg(&x).arg(&mut products[0]);
        // SAFETY: as above.
        unsafe { builder.launch(shape(ROWS / 8, 256)) }?;
        Ok(())
    });
    // Strips use no scratch, so one argument can serve every launch, as it would in a model.
    let (kernel, input) = (module.load_function("multiply")?, scratch.input(&mut stream)?);
    let multiply = bench.time("weights/multiply", || {
        let mut builder = cuda.launch_builder(&kernel);
        builder.arg(&input).arg(&WEIGHTS).arg(&scales).arg(&x).arg(&mut products[1]);
        // SAFETY: as above.
        unsafe { builder.launch(shape(ROWS / 8, 256)) }?;
        Ok(())
    });
    drop(input);
    stream.read_end()?;
    if by_hand.and(multiply).is_some() {
        let (wanted, found) = (cuda.clone_dtoh(&products[0])?, cuda.clone_dtoh(&products[1])?);
        let are_close = |(wanted, found): (&f32, &f32)| (wanted - found).abs() < 1e-2;
        assert!(wanted.iter().zip(&found).all(are_close), "the products differ");
    }

    bench.table(&["3-bit weights, 28,672 x 8,192", "microseconds", "of copy"]);
    let both = PACKED_BYTES + 2 * WEIGHTS as u64;
    for (name, bytes, seconds) in [
        ("pack from bf16, finding the scales", both, pack),
        ("unpack to bf16", both, unpack),
        ("times a vector, through `StripReader`", PACKED_BYTES, multiply),
        ("times a vector, by hand", PACKED_BYTES, by_hand),
    ] {
        bench.row(
            name,
            &[cell(seconds.map(|seconds| seconds * 1e6)), bench.of_copy(bytes, seconds)],
        );
    }
    Ok(())
}
