//! Reading arrays from files: `.npy`, text and raw binary.
//!
//! A fuzz target compiles this folder too, so it may use no other module of the utility except
//! `failure`.

mod binary;
mod format;
mod fortran;
pub mod npy_header;
mod row;
mod text;
pub mod value;

use std::io::{Read, Seek};

use binary::Binary;
pub use format::FileFormat;
pub use row::Row;
use text::Text;
pub use warpbits::array::streaming::Buffer;

use super::failure::{Failure, Result, quoted};

/// What the command line says about an array.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub format: FileFormat,
    /// Whether the format came from `--format`, which settles what an ambiguous comma means.
    pub is_format_given: bool,
    /// The element types. Raw binary needs them, and for text they are optional. A `.npy` file
    /// names its own.
    pub dtype: Option<&'a Row>,
    /// The number of fields in an item. If it is more than one, the array's last axis, or the
    /// columns of a text file, are the fields of a record.
    pub field_count: usize,
}

/// What is known of an array before its items are read.
pub struct Description {
    pub row: Row,
    /// The shape of the items, which leaves out the axis of a record's fields. It is unknown for
    /// raw binary from a pipe.
    pub shape: Option<Vec<u64>>,
    pub is_boolean: bool,
    /// A note for the user about any part of the file that was skipped.
    pub remark: Option<String>,
}

impl Description {
    pub fn item_count(&self) -> Option<u64> {
        Some(product(self.shape.as_ref()?))
    }
}

/// Reads an array's items one piece at a time, in C order and in the host's byte order.
pub struct ArrayReader<R> {
    pub description: Description,
    body: Body<R>,
}

enum Body<R> {
    Binary(Binary<R>),
    Text(Text<R>),
}

impl<R: Read + Seek> ArrayReader<R> {
    /// Reads as much of `input` as it takes to describe the array. Give `byte_len` only if the
    /// input can seek. Text must be able to, since it is read twice.
    pub fn open(input: R, byte_len: Option<u64>, request: Request<'_>) -> Result<Self> {
        let dtype = request.dtype.map(|row| row.for_fields(request.field_count)).transpose()?;
        let request = Request { dtype: dtype.as_ref(), ..request };
        let binary = |(body, description)| Self { description, body: Body::Binary(body) };
        match request.format {
            FileFormat::Npy => Binary::npy(input, byte_len, request).map(binary),
            FileFormat::Raw => Binary::raw(input, byte_len, request).map(binary),
            FileFormat::Csv | FileFormat::Tsv | FileFormat::Txt => {
                let (text, description) = Text::open(input, request)?;
                Ok(Self { description, body: Body::Text(text) })
            }
        }
    }

    /// Replaces `rows` with the next items, and returns their number. That is less than `max_count`
    /// only at the end of the array.
    pub fn read(&mut self, rows: &mut Buffer, max_count: usize) -> Result<usize> {
        let row = &self.description.row;
        rows.resize(max_count * row.byte_len());
        let byte_len = match &mut self.body {
            Body::Binary(binary) => binary.read(row, rows)?,
            Body::Text(text) => text.read(row, rows)?,
        };
        rows.resize(byte_len);
        Ok(byte_len / row.byte_len())
    }

    /// Goes back to the first item. The input must be able to seek.
    pub fn rewind(&mut self) -> Result<()> {
        match &mut self.body {
            Body::Binary(binary) => binary.rewind(),
            Body::Text(text) => text.rewind(),
        }
    }
}

/// Returns the number of items in `shape`. The product saturates, but is still zero if any extent
/// is.
pub fn product(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |product, &extent| product.saturating_mul(extent))
}

/// Formats a shape as NumPy prints it.
pub fn shape_text(shape: &[u64]) -> String {
    let extents: Vec<_> = shape.iter().map(u64::to_string).collect();
    format!("({}{})", extents.join(", "), if shape.len() == 1 { "," } else { "" })
}
