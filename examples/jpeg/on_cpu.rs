//! Does on the CPU what `kernel.cu` does. The float operations are the same and in the same order,
//! and Rust never fuses them, so they round in the same way.

use std::array::from_fn;

use warpbits::{BitWriter, Order, Result};

use crate::tables::Tables;
use crate::{BLOCK_COUNT, END_OF_IMAGE, HEIGHT, PADDING, RESTART_BLOCKS, WIDTH};

/// A Huffman symbol of the DC or the AC table, and the level whose size it gives.
struct Symbol {
    is_ac: bool,
    zeros: usize,
    level: i32,
}

impl Symbol {
    fn size(&self) -> u32 {
        32 - self.level.abs().leading_zeros()
    }

    fn number(&self) -> usize {
        16 * self.zeros + self.size() as usize
    }
}

/// How often the image has each DC and each AC symbol.
pub fn count_symbols(pixels: &[u8], tables: &Tables) -> [[u64; 256]; 2] {
    let mut counts = [[0; 256]; 2];
    for symbol in segments(pixels, tables).flatten() {
        counts[usize::from(symbol.is_ac)][symbol.number()] += 1;
    }
    counts
}

pub fn encode(pixels: &[u8], tables: &Tables) -> Result<Vec<u8>> {
    let (mut writer, mut offsets) = (BitWriter::new(Order::Msb), vec![0]);
    for segment in segments(pixels, tables) {
        for symbol in segment {
            let (code, size) = (if symbol.is_ac { &tables.ac } else { &tables.dc }, symbol.size());
            writer.put_codeword(code[symbol.number()])?;
            let level = symbol.level - i32::from(symbol.level < 0);
            writer.put(level as u64 & ((1 << size) - 1), size)?;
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

/// The symbols of each restart segment.
fn segments(pixels: &[u8], tables: &Tables) -> impl Iterator<Item = Vec<Symbol>> {
    (0..BLOCK_COUNT).step_by(RESTART_BLOCKS).map(move |first| {
        let (mut symbols, mut last_dc) = (Vec::new(), 0);
        for number in first..BLOCK_COUNT.min(first + RESTART_BLOCKS) {
            let levels = levels(pixels, number, tables);
            symbols.push(Symbol { is_ac: false, zeros: 0, level: levels[0] - last_dc });
            push_ac(&mut symbols, &levels[1..]);
            last_dc = levels[0];
        }
        symbols
    })
}

fn push_ac(symbols: &mut Vec<Symbol>, levels: &[i32]) {
    let mut push = |zeros, level| symbols.push(Symbol { is_ac: true, zeros, level });
    for run in levels.split_inclusive(|&level| level != 0) {
        let zeros = run.len() - 1;
        if run[zeros] == 0 {
            return push(0, 0);
        }
        (0..zeros / 16).for_each(|_| push(15, 0));
        push(zeros % 16, run[zeros]);
    }
}
