//! Packing groups. Each tile is widened to `f32`, scaled group by group, rounded to codes and
//! written.

use super::scaling::Scaler;
use super::{Coder, PART_LEN, TILE_GROUPS, TILE_LEN, Tile, magnitude};
use crate::cpu::shared::FitResult;
use crate::cpu::shared::bits::narrow;
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::simd::lanes;
use crate::cpu::shared::simd::prefetch::prefetch_after;
use crate::layout::bits::low_mask;
use crate::layout::fields::float_format::FloatFormat;
use crate::layout::fields::narrowing::Narrowing;
use crate::layout::groups::GroupField;
use crate::stream::NewStream;
use crate::{Output, Result, Stream};

pub(crate) fn pack(
    coder: Coder,
    array: &[u8],
    target: NewStream<'_>,
) -> Result<(Stream, Vec<u64>)> {
    let count = array.len() / coder.stride.row_bytes;
    let bit_len = coder.groups.grouping().bit_len(count as u64);
    let room_bits = target.before.bit_len().saturating_add(bit_len);
    target.write(count, room_bits, &|output| pack_into(coder, array, output))
}

pub(crate) fn pack_into(coder: Coder, mut array: &[u8], output: Output<'_>) -> Result<u64> {
    let count = array.len() / coder.stride.row_bytes;
    let (mut codes, mut scales, end_bit) = coder.groups.grouping().parts_to_write(output, count)?;
    let split = |[value_len, code_len, scale_len]: [usize; 3]| {
        (
            array.split_off(..value_len).unwrap_or_default(),
            codes.split_off_mut(..code_len).unwrap_or_default(),
            scales.split_off_mut(..scale_len).unwrap_or_default(),
        )
    };
    coder.run(count, split, |(values, codes, scales)| pack_task(&coder, values, codes, scales))?;
    Ok(end_bit)
}

fn pack_task(coder: &Coder, values: &[u8], codes: &mut [u8], scales: &mut [u8]) -> FitResult {
    let Coder { groups, element, stride, order, isa } = *coder;
    let [value_len, _, scale_len] = coder.byte_lens(&(0..TILE_LEN));
    let (mut sink, masks) = (Sink::new(codes, order, 0), narrow::plain(groups.field.width()));
    let [mut loaded, mut widened, mut scaled, mut rounded] = [(); 4].map(|()| Tile::new());
    let tiles = values.chunks(value_len).zip(scales.chunks_mut(scale_len));
    for (first, (rows, scales)) in (0..).step_by(TILE_LEN).zip(tiles) {
        prefetch_after(rows);
        let mut floats: &[u32] = stride.load(isa, rows, &mut loaded.0);
        let len = floats.len();
        if element != FloatFormat::F32 {
            coder.widen(element, floats, &mut widened.0[..len]);
            floats = &widened.0[..len];
        }
        let rounded = &mut rounded.0[..len];
        if len.is_multiple_of(groups.len) && scale(coder, floats, &mut scaled.0, scales) {
            round(coder, &scaled.0[..len], rounded);
        } else {
            encode_carefully(coder, floats, rounded, scales).map_err(|index| first + index)?;
        }
        narrow::put(isa, &mut sink, rounded, &masks);
    }
    let (byte_offset, last_byte) = (sink.byte_offset, sink.unfinished_byte());
    codes.iter_mut().skip(byte_offset).for_each(|byte| *byte = last_byte);
    Ok(())
}

/// Encodes a tile that ends in a short group, or has a value past the layout's limit.
#[cold]
fn encode_carefully(
    coder: &Coder,
    floats: &[u32],
    codes: &mut [u32],
    scales: &mut [u8],
) -> FitResult {
    let (groups, len) = (coder.groups, floats.len());
    let is_special = |float: u32| magnitude(float) > groups.limit().to_bits();
    // Copies of the last value fill the group without changing its extremes. So does a zero in the
    // place of a special value, because no field that has a minimum can hold one.
    let (mut numbers, mut scaled) = (Tile::new(), Tile::new());
    let numbers = &mut numbers.0[..len.next_multiple_of(groups.len)];
    for (index, number) in numbers.iter_mut().enumerate() {
        *number = Some(floats[index.min(len - 1)]).filter(|&float| !is_special(float)).unwrap_or(0);
    }
    scale(coder, numbers, &mut scaled.0, scales);
    round(coder, &scaled.0[..len], codes);
    for (index, &float) in floats.iter().enumerate().filter(|(_, float)| is_special(**float)) {
        let value = f32::from_bits(float);
        let (GroupField::Float(narrow), false) = (groups.field, value.is_finite()) else {
            return Err(index);
        };
        let narrowing = Narrowing { wide: FloatFormat::F32, narrow, saturates: false };
        let pattern = if value.is_nan() { 0x7fc0_0000 } else { float };
        codes[index] = narrowing.encode(pattern.into()).ok_or(index)? as u32;
    }
    Ok(())
}

