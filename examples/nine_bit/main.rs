//! Computes `b - a`, packs the top 9 bits of each difference, checks the bytes against the
//! reference, and decodes them. On a GPU the subtraction and the packing are one kernel.

#[cfg(feature = "cuda")]
mod on_gpu;

use std::thread;
use std::time::Instant;

use warpbits::array::Device;
use warpbits::{Layout, Result, Stream};

const COUNT: usize = 1 << 24;
const TIMED_RUNS: u32 = 20;

/// What one device made of the job.
struct Run {
    device: String,
    stream: Stream,
    decoded: Vec<f32>,
    /// The arrays of floats that the timed work reads.
    input_count: usize,
    pack_seconds: f64,
    /// The time to copy one array of floats.
    copy_seconds: f64,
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
    let pack_bytes = run.input_count * size_of_val(&a[..]) + run.stream.as_bytes().len();
    let pack_rate = pack_bytes as f64 / run.pack_seconds / 1e9;
    let copy_rate = 2.0 * size_of_val(&a[..]) as f64 / run.copy_seconds / 1e9;
    println!("speed:  {:.2} billion floats a second", COUNT as f64 / run.pack_seconds / 1e9);
    println!(
        "memory: packing reads and writes {pack_rate:.1} GB/s, and a copy {copy_rate:.1} GB/s"
    );
    println!("check:  the bytes are the reference's, and decode to each sign and exponent");
    Ok(())
}

fn subtract(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| b - a).collect()
}

/// The mean time of `work`, after a first run has paid for page faults and loading. `finish` waits
/// for any work that was only enqueued.
fn warm_seconds(
    mut work: impl FnMut() -> Result<()>,
    finish: impl Fn() -> Result<()>,
) -> Result<f64> {
    work().and_then(|()| finish())?;
    let started = Instant::now();
    (0..TIMED_RUNS).try_for_each(|_| work())?;
    finish()?;
    Ok(started.elapsed().as_secs_f64() / f64::from(TIMED_RUNS))
}

/// Here only the packing is timed. It uses every core, so the copy does too.
fn on_cpu(a: &[f32], b: &[f32], layout: &Layout, why: &str) -> Result<Run> {
    let differences = subtract(a, b);
    let stream = warpbits::pack(&differences, layout)?;
    let (mut bytes, mut copy) = (stream.as_bytes().to_vec(), vec![0.0; COUNT]);
    let pack = || warpbits::pack_into(&differences, layout, &mut bytes).map(drop);
    let pack_seconds = warm_seconds(pack, || Ok(()))?;

    let part_len = COUNT.div_ceil(Device::Cpu.worker_count());
    let copy_parts = || {
        thread::scope(|scope| {
            for (to, from) in copy.chunks_mut(part_len).zip(differences.chunks(part_len)) {
                scope.spawn(|| to.copy_from_slice(from));
            }
        });
        Ok(())
    };
    let copy_seconds = warm_seconds(copy_parts, || Ok(()))?;
    let (device, decoded) = (format!("CPU ({why})"), warpbits::unpack(&stream, layout, COUNT)?);
    Ok(Run { device, stream, decoded, input_count: 1, pack_seconds, copy_seconds })
}
