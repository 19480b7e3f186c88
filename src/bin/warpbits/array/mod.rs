//! Reading arrays from files: `.npy`, `.npz`, `.safetensors`, text and raw binary. The headers that
//! those formats are written with are made here too.
//!
//! A fuzz target compiles this folder too, so it may use no other module of the utility except
//! `failure`.

mod binary;
pub mod containers;
mod format;
mod fortran;
mod keys;
pub mod npy_header;
pub mod npz;
mod row;
pub mod safetensors;
mod shared;
mod stored;
mod text;
pub mod value;

use std::io::{Read, Seek};

use binary::Binary;
pub use format::FileFormat;
use npz::Member;
pub use row::Row;
pub use stored::Meaning;
use text::Text;
pub use text::{Column, TextOptions};
pub use warpbits::array::streaming::Buffer;

use super::failure::{Failure, Result, quoted, quoted_list};

/// What the command line says about an array.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub format: FileFormat,
    /// Whether the format came from `--format`, which settles what an ambiguous comma means.
    pub is_format_given: bool,
    /// The element types. Raw binary needs them, and for text they are optional. The other
    /// formats name their own, but `bf16` makes them take 16-bit patterns as that type.
    pub dtype: Option<&'a Row>,
    /// The number of fields in an item. If it is more than one, the array's last axis, or the
    /// columns of a text file, are the fields of a record.
    pub field_count: usize,
    /// The name of the array to read from an archive.
    pub key: Option<&'a str>,
    pub text: &'a TextOptions,
}

/// What is known of an array before its items are read.
pub struct Description {
    pub row: Row,
    /// The shape of the items, which leaves out the axis of a record's fields. It is unknown for
    /// raw binary from a pipe.
    pub shape: Option<Vec<u64>>,
    pub meaning: Meaning,
    /// Notes for the user about any parts of the file that were left out.
    pub remarks: Vec<String>,
}

impl Description {
    fn new(row: Row, shape: Option<Vec<u64>>) -> Self {
        Self { row, shape, meaning: Meaning::Numbers, remarks: Vec::new() }
    }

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
    Member(Box<Binary<Member<R>>>),
    Text(Box<Text<R>>),
}

impl<R: Read + Seek> ArrayReader<R> {
    /// Reads as much of `input` as it takes to describe the array. Give `byte_len` only if the
    /// input can seek, as [some formats](FileFormat::needs_seeking) require.
    pub fn open(mut input: R, byte_len: Option<u64>, request: Request<'_>) -> Result<Self> {
        let dtype = request.dtype.map(|row| row.for_fields(request.field_count)).transpose()?;
        let request = Request { dtype: dtype.as_ref(), ..request };
        let binary = |(body, description)| Self { description, body: Body::Binary(body) };
        match request.format {
            FileFormat::Npy => {
                let stored = npy_header::read(&mut input)?;
                Binary::stored(input, byte_len, stored, request).map(binary)
            }
            FileFormat::Npz => {
                let (body, description) = npz::open(input, request)?;
                Ok(Self { description, body: Body::Member(body.into()) })
            }
            FileFormat::Safetensors => safetensors::open(input, byte_len, request).map(binary),
            FileFormat::Raw => Binary::raw(input, byte_len, request).map(binary),
            FileFormat::Csv | FileFormat::Tsv | FileFormat::Txt => {
                let (text, description) = Text::open(input, request)?;
                Ok(Self { description, body: Body::Text(text.into()) })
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
            Body::Member(binary) => binary.read(row, rows)?,
            Body::Text(text) => text.read(row, rows)?,
        };
        rows.resize(byte_len);
        Ok(byte_len / row.byte_len())
    }

    /// Goes back to the first item. The input must be able to seek.
    pub fn rewind(&mut self) -> Result<()> {
        match &mut self.body {
            Body::Binary(binary) => binary.rewind(),
            Body::Member(binary) => binary.rewind(),
            Body::Text(text) => text.rewind(),
        }
    }

    /// Passes over `count` items, which the array must have. The input must be able to seek.
    pub fn skip(&mut self, count: u64) -> Result<()> {
        let row = &self.description.row;
        match &mut self.body {
            Body::Binary(binary) => binary.skip(count * row.byte_len() as u64),
            Body::Member(binary) => binary.skip(count * row.byte_len() as u64),
            Body::Text(text) => text.skip(count * row.elements().len() as u64),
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
