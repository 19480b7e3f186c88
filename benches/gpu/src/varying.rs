//! Benchmarks widths that are given value by value, and the latency of a small call.

use warpbits::index_len;
use warpbits::{ElementType, Layout, Order, Result};

use crate::bench::{Bench, COUNT, Word, cell};
use crate::usual_way::UsualWay;

pub fn run(bench: &mut Bench, usual_way: Option<UsualWay>) -> Result<()> {
    bench.table(&[
        "random widths",
        "pack",
        "pack with index",
        "unpack with index",
        "unpack",
        "usual way, pack",
    ]);
    for (widest, order) in [(16, Order::Lsb), (16, Order::Msb), (4, Order::Lsb), (32, Order::Lsb)] {
        row::<u32>(bench, widest, order, usual_way.as_ref().filter(|_| order == Order::Lsb))?;
    }
    row::<u64>(bench, 64, Order::Lsb, None)?;
    row::<u16>(bench, 16, Order::Lsb, None)?;
    row::<u8>(bench, 8, Order::Lsb, None)?;
    small_calls(bench)
}

fn row<T: Word>(
    bench: &mut Bench,
    widest: u32,
    order: Order,
    usual_way: Option<&UsualWay>,
) -> Result<()> {
    let gpu = bench.gpu.clone();
    let (values, widths) = bench.fields::<T>(1, widest)?;
    let values = values.slice(..COUNT);
    let mut decoded = gpu.cuda_stream().alloc_zeros::<T>(COUNT)?;
    let mut index = gpu.cuda_stream().alloc_zeros::<u64>(index_len(COUNT))?;
    let mut stream = gpu.alloc(COUNT as u64 * u64::from(widest))?;
    let (mut packer, mut unpacker) =
        (gpu.width_packer(order, COUNT)?, gpu.width_unpacker(order, COUNT)?);
    packer.pack(&values, &widths, stream.at(0).index(&mut index))?;
    let word_len = stream.bit_len()?.div_ceil(32);

    let name = format!("1..{widest} from {}, {order}", T::TYPE);
    let id = |what| format!("varying/{what}/{name}");
    let mut times = vec![
        bench.time(&id("pack"), || packer.pack(&values, &widths, &mut stream)),
        bench.time(&id("pack with index"), || {
            packer.pack(&values, &widths, stream.at(0).index(&mut index))
        }),
        bench.time(&id("unpack with index"), || {
            unpacker.unpack(stream.at(0).index(&mut index), &widths, &mut decoded)
        }),
        bench.time(&id("unpack"), || unpacker.unpack(&mut stream, &widths, &mut decoded)),
        None,
    ];
    if times[2].or(times[3]).is_some() {
        stream.read_end()?;
        bench.assert_same(&values, &decoded)?;
    }
    if let Some(usual_way) = usual_way {
        let mut words = gpu.cuda_stream().alloc_zeros::<u32>(word_len as usize)?;
        let mut work = gpu.cuda_stream().alloc_zeros::<u64>(COUNT + (1 << 20))?;
        times[4] = bench.time(&id("usual way"), || {
            usual_way.pack(&gpu, &values, &widths, &mut work, &mut words)
        });
        if times[4].is_some() {
            bench.assert_same(&words, stream.words())?;
        }
    }
    let bytes = (COUNT * (size_of::<T>() + 1)) as u64 + word_len * 4;
    let cells: Vec<_> = times.into_iter().map(|seconds| bench.of_copy(bytes, seconds)).collect();
    bench.row(&name, &cells);
    Ok(())
}

fn small_calls(bench: &mut Bench) -> Result<()> {
    let (gpu, len, layout) = (bench.gpu.clone(), 4096, Layout::unsigned(16)?);
    let (values, widths) = bench.fields::<u32>(1, 16)?;
    let (values, widths) = (values.slice(..len), widths.slice(..len));
    let mut decoded = gpu.cuda_stream().alloc_zeros::<u32>(len)?;
    let mut stream = gpu.alloc(layout.max_bits(ElementType::U32, len))?;
    let microseconds = |seconds: Option<f64>| cell(seconds.map(|seconds| seconds * 1e6));
    bench.table(&["4,096 values, microseconds", "pack", "unpack"]);

    let (mut packer, mut unpacker) = (gpu.packer(&layout, len)?, gpu.unpacker(&layout, len)?);
    packer.pack(&values, &mut stream)?;
    let pack = bench.time("small/pack/fixed", || packer.pack(&values, &mut stream));
    let unpack = bench.time("small/unpack/fixed", || unpacker.unpack(&mut stream, &mut decoded));
    bench.row("u16", &[pack, unpack].map(microseconds));

    let (mut packer, mut unpacker) =
        (gpu.width_packer(Order::Lsb, len)?, gpu.width_unpacker(Order::Lsb, len)?);
    packer.pack(&values, &widths, &mut stream)?;
    let pack = bench.time("small/pack/varying", || packer.pack(&values, &widths, &mut stream));
    let unpack =
        bench.time("small/unpack/varying", || unpacker.unpack(&mut stream, &widths, &mut decoded));
    bench.row("random widths 1..16", &[pack, unpack].map(microseconds));
    stream.read_end().map(drop)
}
