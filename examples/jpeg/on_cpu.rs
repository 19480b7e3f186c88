//! What `kernel.cu` does, with the same roundings in the same order. Rust never fuses them.

use std::array::from_fn;

use warpbits::{BitWriter, Codeword, Order, Result};

use crate::tables::Tables;
use crate::{BLOCK_COUNT, END_OF_IMAGE, HEIGHT, PADDING, RESTART_BLOCKS, WIDTH};

pub fn encode(pixels: &[u8], tables: &Tables) -> Result<Vec<u8>> {
    let blocks: Vec<_> = (0..BLOCK_COUNT).map(|number| levels(pixels, number, tables)).collect();
    let (mut writer, mut offsets) = (BitWriter::new(Order::Msb), vec![0]);
    for segment in blocks.chunks(RESTART_BLOCKS) {
        let mut last_dc = 0;
        for levels in segment {
            put_level(&mut writer, &tables.dc, 0, levels[0] - last_dc)?;
            put_ac(&mut writer, &tables.ac, &levels[1..])?;
            last_dc = levels[0];
        }
        writer.pad(PADDING);
        offsets.push(writer.bit_len());
    }

    let scan = writer.finish();
    let mut stuffed = vec![0; 2 * (scan.as_bytes().len() + offsets.len())];
    let len = warpbits::stuff_jpeg(&scan, &offsets, &mut stuffed)? as usize / 8;
    Ok([&tables.header(WIDTH as u16, HEIGHT as u16), &stuffed[..len], &END_OF_IMAGE].concat())
}

/// A block's quantised coefficients, in the order of the scan.
fn levels(pixels: &[u8], number: usize, tables: &Tables) -> [i32; 64] {
    let (left, top) = (number % WIDTH.div_ceil(8) * 8, number / WIDTH.div_ceil(8) * 8);
    let pixel = |x: usize, y: usize| pixels[y.min(HEIGHT - 1) * WIDTH + x.min(WIDTH - 1)];
    let block = from_fn(|y| from_fn(|x| f32::from(pixel(left + x, top + y)) - 128.0));
    let dot = |a: [f32; 8], b: [f32; 8]| (0..8).fold(0.0, |sum, i| sum + a[i] * b[i]);
    let transform = |from: [[f32; 8]; 8]| tables.basis.map(|wave| from.map(|row| dot(wave, row)));

    let mut levels = [0; 64];
    for (i, coefficient) in transform(transform(block)).as_flattened().iter().enumerate() {
        let level = coefficient / f32::from(tables.steps[i]);
        levels[usize::from(tables.scan_places[i])] = level.round_ties_even() as i32;
    }
    levels
}

fn put_ac(writer: &mut BitWriter, code: &[Codeword], levels: &[i32]) -> Result<()> {
    for run in levels.split_inclusive(|&level| level != 0) {
        let zeros = run.len() - 1;
        if run[zeros] == 0 {
            return put_level(writer, code, 0, 0);
        }
        (0..zeros / 16).try_for_each(|_| put_level(writer, code, 15, 0))?;
        put_level(writer, code, zeros % 16, run[zeros])?;
    }
    Ok(())
}

fn put_level(writer: &mut BitWriter, code: &[Codeword], run: usize, level: i32) -> Result<()> {
    let size = 32 - level.abs().leading_zeros();
    writer.put_codeword(code[16 * run + size as usize])?;
    writer.put((level - i32::from(level < 0)) as u64 & ((1 << size) - 1), size)
}
