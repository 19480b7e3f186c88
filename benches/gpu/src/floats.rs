//! Benchmarks float fields. The values to pack are made by unpacking random fields.

use warpbits::gpu::DeviceStream;
use warpbits::gpu::cudarc::driver::CudaSlice;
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
    row::<f32>(bench, "q9:0..1".parse::<Layout>()?.with_rounding(Rounding::HalfUp))?;
    for text in ["u8", "q9:0..1", "q32:0..1", "fix48:1e-9", "e8m23", "e4m3fn"] {
        row::<f64>(bench, text.parse()?)?;
    }
    for text in [
        "q2:0..1",
        "q4:0..1",
        "q4:-1..1",
        "q6:0..1+nan",
        "u7",
        "fix8:0.125",
        "e2m1fn",
        "e4m3fn",
        "e4m3fnuz",
        "e5m2",
        "e5m6",
    ] {
        row::<f16>(bench, text.parse()?)?;
        row::<bf16>(bench, text.parse()?)?;
    }
    row::<bf16>(bench, "q4:0..1".parse::<Layout>()?.with_overflow(Overflow::Saturate))?;
    row::<bf16>(bench, "q4:0..1".parse::<Layout>()?.with_rounding(Rounding::HalfUp))?;
    let (scales, layout) = ("q6:0.01..1".parse()?, "e8m0fnu".parse()?);
    let pack = pack_awkward::<bf16>(bench, "normal values", &scales, &layout)?;
    bench.row("e8m0fnu from bf16", &[pack, String::new()]);
    awkward_values(bench)
}

fn row<T: Word>(bench: &mut Bench, layout: Layout) -> Result<()> {
    let name = name::<T>(&layout);
    // A small float's top two bits stay clear, so that it is finite.
    let width = layout.bits_per_item().unwrap();
    let random_bits = if layout.max_relative_error().is_some() { width - 2 } else { width };
    let (mut codes, mut values) = random_values::<T>(bench, &layout, random_bits)?;
    let gpu = bench.gpu.clone();
    let (mut packer, mut unpacker) = (gpu.packer(&layout, COUNT)?, gpu.unpacker(&layout, COUNT)?);
    let mut stream = gpu.alloc(layout.max_bits(T::TYPE, COUNT))?;

    let unpack =
        bench.time(&format!("floats/unpack/{name}"), || unpacker.unpack(&mut codes, &mut values));
    let pack = bench.time(&format!("floats/pack/{name}"), || packer.pack(&values, &mut stream));
    if pack.is_some() {
        stream.bit_len()?;
        bench.assert_same(codes.words(), stream.words())?;
    }
    let bytes = bytes_moved::<T>(&layout);
    bench.row(&name, &[bench.of_copy(bytes, pack), bench.of_copy(bytes, unpack)]);
    Ok(())
}

/// Values that are not simply inside their field: those of every code of another layout.
fn awkward_values(bench: &mut Bench) -> Result<()> {
    use Overflow::{Error, Saturate, Wrap};
    bench.table(&["awkward values", "pack f32", "pack f64"]);
    for (what, source, text, rounding, overflow) in [
        ("25% NaN", "u2+nan", "q9:0..2+nan", Rounding::Even, Error),
        ("all on ties", "ufix8:1@0.5", "u9", Rounding::Even, Error),
        ("all on levels", "q8:0..1020", "ufix8:4", Rounding::Floor, Error),
        ("half outside", "q16:-0.5..1.5", "q9:0..1", Rounding::Even, Saturate),
        ("half outside", "q16:-0.5..1.5", "q9:0..1", Rounding::Even, Wrap),
        ("3% NaN, half outside", "q5:-0.5..1.5+nan", "q2:0..1+nan", Rounding::HalfUp, Saturate),
        ("3% NaN or infinite", "e5m3", "e5m3", Rounding::Even, Error),
        ("all subnormal", "q16:-0.015..0.015", "e4m3fn", Rounding::Even, Error),
        ("half outside", "q16:-12..12", "e2m1fn", Rounding::Even, Saturate),
        ("3% NaN, half outside", "q5:-900..900+nan", "e4m3fn", Rounding::Even, Saturate),
    ] {
        let layout = text.parse::<Layout>()?.with_rounding(rounding).with_overflow(overflow);
        let source = source.parse()?;
        let cells = [
            pack_awkward::<f32>(bench, what, &source, &layout)?,
            pack_awkward::<f64>(bench, what, &source, &layout)?,
        ];
        bench.row(&format!("{layout}{}: {what}", options(&layout)), &cells);
    }
    Ok(())
}

fn pack_awkward<T: Word>(
    bench: &mut Bench,
    what: &str,
    source: &Layout,
    layout: &Layout,
) -> Result<String> {
    let (_, values) = random_values::<T>(bench, source, source.bits_per_item().unwrap())?;
    let mut packer = bench.gpu.packer(layout, COUNT)?;
    let mut stream = bench.gpu.alloc(layout.max_bits(T::TYPE, COUNT))?;
    let name = format!("floats/pack/{}: {what}", name::<T>(layout));
    let seconds = bench.time(&name, || packer.pack(&values, &mut stream));
    if seconds.is_some() {
        stream.bit_len()?;
        let cuda = bench.gpu.cuda_stream();
        let first = warpbits::pack(&cuda.clone_dtoh(&values.slice(..1 << 20))?, layout)?;
        bench.assert_same(bench.gpu.upload(&first)?.words(), stream.words())?;
    }
    Ok(bench.of_copy(bytes_moved::<T>(layout), seconds))
}

/// A stream of codes whose low bits are random, and its values.
fn random_values<T: Word>(
    bench: &Bench,
    layout: &Layout,
    random_bits: u32,
) -> Result<(DeviceStream, CudaSlice<T>)> {
    let gpu = &bench.gpu;
    let (random, _) = bench.fields::<u64>(random_bits, random_bits)?;
    let mut codes = gpu.alloc(layout.max_bits(T::TYPE, COUNT))?;
    let plain = Layout::unsigned(layout.bits_per_item().unwrap())?;
    gpu.packer(&plain, COUNT)?.pack(&random.slice(..COUNT), &mut codes)?;
    let mut values = gpu.cuda_stream().alloc_zeros::<T>(COUNT)?;
    gpu.unpacker(layout, COUNT)?.unpack(&mut codes, &mut values)?;
    Ok((codes, values))
}

fn bytes_moved<T: warpbits::Element>(layout: &Layout) -> u64 {
    (COUNT * size_of::<T>()) as u64 + layout.max_bits(T::TYPE, COUNT) / 8
}

fn name<T: Word>(layout: &Layout) -> String {
    format!("{layout} from {}{}", T::TYPE, options(layout))
}

fn options(layout: &Layout) -> String {
    let mut text = String::new();
    if layout.rounding() != Rounding::default() {
        text += &format!(", {}", layout.rounding());
    }
    if layout.overflow() != Overflow::default() {
        text += &format!(", {}", layout.overflow());
    }
    text
}
