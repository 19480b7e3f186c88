//! A small lossy codec. It quantises samples, takes the differences between neighbours, and writes
//! those in a Rice code. One kernel encodes and one decodes. The differences go in a `.wb` file,
//! which the utility can read.
//!
//!   cargo run --example delta -- deltas.wb && warpbits dump deltas.wb --range 0..8

#[path = "../common/mod.rs"]
mod common;
mod on_gpu;

use warpbits::file::{Header, Writer};
use warpbits::{ElementType, Layout, Order, Quantizer, Result, Stream};

/// A GPU's thread decodes this many items, so differences start afresh after as many.
const RUN: usize = 64;

fn main() -> Result<()> {
    // The burst outgrows the kernels' queues, and the first guess at the stream's size.
    let noise = |i: usize| if (20_000..50_000).contains(&i) { 0.8 } else { 0.01 };
    let samples: Vec<f32> = (0..300_001)
        .map(|i| (i as f32 / 200.0).sin() + noise(i) * (i as f32).powi(2).sin())
        .collect();
    let field = Quantizer::new(&"fix20:0.001".parse()?)?;
    let layout = "i21/rice4".parse::<Layout>()?.with_order(Order::Msb);

    let levels: Vec<i64> = samples.iter().map(|&x| field.level(x).expect("it fits")).collect();
    let before = |i: usize| if i.is_multiple_of(RUN) { 0 } else { levels[i - 1] };
    let deltas: Vec<i32> = (0..levels.len()).map(|i| (levels[i] - before(i)) as i32).collect();

    let file = |stream: &Stream, index: Option<&[u64]>| {
        let header = Header::new(layout.clone(), &[ElementType::I32])?;
        let mut writer = Writer::new(Vec::new(), header)?;
        writer.write_packed(stream, samples.len(), index)?;
        writer.finish()
    };
    let on_cpu = file(&warpbits::pack(&deltas, &layout)?, None)?;
    let on_gpu = on_gpu::round_trip(&samples, field).and_then(|(stream, index, decoded)| {
        let wanted = levels.iter().map(|&level| field.decode(level as u64) as f32);
        assert!(wanted.eq(decoded), "the GPU decoded other values");
        file(&stream, Some(&index))
    });
    common::save(bytemuck::cast_slice(&deltas), on_cpu, on_gpu)
}
