//! Benchmarks building an index from a stream alone, beside doing that on the host.

use std::path::PathBuf;
use std::time::Instant;

use warpbits::gpu::DeviceStream;
use warpbits::gpu::cudarc::driver::CudaSlice;
use warpbits::{Layout, PrefixCode, Result, array};

use crate::bench::{Bench, COUNT, Seconds, Word, cell};
use crate::{codes, files};

pub fn run(bench: &mut Bench, paths: &[PathBuf]) -> Result<()> {
    let Some(floats) = paths.first().map(|path| files::read::<f32>(path)).transpose()?.flatten()
    else {
        return Ok(());
    };
    table(bench);
    let (_, folded, bytes) = codes::numbers(&floats);
    let (folded, bytes) = (bench.repeated(&folded, COUNT)?, bench.repeated(&bytes, COUNT)?);
    let byte = Layout::unsigned(8)?;
    let fitted = PrefixCode::from_counts(&bench.gpu.histogram(&bytes, &byte)?, 16)?;
    measure(bench, "u8/huffman", &bytes, &byte.clone().with_prefix_code(fitted)?)?;
    for text in ["u32/rice4", "u32/eg3"] {
        measure(bench, text, &folded, &text.parse()?)?;
    }
    let even = byte.with_prefix_code(PrefixCode::from_lengths(&[9; 256])?)?;
    measure(bench, "u8/huffman, all of 9 bits", &bytes, &even)?;
    let floats = bench.repeated(&floats, COUNT)?;
    measure(bench, "abs:0.03125", &floats, &Layout::absolute_error(0.03125)?)
}

pub fn table(bench: &mut Bench) {
    bench.table(&[
        "milliseconds",
        "index on the GPU",
        "index and decode",
        "copy to the host",
        "index on the CPU",
    ]);
}

fn measure<T: Word>(
    bench: &mut Bench,
    name: &str,
    values: &CudaSlice<T>,
    layout: &Layout,
) -> Result<()> {
    let gpu = bench.gpu.clone();
    let (cuda, mut stream) = (gpu.cuda_stream(), gpu.alloc(16 * COUNT as u64)?);
    gpu.packer(layout, COUNT)?.pack(values, &mut stream)?;
    let (mut unpacker, mut decoded) = (gpu.unpacker(layout, COUNT)?, cuda.alloc_zeros::<T>(COUNT)?);
    let mut index = cuda.alloc_zeros::<u64>(array::index_len(layout, COUNT))?;
    let on_gpu = bench.time(&format!("indexes/build/{name}"), || {
        unpacker.build_index(stream.at(0).index(&mut index), COUNT)
    });
    if on_gpu.is_none() {
        return Ok(());
    }
    stream.read_end()?;
    let decoding = bench
        .time(&format!("indexes/decode/{name}"), || unpacker.unpack(&mut stream, &mut decoded));
    stream.read_end()?;

    let (copy, start) = (stream.download()?, Instant::now());
    let wanted = warpbits::build_index::<T>(&copy, layout, COUNT)?;
    let on_cpu = start.elapsed().as_secs_f64();
    assert!(cuda.clone_dtoh(&index)? == wanted, "the index of {name} is wrong");
    row(bench, name, &stream, [on_gpu, decoding, Some(on_cpu)])
}

/// Adds a row with these times, and that of copying the stream to page-locked memory.
pub fn row(
    bench: &mut Bench,
    name: &str,
    stream: &DeviceStream,
    [on_gpu, decoding, on_cpu]: [Seconds; 3],
) -> Result<()> {
    let (cuda, word_len) =
        (bench.gpu.cuda_stream().clone(), stream.bit_len()?.div_ceil(32) as usize);
    // SAFETY: nothing reads this memory.
    let mut pinned = unsafe { cuda.context().alloc_pinned::<u32>(word_len) }?;
    let copying = bench.time(&format!("indexes/copy/{name}"), || {
        Ok(cuda.memcpy_dtoh(&stream.words().slice(..word_len), &mut pinned)?)
    });
    let times = [on_gpu, decoding, copying, on_cpu];
    bench.row(name, &times.map(|seconds| cell(seconds.map(|seconds| 1e3 * seconds))));
    Ok(())
}
