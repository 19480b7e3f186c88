//! Benchmarks the codec of `examples/patches`, on the data file `vorticity_2d.npy` with a bound of
//! a thousandth of its range.

use std::path::PathBuf;

use warpbits::gpu::cudarc::driver::PushKernelArg;
use warpbits::{Result, index_len};

use crate::bench::{Bench, COUNT, cell, shape};
use crate::{files, indexes};

const WIDTH: u32 = 512;

pub fn run(bench: &mut Bench, paths: &[PathBuf]) -> Result<()> {
    let path = paths.iter().find(|path| path.ends_with("vorticity_2d.npy"));
    let Some(values) = path.map(|path| files::read::<f32>(path)).transpose()?.flatten() else {
        return Ok(());
    };
    let [lowest, highest] =
        [f32::min, f32::max].map(|end| values.iter().copied().fold(f32::NAN, end));
    let step = 2e-3 * (highest - lowest);
    let gpu = bench.gpu.clone();
    let cuda = gpu.cuda_stream();
    let module = gpu.compile(include_str!("../../../examples/patches/kernel.cu"))?;
    let (encoder, decoder) = (module.load_function("encode")?, module.load_function("decode")?);
    let (field, mut decoded) = (bench.repeated(&values, COUNT)?, cuda.alloc_zeros::<f32>(COUNT)?);
    let (mut scratch, mut stream) = (gpu.scratch(COUNT / 8192)?, gpu.alloc(16 * COUNT as u64)?);
    let mut index = cuda.alloc_zeros(index_len(COUNT))?;

    let mut encode = || {
        let output = scratch.output(stream.at(0).index(&mut index))?;
        let mut builder = cuda.launch_builder(&encoder);
        builder.arg(&field).arg(&COUNT).arg(&WIDTH).arg(&step).arg(&output);
        // SAFETY: the arguments are the kernel's, and the array is `COUNT` floats in whole patches.
        unsafe { builder.launch(shape(COUNT / 8192, 256)) }?;
        Ok(())
    };
    encode()?;
    let encode = bench.time("patches/encode", encode);
    let finder = module.load_function("find_patches")?;
    let find = bench.time("patches/index", || {
        let input = scratch.input(stream.at(0).index(&mut index))?;
        // SAFETY: the arguments are the kernel's.
        unsafe {
            cuda.launch_builder(&finder).arg(&input).arg(&COUNT).launch(shape(COUNT >> 19, 256))
        }?;
        Ok(())
    });
    let decode = bench.time("patches/decode", || {
        let input = scratch.input(stream.at(0).index(&mut index))?;
        let mut builder = cuda.launch_builder(&decoder);
        builder.arg(&input).arg(&COUNT).arg(&WIDTH).arg(&step).arg(&mut decoded);
        // SAFETY: as for the encoder.
        unsafe { builder.launch(shape(COUNT / 4096, 128)) }?;
        Ok(())
    });
    stream.read_end()?;
    if decode.is_some() {
        let last = cuda.clone_dtoh(&decoded.slice(COUNT - values.len()..))?;
        let is_close = |(value, found): (&f32, &f32)| (value - found).abs() <= 0.5001 * step;
        assert!(values.iter().zip(&last).all(is_close), "a value is outside the bound");
    }

    indexes::table(bench);
    let both = find.zip(decode).map(|(find, decode)| find + decode);
    indexes::row(bench, "patches of Rice codes", &stream, [find, both, None])?;

    let stream_bytes = stream.bit_len()? / 8 + 8 * index.len() as u64;
    let [encode, decode] =
        [encode, decode].map(|seconds| bench.of_copy(4 * COUNT as u64 + stream_bytes, seconds));
    bench.table(&["patches of Rice codes", "bits a value", "encode, of copy", "decode, of copy"]);
    bench.row(
        "vorticity_2d",
        &[cell(Some(8.0 * stream_bytes as f64 / COUNT as f64)), encode, decode],
    );
    Ok(())
}
