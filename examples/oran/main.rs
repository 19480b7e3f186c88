//! O-RAN block floating point with 9-bit mantissas, encoded and decoded in a codec's own kernels.
//!
//! Given a path, it writes the first resource blocks there as a fronthaul packet in a capture file,
//! and prints their decoded samples. `scripts/check_oran.py` compares those with tshark's.

mod capture;
#[cfg(feature = "cuda")]
mod on_gpu;

use warpbits::{BitReader, BitWriter, Order, Result, Stream};

const BLOCK_SAMPLES: usize = 24;
const BLOCK_BYTES: usize = 28;
const FULL_SCALE: f32 = (1 << 23) as f32;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A tone whose strength changes from block to block, so that every exponent is used.
    let sample =
        |i: usize| (i as f32 * 0.37).sin() * 0.999 / (1 << (i / BLOCK_SAMPLES % 18)) as f32;
    let samples: Vec<f32> = (0..100_003 * BLOCK_SAMPLES).map(sample).collect();
    let on_cpu = encode(&samples)?;
    let on_cpu = (decode(&on_cpu)?, on_cpu);

    let on_gpu = try_gpu(&samples)?;
    assert!(on_gpu.as_ref().is_none_or(|on_gpu| *on_gpu == on_cpu), "the GPU and the CPU differ");
    let device = if on_gpu.is_some() { "GPU, with the CPU's bytes and values" } else { "CPU" };
    let (decoded, stream) = on_gpu.unwrap_or(on_cpu);
    eprintln!("{} samples in {} bytes, on the {device}", samples.len(), stream.as_bytes().len());

    if let Some(path) = std::env::args_os().nth(1) {
        let blocks = 48;
        std::fs::write(
            path,
            capture::of_packet(&stream.as_bytes()[..blocks * BLOCK_BYTES], blocks)?,
        )?;
        decoded[..blocks * BLOCK_SAMPLES].iter().for_each(|sample| println!("{sample:e}"));
    }
    Ok(())
}

#[cfg(feature = "cuda")]
fn try_gpu(samples: &[f32]) -> Result<Option<(Vec<f32>, Stream)>> {
    match on_gpu::round_trip(samples) {
        Err(warpbits::Error::NoGpu { .. } | warpbits::Error::NoCompiler { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[cfg(not(feature = "cuda"))]
fn try_gpu(_: &[f32]) -> Result<Option<(Vec<f32>, Stream)>> {
    Ok(None)
}

fn encode(samples: &[f32]) -> Result<Stream> {
    let mut writer = BitWriter::new(Order::Msb);
    for block in samples.chunks(BLOCK_SAMPLES) {
        let levels = block.iter().map(|sample| (sample * FULL_SCALE).floor() as i32);
        let magnitudes = levels.clone().fold(0, |all, level| all | (level ^ (level >> 31)));
        let exponent = 24u32.saturating_sub(magnitudes.leading_zeros());
        writer.put(0, 4)?;
        writer.put(exponent.into(), 4)?;
        for level in levels {
            writer.put_signed((level >> exponent).into(), 9)?;
        }
    }
    Ok(writer.finish())
}

fn decode(stream: &Stream) -> Result<Vec<f32>> {
    let mut reader = BitReader::new(stream, Order::Msb);
    let mut samples = Vec::new();
    while reader.bit_offset() < stream.bit_len() {
        reader.skip(4)?;
        let scale = (1 << reader.get(4)?) as f32 / FULL_SCALE;
        for _ in 0..BLOCK_SAMPLES {
            samples.push(reader.get_signed(9)? as f32 * scale);
        }
    }
    Ok(samples)
}
