//! Benchmarks 100,000 segments that are padded to bytes, with their offsets stored.

use warpbits::{Layout, Order, Padding, Result, Segments};

use crate::bench::Bench;

const SEGMENTS: usize = 100_000;

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.table(&["100,000 segments", "pack", "unpack"]);
    let mut rng = fastrand::Rng::with_seed(1);
    let lens: Vec<_> = (0..SEGMENTS).map(|_| rng.usize(100..=5000)).collect();
    let ragged = Segments::ragged(lens.iter().copied(), Padding::BYTE)?;
    row(bench, "u9, 100 to 5,000 values each", &ragged, lens.iter().sum(), false)?;
    row(
        bench,
        "u9, 2,551 values each",
        &Segments::equal(2551, Padding::BYTE)?,
        2551 * SEGMENTS,
        false,
    )?;
    row(bench, "random widths 1..16, 100 to 5,000 values each", &ragged, lens.iter().sum(), true)
}

fn row(
    bench: &mut Bench,
    name: &str,
    segments: &Segments,
    len: usize,
    varying: bool,
) -> Result<()> {
    let (gpu, layout) = (bench.gpu.clone(), Layout::unsigned(9)?);
    let (values, widths) = if varying { bench.fields::<u32>(1, 16) } else { bench.fields(9, 9) }?;
    let (values, widths) = (values.slice(..len), widths.slice(..len));
    let mut decoded = gpu.cuda_stream().alloc_zeros::<u32>(len)?;
    let mut offsets = gpu.cuda_stream().alloc_zeros::<u64>(SEGMENTS + 1)?;
    let (segments, mut stream) = (gpu.upload_segments(segments)?, gpu.alloc(16 * len as u64)?);

    let mut packers = (
        gpu.packer(&layout, len)?.with_segments()?,
        gpu.width_packer(Order::Lsb, len)?.with_segments()?,
    );
    let mut pack = || {
        let output = stream.at(0).segments(&segments).segment_offsets(&mut offsets);
        if varying {
            packers.1.pack(&values, &widths, output)
        } else {
            packers.0.pack(&values, output)
        }
    };
    pack()?;
    let pack = bench.time(&format!("segments/pack/{name}"), pack);

    let mut unpackers = (
        gpu.unpacker(&layout, len)?.with_segments()?,
        gpu.width_unpacker(Order::Lsb, len)?.with_segments()?,
    );
    let unpack = bench.time(&format!("segments/unpack/{name}"), || {
        let input = stream.at(0).segments(&segments);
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
