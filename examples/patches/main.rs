//! A lossy codec for 2-D fields, whose frames hold a header and then Rice codes. `kernel.cu`
//! describes the format. The GPU's stream is compared with one that the CPU writes bit by bit.
//!
//!   cargo run --example patches

#[path = "../common/mod.rs"]
mod common;
mod on_cpu;
mod on_gpu;

use warpbits::Result;

const WIDTH: usize = 416;
const HEIGHT: usize = 224;
const STEP: f32 = 0.002;

fn main() -> Result<()> {
    // Smooth waves, with a band of noise and a few spikes that need long codes.
    let value = |i: usize| {
        let (x, y) = ((i % WIDTH) as f32, (i / WIDTH) as f32);
        let noise = if (100.0..120.0).contains(&y) { (x * x * y).sin() } else { 0.0 };
        (x / 40.0).sin() * (y / 25.0).cos() + noise + if i % 9001 == 77 { 900.0 } else { 0.0 }
    };
    let field: Vec<f32> = (0..WIDTH * HEIGHT).map(value).collect();

    let on_cpu = on_cpu::encode(&field)?.as_bytes().to_vec();
    let on_gpu = on_gpu::round_trip(&field).map(|(stream, decoded)| {
        let wanted = field.iter().map(|&value| on_cpu::level(value) as f32 * STEP);
        assert!(wanted.eq(decoded), "the GPU decoded other values");
        stream.as_bytes().to_vec()
    });
    common::save(bytemuck::cast_slice(&field), on_cpu, on_gpu)
}
