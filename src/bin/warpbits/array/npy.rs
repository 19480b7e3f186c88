//! NumPy's `.npy` files.

use std::io::{self, Write};

use npyz::{DType, Endianness, TypeChar, TypeStr, WriteOptions, WriterBuilder};
use warpbits::{Element, ElementType};

use super::npy_header::Header;
use super::{Array, raw};
use crate::element::{byte_len, kind};
use crate::failure::{Failure, Result};
use crate::row::Row;

/// Like NumPy, this ignores whatever follows the array.
pub fn read(mut bytes: Vec<u8>) -> Result<Array> {
    let (header, data_start) = Header::parse(&bytes)?;
    let unsupported = || Failure::data(format!("`{}` elements are not supported", header.descr));
    let descr: TypeStr = header.descr.parse().map_err(|_| unsupported())?;
    let element = element_type(&descr).ok_or_else(unsupported)?;

    let present = bytes.len() - data_start;
    let data_len = data_len(&header.shape, element).filter(|&len| len <= present);
    let data_len = data_len.ok_or_else(|| {
        Failure::data(format!(
            "the header gives {element} elements in the shape {:?}, but only {present} bytes follow",
            header.shape
        ))
    })?;
    bytes.truncate(data_start + data_len);
    bytes.drain(..data_start);

    if header.fortran_order && !bytes.is_empty() {
        bytes = to_c_order(&bytes, &header.shape, byte_len(element));
    }
    if descr.type_char() == TypeChar::Bool {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    let array = Array::new(element, bytes, descr.endianness() == Endianness::Big);
    Ok(Array { shape: Some(header.shape), ..array })
}

/// Writes a little-endian array: flat, or with a last axis for a record's fields.
pub fn write<T: Element>(values: &[T], row: &Row, writer: &mut dyn Write) -> io::Result<()> {
    let (element, field_count) = (row.elements()[0], row.elements().len());
    let shape = [(size_of_val(values) / row.byte_len()) as u64, field_count as u64];
    let descr = format!("<{}{}", kind(element), byte_len(element))
        .parse()
        .map_err(|_| io::Error::other(format!(".npy has no {element} type")))?;
    WriteOptions::new_header_only()
        .dtype(DType::Plain(descr))
        .shape(&shape[..field_count.min(2)])
        .writer(&mut *writer)
        .write_header_only()?;
    raw::write(values, writer)
}

fn element_type(descr: &TypeStr) -> Option<ElementType> {
    if descr.type_char() == TypeChar::Bool {
        return Some(ElementType::U8);
    }
    ElementType::ALL.iter().copied().find(|&element| {
        kind(element) == descr.type_char().to_str() && descr.num_bytes() == Some(byte_len(element))
    })
}

fn data_len(shape: &[usize], element: ElementType) -> Option<usize> {
    if shape.contains(&0) {
        return Some(0);
    }
    shape.iter().try_fold(byte_len(element), |len, &extent| len.checked_mul(extent))
}

/// Reorders an array that is not empty, so that its last axis varies fastest, not its first.
fn to_c_order(bytes: &[u8], shape: &[usize], element_bytes: usize) -> Vec<u8> {
    struct Axis {
        extent: usize,
        byte_stride: usize,
        index: usize,
    }
    let mut axes = Vec::new();
    let mut byte_stride = element_bytes;
    for &extent in shape.iter().filter(|&&extent| extent > 1) {
        axes.push(Axis { extent, byte_stride, index: 0 });
        byte_stride *= extent;
    }

    let mut reordered = Vec::with_capacity(bytes.len());
    let mut byte_offset = 0;
    while reordered.len() < bytes.len() {
        reordered.extend_from_slice(&bytes[byte_offset..][..element_bytes]);
        for axis in axes.iter_mut().rev() {
            axis.index += 1;
            byte_offset += axis.byte_stride;
            if axis.index < axis.extent {
                break;
            }
            axis.index = 0;
            byte_offset -= axis.extent * axis.byte_stride;
        }
    }
    reordered
}
