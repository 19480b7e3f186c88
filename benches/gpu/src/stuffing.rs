//! Benchmarks JPEG's byte stuffing on 2^28 words.

use warpbits::gpu::cudarc::driver::CudaSlice;
use warpbits::{Result, Stream};

use crate::bench::{Bench, COUNT};

const BIT_LEN: u64 = 32 * COUNT as u64;

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.table(&["stuffing 1 GiB", "stuff"]);
    let (random, _) = bench.fields::<u32>(32, 32)?;
    row(bench, "random bytes", &random, None)?;
    row(bench, "random bytes, a marker every 10,000", &random, Some(10_000))?;
    row(bench, "random bytes, a marker every 250", &random, Some(250))
}

fn row(
    bench: &mut Bench,
    name: &str,
    words: &CudaSlice<u32>,
    segment_bytes: Option<usize>,
) -> Result<()> {
    let gpu = bench.gpu.clone();
    let starts = (0..BIT_LEN).step_by(segment_bytes.map_or(usize::MAX, |bytes| 8 * bytes));
    let offsets: Vec<_> = starts.chain([BIT_LEN]).collect();
    let on_device = gpu.cuda_stream().clone_htod(&offsets)?;
    let scan = gpu.wrap(words.slice(..COUNT), BIT_LEN)?;
    let (mut stuffer, mut file) = (gpu.jpeg_stuffer(BIT_LEN)?, gpu.alloc(BIT_LEN / 8 * 9)?);
    let seconds = bench
        .time(&format!("stuffing/{name}"), || stuffer.stuff(&scan, Some(&on_device), &mut file));
    if seconds.is_some() {
        let mut bytes = vec![0; file.capacity_bits() as usize / 8];
        let bit_len = warpbits::stuff_jpeg(&scan.download()?, &offsets, &mut bytes)?;
        assert!(file.download()? == Stream::new(bytes, bit_len)?, "a benchmark's result is wrong");
    }
    bench.row(name, &[bench.of_copy((BIT_LEN + file.bit_len()?) / 8, seconds)]);
    Ok(())
}