/// Chooses and stores the scale of each group in `floats`, and puts each value into `scaled` in units
/// of it. Returns false if a value is past the layout's limit.
fn scale(coder: &Coder, floats: &[u32], scaled: &mut [u32], scales: &mut [u8]) -> bool {
    let (groups, scaler) = (coder.groups, Scaler::new(coder.groups));
    let (limit, top) = (groups.limit().to_bits(), groups.field.top());
    // Each step is a loop over all the groups, so that their long chains of operations overlap.
    let mut pairs = [[0; 2]; TILE_GROUPS];
    let pairs = &mut pairs[..floats.len() / groups.len];
    coder.isa.run(
        #[inline(always)]
        || {
            for (group, pair) in floats.chunks_exact(groups.len).zip(&mut *pairs) {
                *pair = if groups.has_minimum() { extremes(group) } else { [0, largest(group)] };
            }
        },
    );
    if pairs.as_flattened().iter().any(|&extreme| magnitude(extreme) > limit) {
        return false;
    }
    let scales = scales.chunks_exact_mut(groups.grouping().group_bytes());
    for (pair, bytes) in pairs.iter_mut().zip(scales) {
        let (minimum, factor) =
            scaler.choose(f32::from_bits(pair[0]), f32::from_bits(pair[1]), bytes);
        *pair = [minimum.to_bits(), factor.to_bits()];
    }
    coder.map_by_group(floats, scaled, pairs, |float, [minimum, factor]| {
        let number = (float - minimum) * factor;
        let number = if number < top { number } else { top };
        if number > -top { number } else { -top }
    });
    true
}

/// Combines a group's values, first lane by lane so that the loop vectorises.
#[inline(always)]
fn reduce(group: &[u32], key: impl Fn(u32) -> i32, combine: impl Fn(i32, i32) -> i32) -> i32 {
    let mut lanes = [key(group[0]); PART_LEN / 2];
    for part in group.as_chunks::<{ PART_LEN / 2 }>().0 {
        for (lane, &float) in lanes.iter_mut().zip(part) {
            *lane = combine(*lane, key(float));
        }
    }
    lanes.into_iter().reduce(combine).unwrap_or_default()
}

#[inline(always)]
fn largest(group: &[u32]) -> u32 {
    reduce(group, |float| magnitude(float).cast_signed(), i32::max).cast_unsigned()
}

/// The lowest and the highest float, in the order of `f32::total_cmp`.
#[inline(always)]
fn extremes(group: &[u32]) -> [u32; 2] {
    // Flipping a negative float's magnitude gives an integer with the same order, and back.
    let flip = |float: i32| float ^ (float >> 31 & i32::MAX);
    let rank = |float: u32| flip(float.cast_signed());
    let (lowest, highest) = (reduce(group, rank, i32::min), reduce(group, rank, i32::max));
    [flip(lowest).cast_unsigned(), flip(highest).cast_unsigned()]
}

/// Rounds numbers that lie within the field's range to its codes.
fn round(coder: &Coder, numbers: &[u32], codes: &mut [u32]) {
    if let GroupField::Float(format) = coder.groups.field {
        return coder.narrow(format, numbers, codes);
    }
    // Doubles near this one are spaced by 1, so adding it leaves the rounded number in the low bits.
    const PIVOT: f64 = (3u64 << 51) as f64;
    let mask = low_mask(coder.groups.field.width()) as u32;
    lanes::map(coder.isa, numbers, codes, move |number| {
        ((f64::from(f32::from_bits(number)) + PIVOT).to_bits() as u32 & mask, 0u32)
    });
}
