//! Computes `b - a`, packs the top 9 bits of each difference, checks the bytes against the
//! reference, and decodes them. On a GPU the subtraction and the packing are one kernel.

#[cfg(feature = "cuda")]
mod on_gpu;

use std::time::Instant;

use warpbits::{Layout, Result, Stream};

const COUNT: usize = 1 << 24;

/// What one device made of the job.
struct Run {
    device: String,
    stream: Stream,
    decoded: Vec<f32>,
    pack_seconds: f64,
}

fn main() -> Result<()> {
    let a: Vec<f32> = (0..COUNT).map(|i| (i as f32 * 0.001).sin()).collect();
    let b: Vec<f32> = (0..COUNT).map(|i| (i as f32 * 0.003).cos() * 40.0).collect();
    let layout: Layout = "bits9".parse()?;

    #[cfg(feature = "cuda")]
    let run = match on_gpu::run(&a, &b, &layout) {
        Err(error @ (warpbits::Error::NoGpu { .. } | warpbits::Error::NoCompiler { .. })) => {
            on_cpu(&a, &b, &layout, &error.to_string())?
        }
        run => run?,
    };
    #[cfg(not(feature = "cuda"))]
    let run = on_cpu(&a, &b, &layout, "built without the `cuda` feature")?;

    let differences = subtract(&a, &b);
    assert!(run.stream == warpbits::reference::pack(&differences, &layout)?, "the bytes differ");
    let kept = differences.iter().map(|difference| difference.to_bits() & 0xff80_0000);
    assert!(kept.eq(run.decoded.iter().map(|value| value.to_bits())), "the values differ");

    println!("device: {}", run.device);
    println!("size:   {COUNT} floats in {} bytes, 9 bits each", run.stream.as_bytes().len());
    println!("speed:  {:.2} billion floats a second", COUNT as f64 / run.pack_seconds / 1e9);
    println!("check:  the bytes are the reference's, and decode to each sign and exponent");
    Ok(())
}

fn subtract(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| b - a).collect()
}

fn on_cpu(a: &[f32], b: &[f32], layout: &Layout, why: &str) -> Result<Run> {
    let started = Instant::now();
    let stream = warpbits::pack(&subtract(a, b), layout)?;
    let pack_seconds = started.elapsed().as_secs_f64();
    let decoded = warpbits::unpack(&stream, layout, a.len())?;
    Ok(Run { device: format!("CPU ({why})"), stream, decoded, pack_seconds })
}
