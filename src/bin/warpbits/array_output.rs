//! Writing an array one piece at a time, as `.npy`, text or raw binary.

use std::env;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use crate::array::{Buffer, FileFormat, Row, npy_header, product};
use crate::failure::{Failure, Result};
use crate::output::{Destination, Output};

/// Returns the format that was given, or else the one that the name's extension shows. The default
/// is raw binary.
pub fn output_format(name: &Path, given: Option<FileFormat>) -> FileFormat {
    given.or(FileFormat::of(name)).unwrap_or(FileFormat::Raw)
}

/// Turns rows into the bytes of an array file. It is separate from [`ArrayOutput`] so that several
/// threads can use it at once.
pub struct ArrayFormatter {
    format: FileFormat,
    row: Row,
    /// NumPy's text for the element types, if the format is `.npy`.
    descr: Option<String>,
    /// The shape that the items are expected to have. If their count turns out to be different,
    /// they are written as a flat array.
    shape: Option<Vec<u64>>,
}

impl ArrayFormatter {
    pub fn new(
        format: FileFormat,
        row: &Row,
        is_boolean: bool,
        shape: Option<Vec<u64>>,
    ) -> Result<Self> {
        let descr = npy_header::descr(row, is_boolean).filter(|_| format == FileFormat::Npy);
        if format == FileFormat::Npy && descr.is_none() {
            return Err(Failure::usage("a .npy file has no bf16: write text or raw binary"));
        }
        Ok(Self { format, row: row.clone(), descr, shape })
    }

    /// Converts `rows` in place to the bytes that the file should hold. `before` is the number of
    /// items that precede them. In text, each line has the values along the last axis.
    pub fn render(&self, before: u64, rows: &mut Buffer) {
        let Some(separator) = self.format.separator() else {
            return self.row.convert_byte_order(rows, false);
        };
        let field_count = self.row.elements().len() as u64;
        let columns = match self.shape.as_deref() {
            Some([_, .., last]) if field_count == 1 => *last,
            _ => field_count,
        };
        let mut text = Vec::new();
        for (count, value) in (before * field_count + 1..).zip(self.row.values(rows)) {
            write!(text, "{value}").expect("a vector takes any bytes");
            text.push(if count.is_multiple_of(columns) { b'\n' } else { separator });
        }
        rows.resize(text.len());
        rows.copy_from_slice(&text);
    }

    /// Returns the shape of an output that has `item_count` items.
    pub fn item_shape(&self, item_count: u64) -> Vec<u64> {
        self.shape.clone().filter(|shape| product(shape) == item_count).unwrap_or(vec![item_count])
    }

    fn npy_header(&self, item_count: u64, min_len: usize) -> Option<Vec<u8>> {
        let shape = self.item_shape(item_count);
        // Fields of several types make a structured array, in which they are not an axis.
        let shape = if self.row.uniform().is_some() { self.row.full_shape(&shape) } else { shape };
        Some(npy_header::to_bytes(self.descr.as_ref()?, &shape, min_len))
    }
}

/// An array file that is being written.
pub struct ArrayOutput<'a> {
    output: Output,
    formatter: &'a ArrayFormatter,
    /// The `.npy` header that was written first. `finish` overwrites it if the shape has changed.
    header: Vec<u8>,
    /// A temporary file for the data of a `.npy` file that goes to a pipe. The header must come
    /// first, and cannot be written until the count is known.
    spool: Option<File>,
}

impl<'a> ArrayOutput<'a> {
    /// Opens the output. Set `is_shape_certain` if the items are sure to have the formatter's
    /// shape, so that a `.npy` header can go to a pipe at once.
    pub fn create(
        destination: Destination,
        formatter: &'a ArrayFormatter,
        is_shape_certain: bool,
    ) -> Result<Self> {
        if formatter.format.separator().is_none() {
            destination.check_binary("add --format csv, or name a file with -o")?;
        }
        let mut array =
            Self { output: destination.create()?, formatter, header: Vec::new(), spool: None };
        let expected = formatter.shape.as_deref().map_or(0, product);
        let Some(header) = formatter.npy_header(expected, 0) else { return Ok(array) };
        if (is_shape_certain && formatter.shape.is_some()) || array.output.staged_file().is_some() {
            array.output.put(&header)?;
            array.header = header;
        } else {
            array.spool = Some(tempfile::tempfile().map_err(spool_failure)?);
        }
        Ok(array)
    }

    /// Appends bytes that [`ArrayFormatter::render`] made.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.spool {
            Some(spool) => spool.write_all(bytes).map_err(spool_failure),
            None => self.output.put(bytes),
        }
    }

    /// Completes the array, and returns the output for the caller to commit.
    pub fn finish(mut self, item_count: u64) -> Result<Output> {
        let Some(header) = self.formatter.npy_header(item_count, self.header.len()) else {
            return Ok(self.output);
        };
        let finish = || match (self.spool, self.output.staged_file()) {
            (Some(mut spool), _) => {
                self.output.write_all(&header)?;
                spool.rewind()?;
                io::copy(&mut spool, &mut self.output).map(drop)
            }
            (None, Some(mut file)) if header != self.header => {
                file.rewind().and_then(|()| file.write_all(&header))
            }
            _ => Ok(()),
        };
        finish().map_err(|error| Failure::writing(&self.output.name, error))?;
        Ok(self.output)
    }
}

fn spool_failure(error: io::Error) -> Failure {
    Failure::writing(format_args!("a temporary file in {}", env::temp_dir().display()), error)
}
