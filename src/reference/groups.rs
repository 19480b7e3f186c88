//! The reference for the groups format, one group and one value at a time.

use super::bits::{load, store};
use super::fields::{self, low_bits, to_number};
use crate::layout::fields::field::Field;
use crate::layout::fields::float_format::FloatFormat;
use crate::layout::groups::scale::ScaleType;
use crate::layout::groups::{GroupField, Groups};
use crate::layout::options::Options;
use crate::{ElementType, Error, Input, Order, Output, Overflow, Result};

/// Writes the elements whose bit patterns are given, and returns the bit at which they end.
pub(super) fn write(
    groups: Groups,
    element: ElementType,
    order: Order,
    patterns: &[u64],
    output: Output<'_>,
) -> Result<u64> {
    let (codes, scales, end_bit) = groups.grouping().parts_to_write(output, patterns.len())?;
    codes.fill(0);
    let values: Vec<f32> = patterns.iter().map(|&one| value_of(format_of(element), one)).collect();
    let (width, scale_bits) = (groups.field.width(), groups.scale.format().width());
    let mut scale_offsets = (0..).step_by(scale_bits as usize);
    for (first, group) in (0u64..).step_by(groups.len).zip(values.chunks(groups.len)) {
        let Scaling { stored, minimum, factor } = scaling(groups, group);
        for (pattern, bit_offset) in stored.into_iter().zip(&mut scale_offsets) {
            store(scales, Order::Lsb, bit_offset, scale_bits, pattern);
        }
        for (index, &value) in (first..).zip(group) {
            let code = if value.abs() <= groups.limit() {
                code_of(
                    groups.field,
                    if groups.has_minimum() { value - minimum } else { value } * factor,
                )
            } else {
                special_code(groups.field, value)
            };
            let code = code.ok_or(Error::ValueDoesNotFit { index })?;
            store(codes, order, index * u64::from(width), width, code);
        }
    }
    Ok(end_bit)
}

/// Reads `count` values, and returns the bit at which they end. `keep(item, code, pattern)` is given
/// each value's code and the bit pattern of its element.
pub(super) fn read(
    groups: Groups,
    element: ElementType,
    order: Order,
    (input, count): (Input<'_>, usize),
    keep: &mut dyn FnMut(usize, u64, u64),
) -> Result<u64> {
    let (codes, scales, end_bit) = groups.grouping().parts_of(input, count)?;
    let (width, format) = (groups.field.width(), groups.scale.format());
    let stored = |entry: usize| {
        let bit_offset = entry as u64 * u64::from(format.width());
        value_of(format, load(scales, Order::Lsb, bit_offset, format.width()))
    };
    for item in 0..count {
        let (group, code) =
            (item / groups.len, load(codes, order, item as u64 * u64::from(width), width));
        let number = match groups.field {
            GroupField::Signed(_) => to_number(code, width, true) as f32,
            GroupField::Unsigned(_) => code as f32,
            GroupField::Float(format) => value_of(format, code),
        };
        let value = if groups.has_minimum() {
            number * stored(2 * group) + stored(2 * group + 1)
        } else if number.is_infinite() && stored(group) == 0.0 {
            number
        } else {
            number * (groups.tensor_scale.unwrap_or(1.0) * stored(group))
        };
        let format = format_of(element);
        let largest = f64::from(value_of(format, format.largest()));
        let fits = f64::from(value.abs()) <= 1.125 * largest || !number.is_finite();
        if !fits && !value.is_nan() {
            return Err(Error::ValueDoesNotFit { index: item as u64 });
        }
        keep(item, code, nearest(format, value).unwrap_or_default());
    }
    Ok(end_bit)
}

/// How one group is scaled.
struct Scaling {
    /// The bit patterns of its scale and of any minimum.
    stored: Vec<u64>,
    minimum: f32,
    /// The reciprocal of the scale, or zero if the scale is.
    factor: f32,
}

fn scaling(groups: Groups, group: &[f32]) -> Scaling {
    let (format, top) = (groups.scale.format(), groups.field.top());
    let numbers = || group.iter().copied().filter(|value| value.abs() <= groups.limit());
    let largest = numbers().map(f32::abs).fold(0.0, f32::max);
    match groups.scale {
        ScaleType::PowerOfTwo => {
            let exponent = |value: f32| (f64::from(value).to_bits() >> 52) as i64 - 1023;
            let code = (exponent(largest) - exponent(top) + 127).max(0) as u64;
            Scaling { stored: vec![code], minimum: 0.0, factor: 1.0 / value_of(format, code) }
        }
        ScaleType::E4m3 => {
            let tensor_scale = groups.tensor_scale.unwrap_or(1.0);
            let wanted = (largest / top / tensor_scale).clamp(1.0 / 64.0, 448.0);
            let code = nearest(format, wanted).unwrap_or_default();
            let factor = 1.0 / tensor_scale / value_of(format, code);
            Scaling { stored: vec![code], minimum: 0.0, factor }
        }
        ScaleType::F32 | ScaleType::F16 | ScaleType::Bf16 => {
            let lowest = numbers().min_by(f32::total_cmp).filter(|_| groups.has_minimum());
            let stored_minimum = lowest.map(|lowest| rounded(format, lowest, lowest < 0.0));
            let minimum = stored_minimum.map_or(0.0, |pattern| value_of(format, pattern));
            let highest = numbers().max_by(f32::total_cmp).unwrap_or_default();
            let span = if groups.has_minimum() { highest - minimum } else { largest };
            let wanted = if span == 0.0 { 0.0 } else { (span / top).max(f32::MIN_POSITIVE) };
            let scale = rounded(format, wanted, true);
            let factor = if span == 0.0 { 0.0 } else { 1.0 / value_of(format, scale) };
            Scaling { stored: [scale].into_iter().chain(stored_minimum).collect(), minimum, factor }
        }
    }
}

fn code_of(field: GroupField, scaled: f32) -> Option<u64> {
    let number = scaled.clamp(-field.top(), field.top());
    match field {
        GroupField::Float(format) => nearest(format, number),
        _ => Some(low_bits(number.round_ties_even() as i128, field.width())),
    }
}

/// The code of a value that takes no part in its group's scale, if the field has one for it.
fn special_code(field: GroupField, value: f32) -> Option<u64> {
    let GroupField::Float(format) = field else { return None };
    nearest(format, value).filter(|&code| !value_of(format, code).is_finite())
}

fn format_of(element: ElementType) -> FloatFormat {
    element.float_format().unwrap_or(FloatFormat::F32)
}

fn value_of(format: FloatFormat, code: u64) -> f32 {
    let pattern = fields::decode(Field::Float(format), ElementType::F32, code);
    f32::from_bits(pattern.unwrap_or_default() as u32)
}

/// The nearest code, with saturation. Every NaN is taken as the positive quiet one.
fn nearest(format: FloatFormat, value: f32) -> Option<u64> {
    let pattern = if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() };
    let options = Options { overflow: Overflow::Saturate, ..Options::default() };
    fields::encode(Field::Float(format), ElementType::F32, options, pattern.into())
}

/// The code of `value`, rounded away from zero or toward it.
fn rounded(format: FloatFormat, value: f32, is_outward: bool) -> u64 {
    let code = nearest(format, value).unwrap_or_default();
    let (found, wanted) = (value_of(format, code).abs(), value.abs());
    code + u64::from(is_outward && found < wanted) - u64::from(!is_outward && found > wanted)
}
