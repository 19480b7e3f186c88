//! Benchmarks fields of one fixed width. The layout is `uN`, so the time includes checking that
//! every value fits.

use warpbits::{Layout, Order, Result};

use crate::bench::{Bench, COUNT, Word};

const COLUMNS: [&str; 4] = ["pack lsb", "pack msb", "unpack lsb", "unpack msb"];

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.table(&[&["32-bit elements"][..], &COLUMNS].concat());
    (1..=32).try_for_each(|width| row::<u32>(bench, width, false))?;
    bench.table(&[&["other cases"][..], &COLUMNS].concat());
    [1, 9, 17, 32].into_iter().try_for_each(|width| row::<u32>(bench, width, true))?;
    [1, 9, 17, 32, 33, 48, 63, 64]
        .into_iter()
        .try_for_each(|width| row::<u64>(bench, width, false))?;
    [5, 12].into_iter().try_for_each(|width| row::<u16>(bench, width, false))?;
    [1, 4, 5].into_iter().try_for_each(|width| row::<u8>(bench, width, false))
}

/// A skewed case starts 3 bits into the stream and one element into the arrays.
fn row<T: Word>(bench: &mut Bench, width: u32, skewed: bool) -> Result<()> {
    let gpu = bench.gpu.clone();
    let (first, start_bit, note) = if skewed { (1, 3, ", misaligned") } else { (0, 0, "") };
    let (values, _) = bench.fields::<T>(width, width)?;
    let values = values.slice(first..first + COUNT);
    let mut decoded = gpu.cuda_stream().alloc_zeros::<T>(COUNT + 1)?;
    let mut decoded = decoded.slice_mut(first..first + COUNT);
    let name = format!("u{width} from {}{note}", T::TYPE);
    let mut cells = [const { String::new() }; 4];
    for (column, order) in [Order::Lsb, Order::Msb].into_iter().enumerate() {
        let layout = Layout::unsigned(width)?.with_order(order);
        let bytes = (COUNT * size_of::<T>()) as u64 + layout.max_bits(T::TYPE, COUNT) / 8;
        let mut stream = gpu.alloc(start_bit + layout.max_bits(T::TYPE, COUNT))?;
        let (mut packer, mut unpacker) =
            (gpu.packer(&layout, COUNT)?, gpu.unpacker(&layout, COUNT)?);
        packer.pack(&values, stream.at(start_bit))?;
        let pack = bench.time(&format!("fixed/{order}/pack/{name}"), || {
            packer.pack(&values, stream.at(start_bit))
        });
        let unpack = bench.time(&format!("fixed/{order}/unpack/{name}"), || {
            unpacker.unpack(stream.at(start_bit), &mut decoded)
        });
        if unpack.is_some() {
            stream.read_end()?;
            bench.assert_same(&values, &decoded)?;
        }
        cells[column] = bench.of_copy(bytes, pack);
        cells[column + 2] = bench.of_copy(bytes, unpack);
    }
    bench.row(&name, &cells);
    Ok(())
}
