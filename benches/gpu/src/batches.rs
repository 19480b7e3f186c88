//! Times batches of arrays beside one array of the same bytes, and beside nvCOMP's batched Bitcomp.

use std::path::PathBuf;

use warpbits::gpu::batch::{Outputs, Regions, RegionsMut};
use warpbits::gpu::cudarc::driver::CudaSlice;
use warpbits::{Layout, Quantizer, Result, array, index_len};

use crate::bench::{Bench, Seconds, Word, billions, cell};
use crate::files;
use crate::nvcomp::{BITCOMP, Nvcomp};

const PAGE_BYTES: u64 = 64 << 10;
const BYTES: u64 = 10_000 * PAGE_BYTES;
/// The fill value of CF model output, which is left out of the range.
const FILL: f32 = 1e20;

pub fn run(bench: &mut Bench, paths: &[PathBuf], nvcomp: Option<&Nvcomp>) -> Result<()> {
    bench.table(&[
        "data",
        "layout",
        "arrays",
        "ratio",
        "encode GB/s",
        "decode GB/s",
        "encode, of one array",
        "decode, of one array",
    ]);
    for path in paths {
        let Some(period) = files::read::<f32>(path)? else { continue };
        let name = path.file_stem().unwrap_or_default().display().to_string();
        let range = warpbits::data_range(&period, Some(FILL))?;
        let levels = Quantizer::new(&Layout::quantized_to_data(9)?.with_range(range.clone())?)?;
        let codes: Vec<u32> =
            period.iter().map(|&value| levels.encode(value).unwrap_or(0) as u32).collect();
        let (codes, floats) = (
            bench.repeated(&codes, BYTES as usize / 4)?,
            bench.repeated(&period, BYTES as usize / 4)?,
        );
        rows(bench, [&name, "u9"], &codes, &Layout::unsigned(9)?)?;
        rows(
            bench,
            [&name, "rel:1e-3"],
            &floats,
            &Layout::relative_error(1e-3)?.with_range(range)?,
        )?;
        let whole = rows(bench, [&name, "lossless"], &floats, &Layout::lossless())?;
        if let Some(nvcomp) = nvcomp {
            let figures = nvcomp.time_batched(
                bench,
                &BITCOMP,
                ["batches", &format!("{name}/lossless/Bitcomp")],
                &floats,
            )?;
            row(bench, [&name, "lossless", "64 KiB, Bitcomp"], figures, whole);
        }
    }
    Ok(())
}

/// Adds the rows of one layout, and returns the times for one array.
fn rows<T: Word>(
    bench: &mut Bench,
    [name, label]: [&str; 2],
    values: &CudaSlice<T>,
    layout: &Layout,
) -> Result<[Seconds; 2]> {
    let mut expected = bench.gpu.cuda_stream().alloc_zeros(values.len())?;
    let figures @ (_, whole) =
        time_one_array(bench, &format!("{name}/{label}/one"), values, layout, &mut expected)?;
    row(bench, [name, label, "one, with an index"], figures, whole);
    let pages = vec![PAGE_BYTES; (BYTES / PAGE_BYTES) as usize];
    for (arrays, byte_lens, is_end_to_end) in [
        ("64 KiB", &pages, false),
        ("64 KiB, end to end", &pages, true),
        ("1 KiB to 4 MiB", &random_lens(), false),
        ("1 KiB to 4 MiB, end to end", &random_lens(), true),
    ] {
        let batch = Batch { values, layout, byte_lens, is_end_to_end };
        // A lossy frame's values depend on where it starts, so only whole frames can be compared.
        let expected = (byte_lens == &pages)
            .then_some(&expected)
            .or(layout.max_error(T::TYPE).eq(&Some(0.0)).then_some(values));
        let figures = batch.time(bench, &format!("{name}/{label}/{arrays}"), expected)?;
        row(bench, [name, label, arrays], figures, whole);
    }
    Ok(whole)
}

/// Lengths that are spread evenly from 1 KiB to 4 MiB and add up to `BYTES`. They are multiples of 4
/// and no more, so most arrays do not start on a vector.
fn random_lens() -> Vec<u64> {
    let (mut rng, mut left) = (fastrand::Rng::with_seed(17), BYTES);
    let next = || {
        let byte_len = (4 * rng.u64(256..=1 << 20)).min(left);
        left -= byte_len;
        (byte_len > 0).then_some(byte_len)
    };
    std::iter::from_fn(next).collect()
}

