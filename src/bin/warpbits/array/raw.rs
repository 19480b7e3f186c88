//! Raw little-endian binary.

use std::io::{self, Write};

use warpbits::{Element, ElementType};

use super::Array;
use crate::element::byte_len;
use crate::failure::{Failure, Result};

pub fn read(bytes: Vec<u8>, element: ElementType) -> Result<Array> {
    if !bytes.len().is_multiple_of(byte_len(element)) {
        let message = format!("{} bytes are not a whole number of {element} elements", bytes.len());
        return Err(Failure::data(message));
    }
    Ok(Array::new(element, bytes, false))
}

pub fn write<T: Element>(values: &[T], writer: &mut dyn Write) -> io::Result<()> {
    let bytes: &[u8] = bytemuck::cast_slice(values);
    if cfg!(target_endian = "little") {
        return writer.write_all(bytes);
    }
    let swapped = bytes.chunks_exact(size_of::<T>()).flat_map(|value| value.iter().rev());
    writer.write_all(&swapped.copied().collect::<Vec<_>>())
}
