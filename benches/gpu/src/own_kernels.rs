//! Benchmarks kernels that use the headers directly, as a codec's would: those of the examples, and
//! those in `own_kernels.cu`.

use std::sync::Arc;

use warpbits::gpu::DeviceStream;
use warpbits::gpu::batch::{Regions, RegionsMut};
use warpbits::gpu::cudarc::driver::{CudaFunction, CudaModule, CudaSlice, PushKernelArg};
use warpbits::{ElementType, Layout, Result};

use crate::bench::{Bench, COUNT, Seconds, cell, shape};

const TILES: usize = COUNT / 4096;
const FLOAT_BYTES: u64 = 4 * COUNT as u64;

pub fn run(bench: &mut Bench) -> Result<()> {
    let module = bench.gpu.compile(include_str!("own_kernels.cu"))?;
    let arrays = [bench.floats(1, 400.0)?, bench.floats(2, 400.0)?];
    bench.table(&["own kernels", "of copy", "times as fast as the row above"]);
    nine_bit(bench, &module, &arrays)?;
    reduction(bench, &module, &arrays[0])?;
    oran(bench)?;
    batch(bench, &module, &arrays[0])?;
    queue_sizes(bench, &module, &arrays)
}

fn compare(bench: &mut Bench, rows: [(&str, u64, Seconds); 2]) {
    let speedup = rows[0].2.zip(rows[1].2).map(|(plain, ours)| plain / ours);
    for ((name, bytes, seconds), speedup) in rows.into_iter().zip([None, speedup]) {
        bench.row(name, &[bench.of_copy(bytes, seconds), cell(speedup)]);
    }
}

/// Packs arrays of 64 KiB with the library's kernel, and then with an author's.
fn batch(bench: &mut Bench, module: &Arc<CudaModule>, values: &CudaSlice<f32>) -> Result<()> {
    const ARRAYS: usize = COUNT >> 14;
    let (gpu, kernel) = (bench.gpu.clone(), module.load_function("nine_bit_batch")?);
    let cuda = gpu.cuda_stream();
    let tables = |byte_len: u64| -> Result<_> {
        let starts = Vec::from_iter((0..ARRAYS as u64).map(|array| array * byte_len));
        Ok((cuda.clone_htod(&starts)?, cuda.clone_htod(&vec![byte_len; ARRAYS])?))
    };
    let ((starts, lens), (stream_starts, stream_lens)) = (tables(64 << 10)?, tables(18 << 10)?);
    let [mut wanted, mut found] =
        [cuda.alloc_zeros(COUNT / 32 * 9)?, cuda.alloc_zeros(COUNT / 32 * 9)?];
    let arrays = || Regions::within(values, &starts, &lens);

    let mut packer = gpu.batch_packer(&Layout::bits(9)?, ARRAYS, FLOAT_BYTES)?;
    let library = bench.time("own/batch/library", || {
        packer.pack(arrays(), RegionsMut::within(&mut wanted, &stream_starts, &stream_lens), None)
    });
    let mut scratch = gpu.batch_scratch(256, 16, ARRAYS, FLOAT_BYTES)?;
    let own = bench.time("own/batch/own", || {
        let streams = RegionsMut::within(&mut found, &stream_starts, &stream_lens);
        // SAFETY: the kernel has this one argument.
        scratch.write(arrays(), streams, None, |batch, grid| unsafe {
            Ok(cuda.launch_builder(&kernel).arg(batch).launch(grid).map(drop)?)
        })
    });
    if library.and(own).is_some() {
        bench.assert_same(&wanted, &found)?;
    }
    let bytes = FLOAT_BYTES + found.num_bytes() as u64;
    compare(
        bench,
        [
            ("`bits9` on arrays of 64 KiB, by the library", bytes, library),
            ("the same, through `BatchTiles`", bytes, own),
        ],
    );
    Ok(())
}

