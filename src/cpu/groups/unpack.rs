//! Unpacking groups. Each tile's codes are read as `f32`, scaled group by group, and rounded to the
//! element type.

use super::scaling::Scaler;
use super::{Coder, TILE_GROUPS, TILE_LEN, Tile, magnitude};
use crate::cpu::shared::FitResult;
use crate::cpu::shared::bits::narrow;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::lanes;
use crate::cpu::shared::simd::prefetch::prefetch_after;
use crate::layout::fields::float_format::FloatFormat;
use crate::layout::fields::narrowing::to_f64;
use crate::layout::groups::GroupField;
use crate::{Input, Result};

pub(crate) fn unpack_into(coder: Coder, input: Input<'_>, mut array: &mut [u8]) -> Result<u64> {
    let count = array.len() / coder.stride.row_bytes;
    let (mut codes, mut scales, end_bit) = coder.groups.grouping().parts_of(input, count)?;
    let split = |[value_len, code_len, scale_len]: [usize; 3]| {
        (
            array.split_off_mut(..value_len).unwrap_or_default(),
            codes.split_off(..code_len).unwrap_or_default(),
            scales.split_off(..scale_len).unwrap_or_default(),
        )
    };
    coder
        .run(count, split, |(values, codes, scales)| unpack_task(&coder, values, codes, scales))?;
    Ok(end_bit)
}

fn unpack_task(coder: &Coder, values: &mut [u8], codes: &[u8], scales: &[u8]) -> FitResult {
    let Coder { groups, element, stride, order, isa } = *coder;
    let [value_len, _, scale_len] = coder.byte_lens(&(0..TILE_LEN));
    let (mut source, width) = (Source { bytes: codes, order, bit_offset: 0 }, groups.field.width());
    let (scaler, group_bytes) = (Scaler::new(groups), groups.grouping().group_bytes());
    let largest = to_f64(element, element.largest()) as f32;
    let [mut read, mut numbers, mut floats, mut narrowed] = [(); 4].map(|()| Tile::new());
    let tiles = values.chunks_mut(value_len).zip(scales.chunks(scale_len));
    for (first, (rows, scales)) in (0..).step_by(TILE_LEN).zip(tiles) {
        prefetch_after(rows);
        let len = rows.len() / stride.row_bytes;
        narrow::get(isa, &mut source, &mut read.0[..len], &narrow::plain(width));
        match groups.field {
            GroupField::Float(format) => coder.widen(format, &read.0[..len], &mut numbers.0[..len]),
            field => {
                let sign = i32::from(matches!(field, GroupField::Signed(_))) << (width - 1);
                lanes::map(isa, &read.0[..len], &mut numbers.0, move |code| {
                    ((((code.cast_signed() ^ sign) - sign) as f32).to_bits(), 0u32)
                });
            }
        }
        let mut pairs = [[0; 2]; TILE_GROUPS];
        for (pair, bytes) in pairs.iter_mut().zip(scales.chunks_exact(group_bytes)) {
            let (scale, minimum) = scaler.load(bytes);
            *pair = [scale.to_bits(), minimum.to_bits()];
        }
        coder.map_by_group(&numbers.0, &mut floats.0, &pairs, |number, [scale, minimum]| {
            number * scale + minimum
        });
        let reach = isa.run(
            #[inline(always)]
            || floats.0[..len].iter().fold(0, |all, &one| magnitude(one).max(all)),
        );
        if reach > largest.to_bits() {
            let scale = |index: usize| f32::from_bits(pairs[index / groups.len][0]);
            settle(&numbers.0, &mut floats.0[..len], &scale, largest)
                .map_err(|index| first + index)?;
        }
        stride.fill(isa, rows, &mut narrowed.0, |patterns: &mut [u32]| match element {
            FloatFormat::F32 => patterns.copy_from_slice(&floats.0[..len]),
            _ => coder.narrow(element, &floats.0[..len], patterns),
        });
    }
    Ok(())
}

/// Deals with the floats that are NaN or above the element's `largest` value. `scale(index)` is the
/// scale of a float's group.
#[cold]
fn settle(
    numbers: &[u32],
    floats: &mut [u32],
    scale: &dyn Fn(usize) -> f32,
    largest: f32,
) -> FitResult {
    for (index, (&number, float)) in numbers.iter().zip(floats).enumerate() {
        let value = f32::from_bits(*float);
        if f32::from_bits(number).is_infinite() && scale(index) == 0.0 {
            *float = number;
        } else if value.is_nan() {
            *float = 0x7fc0_0000;
        } else if f64::from(value.abs()) <= 1.125 * f64::from(largest) {
            *float = value.clamp(-largest, largest).to_bits();
        } else if f32::from_bits(number).is_finite() {
            return Err(index);
        }
    }
    Ok(())
}
