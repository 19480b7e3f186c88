//! Writes the same stream as `kernel.cu`, one field at a time.

use std::array::from_fn;

use warpbits::{BitWriter, Order, Padding, Result, Stream};

use crate::{HEIGHT, STEP, WIDTH};

const SIDE: usize = 32;

/// The level that a `FastQuantizer` gives. The product of two floats is exact as a double.
pub fn level(value: f32) -> i64 {
    (f64::from(value) * f64::from(STEP.recip())).round_ties_even() as i64
}

pub fn encode(field: &[f32]) -> Result<Stream> {
    let mut writer = BitWriter::new(Order::Msb);
    for top in (0..HEIGHT).step_by(SIDE) {
        for left in (0..WIDTH).step_by(SIDE) {
            let levels = from_fn(|y| from_fn(|x| level(field[(top + y) * WIDTH + left + x])));
            write_frame(&mut writer, &levels)?;
        }
    }
    Ok(writer.finish())
}

/// The errors of predicting each level from its three neighbours, folded by zigzag. A neighbour
/// outside the patch counts as the patch's first level.
fn errors(levels: &[[i64; SIDE]; SIDE]) -> [[u64; SIDE]; SIDE] {
    let at = |y: usize, x: usize| if y.min(x) == 0 { levels[0][0] } else { levels[y - 1][x - 1] };
    from_fn(|y| {
        from_fn(|x| {
            let error = at(y + 1, x + 1) - at(y + 1, x) - at(y, x + 1) + at(y, x);
            (error << 1 ^ error >> 63) as u64
        })
    })
}

fn write_frame(writer: &mut BitWriter, levels: &[[i64; SIDE]; SIDE]) -> Result<()> {
    let rows = errors(levels);
    let orders = rows.map(|row| ((row.iter().sum::<u64>() / SIDE as u64) | 1).ilog2());
    let lengths: [u64; SIDE] = from_fn(|y| {
        rows[y].iter().map(|error| (error >> orders[y]) + 1 + u64::from(orders[y])).sum()
    });
    let shortest = lengths.into_iter().min().unwrap_or(0);
    let excesses = lengths.map(|length| length - shortest);
    let width = 64 - excesses.into_iter().max().unwrap_or(0).leading_zeros();
    let header_bits = 16 + 24 + 5 * SIDE as u64;
    let table_bits = 24 + 8 + SIDE as u64 * u64::from(width);

    writer.put((header_bits + table_bits + lengths.iter().sum::<u64>()).div_ceil(8), 16)?;
    writer.put_signed(levels[0][0], 24)?;
    orders.iter().try_for_each(|&order| writer.put(order.into(), 5))?;
    writer.put(shortest, 24)?;
    writer.put(width.into(), 8)?;
    excesses.iter().try_for_each(|&excess| writer.put(excess, width))?;
    for (row, order) in rows.iter().zip(orders) {
        row.iter().try_for_each(|&error| writer.put_rice(error, order))?;
    }
    writer.pad(Padding::BYTE);
    Ok(())
}
