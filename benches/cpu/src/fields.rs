//! Benchmarks floats, other element sizes, records, segments and the portable code against a
//! memcpy.

use warpbits::cpu_internals::Overrides;
use warpbits::half::{bf16, f16};
use warpbits::{Element, Input, Layout, Output, Padding, Segments};

use crate::bench::{Bench, LARGE, Result};

pub fn run(bench: &mut Bench) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(3);
    let floats: Vec<f32> = (0..LARGE).map(|_| rng.f32()).collect();
    bench.table("16 Mi elements, in times a memcpy of them", &["layout", "pack", "unpack"]);
    let records = ["u14,q18:0..1", "q21:0..1,q21:0..1,q21:0..1,e8m7"];
    let copy = layouts(bench, &floats, &["bits9", "q9:0..1", "e5m3", records[0], records[1]])?;
    layouts(bench, &floats, &["mxfp4", "mxfp8", "nvfp4:0.001", "group128:i3", "group32:u4"])?;
    segments(bench, &floats, copy)?;
    portable(bench, &floats, copy)?;
    let doubles: Vec<f64> = floats.iter().map(|&float| float.into()).collect();
    layouts(bench, &doubles, &["bits9", "bits40", "q9:0..1"])?;
    let halves: Vec<f16> = floats.iter().map(|&float| f16::from_f32(float)).collect();
    layouts(bench, &halves, &["bits9", "e4m3fn"])?;
    layouts(bench, &Vec::from_iter(floats.iter().copied().map(bf16::from_f32)), &["mxfp4"])?;
    layouts(bench, &Vec::from_iter((0..LARGE).map(|_| rng.u8(..8))), &["u3"])?;
    Ok(())
}

/// Gives the time of the memcpy.
fn layouts<T: Element>(bench: &mut Bench, values: &[T], texts: &[&str]) -> Result<f64> {
    let name = format!("fields/{}", T::TYPE);
    let copy = bench.memcpy(&name, values);
    for text in texts {
        let layout: Layout = text.parse()?;
        let times = bench.both_ways(&format!("{name}/{text}"), values, (&layout).into())?;
        bench.row(&format!("`{text}` from {}", T::TYPE), &times.map(|time| time / copy));
    }
    Ok(copy)
}

fn segments(bench: &mut Bench, floats: &[f32], copy: f64) -> Result<()> {
    let (layout, mut back) = (Layout::bits(9)?, floats.to_vec());
    for len in [25, 1001] {
        let rows = Segments::equal(len, Padding::BYTE)?;
        let mut bytes = warpbits::pack_segments(floats, &layout, &rows)?.0.into_bytes();
        let pack = bench.time(&format!("fields/f32/segments of {len}/pack"), || {
            warpbits::pack_into(floats, &layout, Output::new(&mut bytes).segments(&rows))
        });
        let unpack = bench.time(&format!("fields/f32/segments of {len}/unpack"), || {
            warpbits::unpack_into(Input::new(&bytes).segments(&rows), &layout, &mut back)
        });
        bench
            .row(&format!("`bits9` from f32, in segments of {len}"), &[pack / copy, unpack / copy]);
    }
    Ok(())
}

fn portable(bench: &mut Bench, floats: &[f32], copy: f64) -> Result<()> {
    let (portable, mut back) = (Overrides { portable: true, task_items: None }, floats.to_vec());
    for text in ["bits9", "q9:0..1"] {
        let layout: Layout = text.parse()?;
        let mut bytes = warpbits::pack(floats, &layout)?.into_bytes();
        let pack = bench.time(&format!("fields/f32/portable/{text}/pack"), || {
            portable.apply(|| warpbits::pack_into(floats, &layout, &mut bytes))
        });
        let unpack = bench.time(&format!("fields/f32/portable/{text}/unpack"), || {
            portable.apply(|| warpbits::unpack_into(&bytes, &layout, &mut back))
        });
        bench.row(&format!("`{text}` from f32, without AVX2"), &[pack / copy, unpack / copy]);
    }
    Ok(())
}
