//! Arrays of widths or lengths, in whichever integer type they were saved.

use warpbits::ElementType;

use super::Array;
use crate::element::{byte_len, kind};
use crate::failure::{Failure, Result};
use crate::input::Source;

/// Reads numbers that must each fit `N`. Raw binary holds `raw_element`, and `what` names one of
/// them in messages.
pub fn read_integers<N: TryFrom<i128>>(
    source: &Source,
    raw_element: ElementType,
    what: &str,
) -> Result<Vec<N>> {
    let Array { element, bytes, .. } = Array::read_or_assume(source, Some(raw_element))?;
    let refuse = |message: String| Failure::data(message).in_file(source);
    let signed = match kind(element).as_str() {
        "u" => false,
        "i" => true,
        _ => return Err(refuse(format!("{what}s are integers, not {element}"))),
    };
    let numbers = bytes.chunks_exact(byte_len(element)).map(|bytes| widen(bytes, signed));
    let narrow = |(index, number)| {
        N::try_from(number)
            .map_err(|_| refuse(format!("the {what} at index {index} is out of range: {number}")))
    };
    numbers.enumerate().map(narrow).collect()
}

/// The integer that `bytes` hold in the host's byte order.
fn widen(bytes: &[u8], signed: bool) -> i128 {
    let append = |number: i128, &byte: &u8| number << 8 | i128::from(byte);
    let number = if cfg!(target_endian = "big") {
        bytes.iter().fold(0, append)
    } else {
        bytes.iter().rfold(0, append)
    };
    let spare_bits = 128 - 8 * bytes.len();
    if signed { number << spare_bits >> spare_bits } else { number }
}
