//! Fields by their definitions, in integers wide enough that nothing wraps.

use std::ops::Range;

use crate::ElementType;
use crate::layout::element::Class;
use crate::layout::field::Field;

/// The numbers that `width` bits can hold. No bits hold only zero.
fn range(width: u32, signed: bool) -> Range<i128> {
    let count = 1i128 << width;
    let lowest = if signed { -(count / 2) } else { 0 };
    lowest..lowest + count
}

/// The number that `width` bits spell.
fn to_number(bits: u64, width: u32, signed: bool) -> i128 {
    let number = i128::from(bits);
    if range(width, signed).contains(&number) { number } else { number - (1 << width) }
}

/// The `width` bits that spell `number`, if any do.
fn to_bits(number: i128, width: u32, signed: bool) -> Option<u64> {
    range(width, signed).contains(&number).then(|| number.rem_euclid(1 << width) as u64)
}

/// The field for an element's bit pattern, if the value fits.
pub(super) fn encode(field: Field, element: ElementType, pattern: u64) -> Option<u64> {
    let number = to_number(pattern, element.bits(), element.class() == Class::Signed);
    match field {
        Field::Unsigned { width } => to_bits(number, width, false),
        Field::Signed { width } => to_bits(number, width, true),
        Field::Bits { width, low_bit } => {
            let low_bit = low_bit.unwrap_or(element.bits() - width);
            Some(((u128::from(pattern) >> low_bit) % (1 << width)) as u64)
        }
    }
}

/// The element's bit pattern for a field, if the element can hold the value.
pub(super) fn decode(field: Field, element: ElementType, code: u64) -> Option<u64> {
    let number = match field {
        Field::Unsigned { width } => to_number(code, width, false),
        Field::Signed { width } => to_number(code, width, true),
        Field::Bits { width, low_bit } => {
            let low_bit = low_bit.unwrap_or(element.bits() - width);
            return Some((u128::from(code) << low_bit) as u64);
        }
    };
    to_bits(number, element.bits(), element.class() == Class::Signed)
}
