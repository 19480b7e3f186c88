//! Arrays in files.

mod integers;
mod npy;
mod npy_header;
mod raw;

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

pub use integers::read_integers;
use warpbits::{Element, ElementType};

use crate::element::byte_len;
use crate::failure::{Failure, Result};
use crate::input::Source;
use crate::row::Row;

/// Elements in C order and in the host's byte order.
pub struct Array {
    element: ElementType,
    bytes: Vec<u8>,
    /// Raw binary has no shape.
    shape: Option<Vec<usize>>,
}

impl Array {
    /// Raw binary needs a `dtype`. A file that names its own must agree with it.
    fn read(source: &Source, dtype: Option<ElementType>) -> Result<Self> {
        let array = Self::read_or_assume(source, dtype)?;
        match dtype {
            Some(dtype) if dtype != array.element => Err(Failure::usage(format!(
                "{source} holds {} elements, but --dtype is {dtype}",
                array.element
            ))),
            _ => Ok(array),
        }
    }

    /// An array whose items have `field_count` fields, and the type of each. Rows of several types
    /// are raw binary, and are held as bytes.
    pub fn read_rows(
        source: &Source,
        dtype: Option<&Row>,
        field_count: usize,
    ) -> Result<(Self, Row)> {
        let row = dtype.map(|row| row.for_fields(field_count)).transpose()?;
        let array = match row.as_ref().map(Row::uniform) {
            Some(None) => Self::read_or_assume(source, Some(ElementType::U8))?,
            uniform => Self::read(source, uniform.flatten())?,
        };
        let row = row.map_or_else(|| Row::of(array.element).for_fields(field_count), Ok)?;
        let failure = match &array.shape {
            Some(_) if row.uniform().is_none() => {
                Failure::usage("a .npy file has one element type")
            }
            Some(shape) if field_count > 1 && shape.last() != Some(&field_count) => Failure::data(
                format!("the last axis of {shape:?} must hold the layout's {field_count} fields"),
            ),
            _ if array.bytes.len() % row.byte_len() != 0 => {
                Failure::data(format!("{} bytes are not whole rows of {row}", array.bytes.len()))
            }
            _ => return Ok((array, row)),
        };
        Err(failure.in_file(source))
    }

    /// `raw_element` applies only if the file does not name its own.
    fn read_or_assume(source: &Source, raw_element: Option<ElementType>) -> Result<Self> {
        let named = source.path().map(FileFormat::of).transpose()?;
        let bytes = source.read()?;
        let array = match named.unwrap_or_else(|| FileFormat::recognise(&bytes)) {
            FileFormat::Npy => npy::read(bytes),
            FileFormat::Raw => raw_element
                .ok_or_else(|| Failure::usage("raw binary needs --dtype"))
                .and_then(|element| raw::read(bytes, element)),
        };
        array.map_err(|failure| failure.in_file(source))
    }

    fn new(element: ElementType, mut bytes: Vec<u8>, big_endian: bool) -> Self {
        if big_endian != cfg!(target_endian = "big") {
            bytes.chunks_exact_mut(byte_len(element)).for_each(<[u8]>::reverse);
        }
        Self { element, bytes, shape: None }
    }

    pub fn byte_len(&self) -> usize {
        self.bytes.len()
    }

    /// The elements, copied only if the bytes are not aligned for `T`.
    pub fn values<T: Element>(&self) -> Cow<'_, [T]> {
        bytemuck::try_cast_slice(&self.bytes)
            .map_or_else(|_| bytemuck::pod_collect_to_vec(&self.bytes).into(), Cow::Borrowed)
    }
}

#[derive(Clone, Copy)]
pub enum FileFormat {
    Npy,
    Raw,
}

impl FileFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Ok(Self::Npy),
            // Taking these for binary would succeed, with nonsense.
            Some("csv" | "tsv" | "txt") => {
                let failure = Failure::usage("an array is .npy or raw binary, not text");
                Err(failure.in_file(path.display()))
            }
            _ => Ok(Self::Raw),
        }
    }

    /// The format of an input that has no name.
    fn recognise(bytes: &[u8]) -> Self {
        if bytes.starts_with(npy_header::MAGIC) { Self::Npy } else { Self::Raw }
    }

    /// `values` holds whole rows. For `.npy` their fields must all have one type.
    pub fn write<T: Element>(
        self,
        values: &[T],
        row: &Row,
        writer: &mut dyn Write,
    ) -> io::Result<()> {
        match self {
            Self::Npy => npy::write(values, row, writer),
            Self::Raw => raw::write(values, writer),
        }
    }
}
