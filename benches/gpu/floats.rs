//! Float fields. Their input is what unpacking random codes gives, so it must pack to those codes.

use warpbits::half::{bf16, f16};
use warpbits::{Layout, Overflow, Result, Rounding};

use crate::bench::{Bench, COUNT, Word};

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.table(&["float fields", "pack", "unpack"]);
    for text in ["u8", "q8:0..1", "q9:0..1+nan", "q18:0..1", "fix16:0.0001", "q2:0..1"] {
        row::<f32>(bench, text.parse()?)?;
    }
    for text in ["e8m7", "e5m10", "e5m3", "e4m3fn", "e2m1fn"] {
        row::<f32>(bench, text.parse()?)?;
    }
    measure::<f32>(bench, "e5m3".parse()?, true)?;
    let levels: Layout = "q9:0..1".parse()?;
    row::<f32>(bench, levels.clone().with_rounding(Rounding::HalfUp))?;
    row::<f32>(bench, levels.clone().with_overflow(Overflow::Saturate))?;
    row::<f32>(bench, levels.with_overflow(Overflow::Wrap))?;
    for text in ["u8", "q9:0..1", "q32:0..1", "fix48:1e-9", "e8m23", "e4m3fn"] {
        row::<f64>(bench, text.parse()?)?;
    }
    for text in ["q6:0..1", "e4m3fn"] {
        row::<f16>(bench, text.parse()?)?;
        row::<bf16>(bench, text.parse()?)?;
    }
    Ok(())
}

fn row<T: Word>(bench: &mut Bench, layout: Layout) -> Result<()> {
    measure::<T>(bench, layout, false)
}

fn measure<T: Word>(bench: &mut Bench, layout: Layout, nans: bool) -> Result<()> {
    let mut name = format!("{layout} from {}{}", T::TYPE, if nans { ", 3% NaN" } else { "" });
    if layout.rounding() != Rounding::default() {
        name += &format!(", {}", layout.rounding());
    }
    if layout.overflow() != Overflow::default() {
        name += &format!(", {}", layout.overflow());
    }
    let gpu = bench.gpu.clone();
    let (mut packer, mut unpacker) = (gpu.packer(&layout, COUNT)?, gpu.unpacker(&layout, COUNT)?);
    // A small float's top two bits stay clear, so that it is finite.
    let width = layout.max_bits(1) as u32;
    let random_bits =
        if layout.max_relative_error().is_some() && !nans { width - 2 } else { width };
    let (random, _) = bench.fields::<u64>(random_bits, random_bits)?;
    let (mut codes, mut stream) =
        (gpu.alloc(layout.max_bits(COUNT))?, gpu.alloc(layout.max_bits(COUNT))?);
    let plain = Layout::unsigned(width)?;
    gpu.packer(&plain, COUNT)?.pack(&random.slice(..COUNT), &mut codes)?;
    let mut values = gpu.cuda_stream().alloc_zeros::<T>(COUNT)?;
    unpacker.unpack(&mut codes, &mut values)?;

    let unpack =
        bench.time(&format!("floats/unpack/{name}"), || unpacker.unpack(&mut codes, &mut values));
    let pack = bench.time(&format!("floats/pack/{name}"), || packer.pack(&values, &mut stream));
    if pack.is_some() {
        stream.bit_len()?;
        bench.assert_same(codes.words(), stream.words())?;
    }
    let bytes = (COUNT * size_of::<T>()) as u64 + layout.max_bits(COUNT) / 8;
    bench.row(&name, &[bench.of_copy(bytes, pack), bench.of_copy(bytes, unpack)]);
    Ok(())
}
