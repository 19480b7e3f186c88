//! Benchmarks 100,000 segments that are padded to bytes, with their offsets stored.

use warpbits::{Layout, Order, Padding, Result, Segments, code_index_len};

use crate::bench::Bench;

const SEGMENTS: usize = 100_000;

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.table(&["100,000 segments", "pack", "unpack"]);
    let mut rng = fastrand::Rng::with_seed(1);
    let lens: Vec<_> = (0..SEGMENTS).map(|_| rng.usize(100..=5000)).collect();
    let ragged = Segments::ragged(lens.iter().copied(), Padding::BYTE)?;
    let (len, fixed, rice) = (lens.iter().sum(), Layout::unsigned(9)?, "u9/rice8".parse()?);
    row(bench, "u9, 100 to 5,000 values each", &ragged, len, Some(&fixed))?;
    let stride = Padding::to_multiple_of(256)?;
    for (name, padding) in
        [("u9, 2,551 values each", Padding::BYTE), ("the same, padded to 32 bytes", stride)]
    {
        row(bench, name, &Segments::equal(2551, padding)?, 2551 * SEGMENTS, Some(&fixed))?;
    }
    row(bench, "random widths 1..16, 100 to 5,000 values each", &ragged, len, None)?;
    row(bench, "u9/rice8 with an index, 100 to 5,000 values each", &ragged, len, Some(&rice))
}

/// With no layout, the widths are given value by value.
fn row(
    bench: &mut Bench,
    name: &str,
    segments: &Segments,
    len: usize,
    layout: Option<&Layout>,
) -> Result<()> {
    let (gpu, varying, padding) = (bench.gpu.clone(), layout.is_none(), segments.padding());
    let layout = layout.cloned().unwrap_or(Layout::unsigned(9)?);
    let mut index = gpu.cuda_stream().alloc_zeros::<u64>(code_index_len(len))?;
    let (values, widths) = if varying { bench.fields::<u32>(1, 16) } else { bench.fields(9, 9) }?;
    let (values, widths) = (values.slice(..len), widths.slice(..len));
    let mut decoded = gpu.cuda_stream().alloc_zeros::<u32>(len)?;
    let mut offsets = gpu.cuda_stream().alloc_zeros::<u64>(SEGMENTS + 1)?;
    let (segments, mut stream) = (gpu.upload_segments(segments)?, gpu.alloc(16 * len as u64)?);

    let mut packers = (
        gpu.packer(&layout, len)?.with_padding(padding)?,
        gpu.width_packer(Order::Lsb, len)?.with_padding(padding)?,
    );
    let mut pack = || {
        let output = stream.at(0).segments(&segments).segment_offsets(&mut offsets);
        let output = if layout.has_code() { output.index(&mut index) } else { output };
        if varying {
            packers.1.pack(&values, &widths, output)
        } else {
            packers.0.pack(&values, output)
        }
    };
    pack()?;
    let pack = bench.time(&format!("segments/pack/{name}"), pack);

    let mut unpackers = (
        gpu.unpacker(&layout, len)?.with_padding(padding)?,
        gpu.width_unpacker(Order::Lsb, len)?.with_padding(padding)?,
    );
    let unpack = bench.time(&format!("segments/unpack/{name}"), || {
        let input = stream.at(0).segments(&segments);
        let input = if layout.has_code() { input.index(&mut index) } else { input };
        if varying {
            unpackers.1.unpack(input, &widths, &mut decoded)
        } else {
            unpackers.0.unpack(input, &mut decoded)
        }
    });
    if unpack.is_some() {
        stream.read_end()?;
        bench.assert_same(&values, &decoded)?;
    }
    let bytes = len as u64 * (4 + u64::from(varying)) + stream.bit_len()? / 8;
    bench.row(name, &[pack, unpack].map(|seconds| bench.of_copy(bytes, seconds)));
    Ok(())
}
