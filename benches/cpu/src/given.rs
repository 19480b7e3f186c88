//! Benchmarks random widths, given value by value, against `dsi-bitstream` and `bitter`.

use bitter::{BitReader, LittleEndianReader};
use dsi_bitstream::prelude::{BitWrite, BufBitWriter, LE, MemWordWriterSlice};
use warpbits::{Format, Order};

use crate::bench::{Bench, LARGE, Result, rate};

pub fn run(bench: &mut Bench) -> Result<()> {
    let columns =
        ["widths", "pack lsb", "pack msb", "dsi-bitstream", "unpack lsb", "unpack msb", "bitter"];
    bench.table("16 Mi values of u32, in G values/s", &columns);
    compare::<16, 3>(bench)?;
    compare::<32, 1>(bench)
}

/// `bitter` refills for every `PER_REFILL` values: as many as its 56 bits always hold.
fn compare<const WIDEST: u8, const PER_REFILL: usize>(bench: &mut Bench) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(2);
    let widths: Vec<u8> = (0..LARGE).map(|_| rng.u8(1..=WIDEST)).collect();
    let values: Vec<u32> = widths.iter().map(|width| rng.u32(..) >> (32 - width)).collect();
    let name = format!("given/1..{WIDEST}");
    let [lsb, msb] = [Order::Lsb, Order::Msb].map(|order| {
        bench.both_ways(&format!("{name}/{order}"), &values, Format::widths(&widths, order))
    });
    let (lsb, msb) = (lsb?, msb?);

    let stream = warpbits::pack(&values, Format::widths(&widths, Order::Lsb))?;
    let (bytes, mut words, mut back) = (stream.as_bytes(), vec![0; LARGE / 2], vec![0; LARGE]);
    write_with_dsi(&values, &widths, &mut words);
    read_with_bitter::<PER_REFILL>(bytes, &widths, &mut back);
    assert!(bytemuck::cast_slice(&words).starts_with(bytes), "dsi-bitstream writes the same");
    assert!(back == values, "bitter reads the same");
    let dsi = bench.time(&format!("{name}/dsi"), || write_with_dsi(&values, &widths, &mut words));
    let bitter = bench.time(&format!("{name}/bitter"), || {
        read_with_bitter::<PER_REFILL>(bytes, &widths, &mut back);
    });
    let row = [lsb[0], msb[0], dsi, lsb[1], msb[1], bitter].map(|time| rate(LARGE, time));
    bench.row(&format!("1..{WIDEST}"), &row);
    Ok(())
}

#[inline(never)]
fn write_with_dsi(values: &[u32], widths: &[u8], words: &mut [u64]) {
    let mut writer = BufBitWriter::<LE, _>::new(MemWordWriterSlice::new(words));
    for (&value, &width) in values.iter().zip(widths) {
        writer.write_bits(value.into(), width.into()).expect("there is room");
    }
    writer.flush().expect("there is room");
}

#[inline(never)]
fn read_with_bitter<const PER_REFILL: usize>(bytes: &[u8], widths: &[u8], values: &mut [u32]) {
    let mut reader = LittleEndianReader::new(bytes);
    let mut read = |values: &mut [u32], widths: &[u8]| {
        reader.refill_lookahead();
        for (value, &width) in values.iter_mut().zip(widths) {
            *value = reader.peek(width.into()) as u32;
            reader.consume(width.into());
        }
    };
    let (groups, rest) = values.as_chunks_mut::<PER_REFILL>();
    let (group_widths, rest_widths) = widths.as_chunks::<PER_REFILL>();
    groups.iter_mut().zip(group_widths).for_each(|(group, widths)| read(group, widths));
    read(rest, rest_widths);
}