/// Times a kernel that packs `b - a`.
fn time_fused(
    bench: &mut Bench,
    name: &str,
    kernel: &CudaFunction,
    [a, b]: &[CudaSlice<f32>; 2],
) -> Result<(Seconds, DeviceStream)> {
    let gpu = bench.gpu.clone();
    let (mut scratch, mut stream) = (gpu.scratch(TILES)?, gpu.alloc(16 * COUNT as u64)?);
    let mut pack = || {
        let output = scratch.output(&mut stream)?;
        let mut builder = gpu.cuda_stream().launch_builder(kernel);
        // SAFETY: the arguments are the kernel's, and the arrays hold `COUNT` floats.
        unsafe { builder.arg(a).arg(b).arg(&COUNT).arg(&output).launch(shape(TILES, 256)) }?;
        Ok(())
    };
    pack()?;
    Ok((bench.time(name, pack), stream))
}

fn nine_bit(
    bench: &mut Bench,
    module: &Arc<CudaModule>,
    arrays: &[CudaSlice<f32>; 2],
) -> Result<()> {
    let (gpu, layout) = (bench.gpu.clone(), Layout::bits(9)?);
    let kernel = gpu
        .compile(include_str!("../../../examples/nine_bit/kernel.cu"))?
        .load_function("nine_bit")?;
    let (fused, fused_stream) = time_fused(bench, "own/nine_bit/fused", &kernel, arrays)?;

    let subtract = module.load_function("subtract")?;
    let mut differences = gpu.cuda_stream().alloc_zeros::<f32>(COUNT)?;
    let (mut packer, mut stream) =
        (gpu.packer(&layout, COUNT)?, gpu.alloc(layout.max_bits(ElementType::F32, COUNT))?);
    let apart = bench.time("own/nine_bit/apart", || {
        let mut builder = gpu.cuda_stream().launch_builder(&subtract);
        builder.arg(&arrays[0]).arg(&arrays[1]).arg(&mut differences);
        // SAFETY: the arguments are the kernel's, and each thread has four floats of each array.
        unsafe { builder.launch(shape(COUNT / 1024, 256)) }?;
        packer.pack(&differences, &mut stream)
    });
    if apart.is_some() {
        bench.assert_same(stream.words(), fused_stream.words())?;
    }
    let bytes = 2 * FLOAT_BYTES + fused_stream.bit_len()? / 8;
    let name = format!(
        "`b - a` to 9 bits, fused ({} bytes of shared memory)",
        kernel.shared_size_bytes()?
    );
    compare(bench, [("`b - a`, then a pack", bytes, apart), (&name, bytes, fused)]);
    Ok(())
}

fn reduction(bench: &mut Bench, module: &Arc<CudaModule>, floats: &CudaSlice<f32>) -> Result<()> {
    let (gpu, layout, pairs, tiles) = (bench.gpu.clone(), Layout::bits(16)?, COUNT / 2, TILES / 2);
    let cuda = gpu.cuda_stream();
    let (mut scratch, mut stream) =
        (gpu.scratch(1)?, gpu.alloc(layout.max_bits(ElementType::F32, COUNT))?);
    let mut rounded = cuda.alloc_zeros::<f32>(COUNT)?;
    gpu.packer(&layout, COUNT)?.pack(floats, &mut stream)?;
    gpu.unpacker(&layout, COUNT)?.unpack(&mut stream, &mut rounded)?;
    let mut sums = [cuda.alloc_zeros::<f32>(8 * tiles)?, cuda.alloc_zeros(8 * tiles)?];

    let kernel = module.load_function("dot_of_float2")?;
    let plain = bench.time("own/reduction/float2", || {
        // SAFETY: the arguments are the kernel's, with a sum for each warp.
        unsafe {
            cuda.launch_builder(&kernel).arg(&rounded).arg(&mut sums[0]).launch(shape(tiles, 256))
        }?;
        Ok(())
    });
    let kernel = module.load_function("dot_of_packed")?;
    let packed = bench.time("own/reduction/packed", || {
        let input = scratch.input(&mut stream)?;
        let mut builder = cuda.launch_builder(&kernel);
        // SAFETY: as above.
        unsafe { builder.arg(&input).arg(&pairs).arg(&mut sums[1]).launch(shape(tiles, 256)) }?;
        Ok(())
    });
    if plain.and(packed).is_some() {
        stream.read_end()?;
        let total = |sums| {
            Ok::<f64, warpbits::Error>(cuda.clone_dtoh(sums)?.into_iter().map(f64::from).sum())
        };
        let (plain, packed) = (total(&sums[0])?, total(&sums[1])?);
        assert!((plain / packed - 1.0).abs() < 1e-4, "the sums are {plain} and {packed}");
    }
    let names = ["dot product of `float2`", "dot product of 16 + 16 bits, through the reader"];
    compare(bench, [(names[0], FLOAT_BYTES, plain), (names[1], FLOAT_BYTES / 2, packed)]);
    Ok(())
}

