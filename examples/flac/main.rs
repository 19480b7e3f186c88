//! Writes a FLAC file with fixed predictors and Rice partitions. One kernel writes all its
//! subframes.
//!
//! `cargo run --example flac -- sound.flac sound.raw` saves the file and its 16-bit samples.

#[path = "../common/mod.rs"]
mod common;
mod framing;

use warpbits::gpu::cudarc::driver::PushKernelArg;
use warpbits::gpu::{Gpu, tile_grid};
use warpbits::{BitWriter, Order, Padding, Result, Segments};

/// The samples of each frame but the last.
const FRAME: usize = 4096;

fn main() -> Result<()> {
    // A rising tone in noise of several strengths, so that every predictor is the best somewhere.
    let mut rng = fastrand::Rng::with_seed(1);
    let sample = |i: usize| {
        let tone = (1.2e-7 * (i as f64).powi(2)).sin() * 20_000.0;
        (tone * (i / FRAME % 3) as f64 / 2.0 + rng.f64() * (1 << (i / FRAME % 14)) as f64) as i16
    };
    let mut samples: Vec<i16> = (0..150 * FRAME).map(sample).collect();
    // A short last frame of silence with a click, whose one Rice code has thousands of bits.
    samples.extend((0..4001).map(|i| if i == 1000 { i16::MAX / 2 } else { 0 }));

    let bytes: Vec<u8> = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    common::save(&bytes, on_cpu(&samples)?, on_gpu(&samples))
}

fn on_gpu(samples: &[i16]) -> Result<Vec<u8>> {
    let gpu = Gpu::new(0)?;
    let cuda = gpu.cuda_stream();
    let kernel = gpu.compile(include_str!("kernel.cu"))?.load_function("subframes")?;

    let (count, frame_count) = (samples.len(), samples.len().div_ceil(FRAME));
    let frames = gpu.upload_segments(&Segments::equal(FRAME, Padding::BYTE)?)?;
    let (samples, mut offsets) = (cuda.clone_htod(samples)?, cuda.alloc_zeros(frame_count + 1)?);
    let (mut scratch, mut stream) = (gpu.scratch(frame_count)?, gpu.alloc(32 * count as u64)?);

    let output = scratch.output(stream.at(0).segments(&frames).segment_offsets(&mut offsets))?;
    let shape = tile_grid(512, FRAME as u32 / 512, count)?;
    // SAFETY: the arguments are the kernel's, and the array holds `count` samples.
    unsafe { cuda.launch_builder(&kernel).arg(&samples).arg(&count).arg(&output).launch(shape) }?;
    drop(output);
    framing::file(count, &stream.download()?, &cuda.clone_dtoh(&offsets)?)
}

fn on_cpu(samples: &[i16]) -> Result<Vec<u8>> {
    let (mut writer, mut offsets) = (BitWriter::new(Order::Msb), vec![0]);
    for frame in samples.chunks(FRAME) {
        put_subframe(&mut writer, frame)?;
        writer.pad(Padding::BYTE);
        offsets.push(writer.bit_len());
    }
    framing::file(samples.len(), &writer.finish(), &offsets)
}

/// What a block of `kernel.cu` does.
fn put_subframe(writer: &mut BitWriter, frame: &[i16]) -> Result<()> {
    let sum = |codes: &[u64]| codes.iter().sum::<u64>();
    let orders = (0..frame.len().min(5)).map(|order| (order, folded_residuals(frame, order)));
    let (order, codes) = orders.min_by_key(|(_, codes)| sum(codes)).unwrap_or_default();
    writer.put((8 + order as u64) << 1, 8)?;
    frame[..order].iter().try_for_each(|&sample| writer.put_signed(sample.into(), 16))?;

    let partition_order = if frame.len() == FRAME { 3 } else { 0 };
    writer.put(partition_order, 6)?;
    for (number, codes) in codes.chunks(frame.len() >> partition_order).enumerate() {
        let parameter = ((sum(codes) / codes.len() as u64) | 1).ilog2().min(14);
        writer.put(parameter.into(), 4)?;
        for &code in &codes[if number == 0 { order } else { 0 }..] {
            writer.put_rice(code, parameter)?;
        }
    }
    Ok(())
}

/// The first `order` samples have none, and get zeros.
fn folded_residuals(frame: &[i16], order: usize) -> Vec<u64> {
    let mut residuals: Vec<i64> = frame.iter().map(|&sample| sample.into()).collect();
    for _ in 0..order {
        residuals = residuals.windows(2).map(|pair| pair[1] - pair[0]).collect();
    }
    let folded = residuals.iter().map(|residual| ((residual << 1) ^ (residual >> 63)) as u64);
    std::iter::repeat_n(0, order).chain(folded).collect()
}
