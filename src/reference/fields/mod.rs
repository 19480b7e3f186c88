//! Converting elements to fields and back, straight from each field's definition. The integers here
//! are wide enough that nothing wraps.

mod float;

use std::ops::Range;

use crate::layout::element::Class;
use crate::layout::fields::field::Field;
use crate::layout::fields::number::Number;
use crate::layout::options::Options;
use crate::{ElementType, Overflow, Rounding};
use float::Float;

/// The numbers that `width` bits can hold. A width of 0 holds only zero.
pub(super) fn range(width: u32, signed: bool) -> Range<i128> {
    let count = 1i128 << width;
    let lowest = if signed { -(count / 2) } else { 0 };
    lowest..lowest + count
}

/// The number that a field of `width` bits stands for.
pub(super) fn to_number(bits: u64, width: u32, signed: bool) -> i128 {
    let number = i128::from(bits);
    if range(width, signed).contains(&number) { number } else { number - (1 << width) }
}

/// The low `width` bits of `number`.
pub(super) fn low_bits(number: i128, width: u32) -> u64 {
    number.rem_euclid(1 << width) as u64
}

/// The field for an element's bit pattern, if the value fits.
pub(super) fn encode(
    field: Field,
    element: ElementType,
    Options { rounding, overflow, .. }: Options,
    pattern: u64,
) -> Option<u64> {
    let float = element.float_format().map(|format| Float::from_code(format, pattern));
    match (field, float) {
        (Field::Number(number), Some(float)) => quantize(number, rounding, overflow, float.value()),
        (Field::Number(number), None) => {
            let value = to_number(pattern, element.bits(), element.class() == Class::Signed);
            fit(number, overflow, value)
        }
        (Field::Float(format), float) => float?.to_code(format, overflow == Overflow::Saturate),
        (Field::Bits { width, low_bit }, _) => {
            let low_bit = low_bit.unwrap_or(element.bits() - width);
            Some(low_bits(i128::from(pattern) >> low_bit, width))
        }
    }
}

fn quantize(number: Number, rounding: Rounding, overflow: Overflow, value: f64) -> Option<u64> {
    if value.is_nan() {
        return number.nan_code().map(|code| low_bits(code, number.width));
    }
    let (origin, step) = number.origin_and_step();
    let steps = (value - origin) / step;
    let whole = match rounding {
        Rounding::Even => steps.round_ties_even(),
        Rounding::HalfUp => (steps + 0.5).floor(),
        Rounding::Floor => steps.floor(),
        Rounding::TowardZero => steps.trunc(),
    };
    if whole.is_infinite() && overflow == Overflow::Wrap {
        return None;
    }
    // The clamp lets the float convert to `i128`, and changes no result. A float past this limit is
    // outside every field and its low 64 bits are zeros, as is true of the limit itself.
    let limit = (1i128 << 120) as f64;
    fit(number, overflow, whole.clamp(-limit, limit) as i128)
}

/// Applies the overflow option to `code`, and returns the field's bits if it then fits.
fn fit(number: Number, overflow: Overflow, code: i128) -> Option<u64> {
    let codes = number.codes();
    let code = match overflow {
        Overflow::Error => code,
        Overflow::Saturate => code.clamp(*codes.start(), *codes.end()),
        Overflow::Wrap => to_number(low_bits(code, number.width), number.width, number.signed),
    };
    codes.contains(&code).then(|| low_bits(code, number.width))
}

/// The element's bit pattern for a field, if the element can hold the value.
pub(super) fn decode(field: Field, element: ElementType, code: u64) -> Option<u64> {
    match (field, element.float_format()) {
        (Field::Number(number), Some(format)) => {
            let code = to_number(code, number.width, number.signed);
            if number.nan_code() == Some(code) {
                return Float::NAN.to_code(format, false);
            }
            let (origin, step) = number.origin_and_step();
            Float::finite(origin + code as f64 * step)?.to_code(format, false)
        }
        (Field::Number(number), None) => {
            let value = to_number(code, number.width, number.signed);
            let fits = range(element.bits(), element.class() == Class::Signed).contains(&value);
            fits.then(|| low_bits(value, element.bits()))
        }
        (Field::Float(narrow), wide) => Float::from_code(narrow, code).to_code(wide?, false),
        (Field::Bits { width, low_bit }, _) => {
            let low_bit = low_bit.unwrap_or(element.bits() - width);
            Some((u128::from(code) << low_bit) as u64)
        }
    }
}
