//! Packing one chunk's values on the CPU.

use std::borrow::Cow;

use super::Header;
use super::section::MAX_BODY_BYTES;
use crate::{Element, Error, Result, Stream};

/// A chunk's stream and its count.
pub(super) type Packed = (Stream, usize);

pub(super) fn pack_bytes<T: Element>(header: &Header, bytes: &[u8], first: u64) -> Result<Packed> {
    pack_values::<T>(header, &bytemuck::pod_collect_to_vec(bytes), first)
}

/// Errors count from `first`, the index in the file of the chunk's first item.
pub(super) fn pack_values<T: Element>(header: &Header, values: &[T], first: u64) -> Result<Packed> {
    let mut values = Cow::Borrowed(values);
    if header.fill.is_some() {
        header.fill_to_nan(values.to_mut().as_mut_slice())?;
    }
    let pack = |byte_len: u64| {
        let mut bytes = vec![0; byte_len as usize];
        let bit_len = crate::pack_into(&values, header.layout(), &mut bytes)?;
        Stream::new(bytes, bit_len)
    };
    // A Rice code's worst case is vast, so a code gets more than its elements only if it must.
    let count = values.len() / header.elements().len();
    let max_bytes = header.layout().max_bits(T::TYPE, count).div_ceil(8);
    let stream = match pack(max_bytes.min(2 * size_of_val(&*values) as u64 + 8)) {
        Err(Error::OutputTooSmall { needed_bits, .. }) if needed_bits <= 8 * MAX_BODY_BYTES => {
            pack(needed_bits.div_ceil(8))
        }
        outcome => outcome,
    };
    let stream = stream.map_err(|error| match error {
        Error::ValueDoesNotFit { index } => Error::ValueDoesNotFit { index: first + index },
        Error::NoCodeword { index } => Error::NoCodeword { index: first + index },
        Error::CodeTooLong { index } => Error::CodeTooLong { index: first + index },
        Error::OutputTooSmall { .. } => Error::misuse(format!(
            "the chunk that starts at index {first} is over the limit of 64 MiB: raise the code's order"
        )),
        other => other,
    })?;
    Ok((stream, count))
}