fn oran(bench: &mut Bench) -> Result<()> {
    let (gpu, blocks) = (bench.gpu.clone(), COUNT / 24);
    let (cuda, tiles) = (gpu.cuda_stream(), blocks.div_ceil(128));
    let module = gpu.compile(include_str!("../../../examples/oran/kernel.cu"))?;
    let (encoder, decoder) = (module.load_function("encode")?, module.load_function("decode")?);
    let (samples, mut decoded) = (bench.floats(3, 0.9)?, cuda.alloc_zeros::<f32>(COUNT)?);
    let (mut scratch, mut stream) = (gpu.scratch(tiles)?, gpu.alloc(224 * blocks as u64)?);
    let mut encode = || {
        let output = scratch.output(&mut stream)?;
        let mut builder = cuda.launch_builder(&encoder);
        // SAFETY: the arguments are the kernel's, and the array holds this many blocks.
        unsafe { builder.arg(&samples).arg(&blocks).arg(&output).launch(shape(tiles, 128)) }?;
        Ok(())
    };
    encode()?;
    let encode = bench.time("own/oran/encode", encode);
    let decode = bench.time("own/oran/decode", || {
        let input = scratch.input(&mut stream)?;
        let mut builder = cuda.launch_builder(&decoder);
        // SAFETY: as above.
        unsafe { builder.arg(&input).arg(&blocks).arg(&mut decoded).launch(shape(tiles, 128)) }?;
        Ok(())
    });
    stream.read_end()?;
    for (name, seconds) in [("O-RAN encode", encode), ("O-RAN decode", decode)] {
        bench.row(name, &[bench.of_copy(blocks as u64 * (96 + 28), seconds), String::new()]);
    }
    Ok(())
}

fn queue_sizes(
    bench: &mut Bench,
    module: &Arc<CudaModule>,
    arrays: &[CudaSlice<f32>; 2],
) -> Result<()> {
    bench.table(&["`b - a` in widths that depend on it: queue", "of copy", "bits a value"]);
    let mut first_stream = None;
    for kibibytes in [1, 2, 4, 8, 16, 32] {
        let kernel = module.load_function(&format!("shortest_{kibibytes}"))?;
        let (seconds, stream) =
            time_fused(bench, &format!("own/queue/{kibibytes} KiB"), &kernel, arrays)?;
        let bit_len = stream.bit_len()?;
        let bits = cell(seconds.and(Some(bit_len as f64 / COUNT as f64)));
        bench.row(
            &format!("{kibibytes} KiB"),
            &[bench.of_copy(2 * FLOAT_BYTES + bit_len / 8, seconds), bits],
        );
        match &first_stream {
            None => first_stream = Some(stream),
            Some(first) => bench.assert_same(first.words(), stream.words())?,
        }
    }
    Ok(())
}
