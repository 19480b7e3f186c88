//! Writing an array one piece at a time, as `.npy`, `.npz`, `.safetensors`, text or raw binary.

use std::env;
use std::io::{self, Seek, Write};
use std::path::Path;

use crate::array::{
    Buffer, FileFormat, Meaning, Row, containers, npy_header, npz, product, safetensors,
};
use crate::failure::{Failure, Result};
use crate::output::{Destination, Output};
use crate::terminal::note;

/// The name of the array in an archive, if none is given. It is the one that `numpy.savez` gives.
const DEFAULT_KEY: &str = "arr_0";

/// Takes the bytes that [`ArrayFormatter::render`] makes, in order.
pub type Sink<'a> = dyn FnMut(&[u8]) -> Result<()> + Send + 'a;

/// Returns the format that was given, or else the one that the name's extension shows. The default
/// is raw binary, with a warning if the name is that of some other kind of file.
pub fn output_format(name: &Path, given: Option<FileFormat>) -> FileFormat {
    given.or(FileFormat::of(name)).unwrap_or_else(|| {
        if let Some(what) = containers::named(name) {
            note(format_args!(
                "warning: {} is named as if it were {what}, but it will be raw binary; `warpbits \
                 decode --help` lists the formats",
                name.display()
            ));
        }
        FileFormat::Raw
    })
}

/// Describes an array file, and turns rows into its bytes. Several threads can use it at once.
pub struct ArrayFormatter<'a> {
    pub format: FileFormat,
    pub row: &'a Row,
    pub meaning: Meaning,
    /// The shape that the items are expected to have. If their count turns out to be different,
    /// they are written as a flat array.
    pub shape: Option<Vec<u64>>,
    /// The array's name in an archive.
    pub key: Option<&'a str>,
}

impl ArrayFormatter<'_> {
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

    /// Writes the file, and returns the output for the caller to commit. `write_items` gives the
    /// rendered rows to its sink, and returns the number of items. Set `is_shape_certain` if they
    /// are sure to have the formatter's shape, so that a header can go to a pipe at once.
    pub fn write(
        &self,
        destination: Destination,
        is_shape_certain: bool,
        write_items: impl FnOnce(&mut Sink<'_>) -> Result<u64>,
    ) -> Result<Output> {
        if !self.format.is_text() {
            destination.check_binary("add --format csv, or name a file with -o")?;
        }
        let header = self.header(self.shape.as_deref().map_or(0, product), 0)?;
        let mut output = destination.create()?;
        let name = output.name.clone();
        let failure = |error| Failure::writing(&name, error);
        // A zip archive's checksum covers the header, which therefore cannot be corrected.
        let can_correct = output.staged_file().is_some() && self.format != FileFormat::Npz;

        if header.is_empty() || can_correct || (is_shape_certain && self.shape.is_some()) {
            let item_count = self.enclose(&mut output, |file| {
                file.write_all(&header).map_err(failure)?;
                write_items(&mut |bytes| file.write_all(bytes).map_err(failure))
            })?;
            let correct = self.header(item_count, header.len())?;
            if let Some(mut file) =
                output.staged_file().filter(|_| can_correct && correct != header)
            {
                file.rewind().and_then(|()| file.write_all(&correct)).map_err(failure)?;
            }
            return Ok(output);
        }

        // The header must come first but needs the count, so the items wait in a temporary file.
        let mut spool = tempfile::tempfile().map_err(spool_failure)?;
        let item_count = write_items(&mut |bytes| spool.write_all(bytes).map_err(spool_failure))?;
        spool.rewind().map_err(spool_failure)?;
        let header = self.header(item_count, 0)?;
        self.enclose(&mut output, |file| {
            file.write_all(&header).and_then(|()| io::copy(&mut spool, file)).map_err(failure)
        })?;
        Ok(output)
    }

    /// Calls `write` with the place for the header and the items. That is `output` itself, except
    /// in an `.npz` file, where it is a member of the archive.
    fn enclose<T>(
        &self,
        output: &mut Output,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
    ) -> Result<T> {
        if self.format != FileFormat::Npz {
            return write(output);
        }
        let name = output.name.clone();
        npz::write(
            output,
            self.key.unwrap_or(DEFAULT_KEY),
            |error| Failure::writing(&name, error),
            write,
        )
    }

    /// Returns the bytes that go before `item_count` items, padded to at least `min_len`.
    fn header(&self, item_count: u64, min_len: usize) -> Result<Vec<u8>> {
        let (row, items) = (self.row, self.item_shape(item_count));
        // Fields of several types make a structured array, in which they are not an axis.
        let mut shape =
            if row.uniform().is_some() { row.full_shape(&items) } else { items.clone() };
        // A flat stretch of single parts may begin or end in the middle of a complex number.
        let has_pairs = row.elements().len() == 2 || self.shape == Some(items);
        let meaning = match self.meaning {
            Meaning::Complex if !has_pairs => Meaning::Numbers,
            meaning => meaning,
        };
        shape.truncate(shape.len() - usize::from(meaning == Meaning::Complex));
        Ok(match self.format {
            FileFormat::Npy | FileFormat::Npz => {
                npy_header::to_bytes(&npy_header::descr(row, meaning), &shape, min_len)
            }
            FileFormat::Safetensors => {
                safetensors::header(self.key.unwrap_or(DEFAULT_KEY), row, meaning, &shape, min_len)?
            }
            FileFormat::Csv | FileFormat::Tsv | FileFormat::Txt | FileFormat::Raw => Vec::new(),
        })
    }
}

fn spool_failure(error: io::Error) -> Failure {
    Failure::writing(format_args!("a temporary file in {}", env::temp_dir().display()), error)
}