fn time_one_array<T: Word>(
    bench: &mut Bench,
    id: &str,
    values: &CudaSlice<T>,
    layout: &Layout,
    decoded: &mut CudaSlice<T>,
) -> Result<(u64, [Seconds; 2])> {
    let (gpu, count) = (bench.gpu.clone(), values.len());
    let (mut packer, mut unpacker) = (gpu.packer(layout, count)?, gpu.unpacker(layout, count)?);
    let mut stream = gpu.alloc(layout.max_bits(T::TYPE, count))?;
    let mut index = gpu.cuda_stream().alloc_zeros::<u64>(index_len(count))?;
    let mut pack = || packer.pack(values, stream.at(0).index(&mut index));
    pack()?;
    let encode = bench.time(&format!("batches/pack/{id}"), pack);
    let mut unpack = || unpacker.unpack(stream.at(0).index(&mut index), decoded);
    unpack()?;
    let decode = bench.time(&format!("batches/unpack/{id}"), unpack);
    Ok((stream.read_end()? / 8, [encode, decode]))
}

/// Arrays that lie one after another in `values`.
struct Batch<'a, T> {
    values: &'a CudaSlice<T>,
    layout: &'a Layout,
    byte_lens: &'a [u64],
    /// Otherwise each stream has a place of its own, as large as it could need.
    is_end_to_end: bool,
}

impl<T: Word> Batch<'_, T> {
    fn time(
        &self,
        bench: &mut Bench,
        id: &str,
        expected: Option<&CudaSlice<T>>,
    ) -> Result<(u64, [Seconds; 2])> {
        let (gpu, cuda, count) =
            (bench.gpu.clone(), bench.gpu.cuda_stream().clone(), self.byte_lens.len());
        let room = |&byte_len: &u64| {
            array::max_stream_bytes(self.layout, T::TYPE, byte_len as usize / size_of::<T>())
                .next_multiple_of(256)
        };
        let rooms: Vec<u64> = self.byte_lens.iter().map(room).collect();
        let mut words = cuda.alloc_zeros::<u32>(rooms.iter().sum::<u64>() as usize / 4)?;
        let (starts, lens) =
            (cuda.clone_htod(&offsets(self.byte_lens))?, cuda.clone_htod(self.byte_lens)?);
        let (mut stream_starts, rooms) =
            (cuda.clone_htod(&offsets(&rooms))?, cuda.clone_htod(&rooms)?);

        let (mut packer, mut unpacker) = (
            gpu.batch_packer(self.layout, count, BYTES)?,
            gpu.batch_unpacker(self.layout, count, BYTES)?,
        );
        let mut pack = || {
            let outputs = match self.is_end_to_end {
                true => Outputs::end_to_end(&mut words, &mut stream_starts),
                false => RegionsMut::within(&mut words, &stream_starts, &rooms).into(),
            };
            packer.pack(Regions::within(self.values, &starts, &lens), outputs, None)
        };
        pack()?;
        let encode = bench.time(&format!("batches/pack/{id}"), pack);
        let (stream_lens, mut decoded) = (packer.byte_lens(), cuda.alloc_zeros(self.values.len())?);
        let mut unpack = || {
            unpacker.unpack(
                Regions::within(&words, &stream_starts, &stream_lens),
                None,
                RegionsMut::within(&mut decoded, &starts, &lens),
            )
        };
        unpack()?;
        let decode = bench.time(&format!("batches/unpack/{id}"), unpack);

        expected.map_or(Ok(()), |expected| bench.assert_same(expected, &decoded))?;
        let bit_lens = unpacker.results()?.into_iter();
        Ok((
            bit_lens.map(|bit_len| Ok(bit_len?.div_ceil(32) * 4)).sum::<Result<u64>>()?,
            [encode, decode],
        ))
    }
}

/// Where pieces of these lengths start if they lie one after another, and where they end.
fn offsets(byte_lens: &[u64]) -> Vec<u64> {
    let ends = byte_lens.iter().scan(0, |end, byte_len| {
        *end += byte_len;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

fn row(
    bench: &mut Bench,
    [name, label, arrays]: [&str; 3],
    (packed_bytes, times): (u64, [Seconds; 2]),
    whole: [Seconds; 2],
) {
    if times == [None; 2] {
        return;
    }
    let names = [label.into(), arrays.into(), format!("{:.3}", BYTES as f64 / packed_bytes as f64)];
    let shares = [0, 1].map(|way| cell(whole[way].zip(times[way]).map(|(whole, own)| whole / own)));
    bench.row(
        name,
        &[&names[..], &times.map(|seconds| billions(BYTES as usize, seconds)), &shares].concat(),
    );
}
