//! Reading tables of numbers from text files, in the many forms that programs and people write.
//!
//! The file is read twice: once for its dialect, shape and type, and once for its values. Anything
//! ambiguous is an error that names its line. A CSV crate would do little of this work, since it
//! must be told the separator, and cannot split on a sequence of blanks.

mod cells;
mod dialect;
mod lines;
mod number;
mod profile;

use std::fmt::Display;
use std::io::{Read, Seek};

use cells::content;
use dialect::Dialect;
use lines::Lines;
use number::Number;
use profile::Profile;

use super::{Description, Failure, FileFormat, Request, Result, Row, quoted};

pub struct Text<R> {
    lines: Lines<R>,
    dialect: Dialect,
    value_count: u64,
    read_count: u64,
    /// Where the next cell starts in the current line.
    cell_start: usize,
    column: usize,
}

impl<R: Read + Seek> Text<R> {
    pub fn open(input: R, request: Request<'_>) -> Result<(Self, Description)> {
        let mut lines = Lines::new(input)?;
        let dialect = Dialect::find(&mut lines, request.format)?;
        let profile = Profile::of(&mut lines, dialect)?;
        profile.check_commas(dialect, request)?;
        let row = match request.dtype {
            Some(row) => row.clone(),
            None => Row::of(&[profile.element()?]).for_fields(request.field_count)?,
        };
        let (row_count, column_count) = (profile.row_count, profile.columns.len());
        let shape = match request.field_count {
            fields if row_count == 0 || fields == column_count => vec![row_count],
            1 => vec![row_count, column_count as u64],
            fields => {
                return Err(Failure::data(format!(
                    "line {}: the layout has {fields} fields, but the columns number {column_count}",
                    dialect.first_line
                )));
            }
        };
        let remark = match dialect.title_count {
            0 => None,
            1 => Some("left out a header line".to_owned()),
            count => Some(format!("left out {count} title and header lines")),
        };
        let value_count = row_count * column_count as u64;
        let mut text =
            Self { lines, dialect, value_count, read_count: 0, cell_start: 0, column: 0 };
        text.rewind()?;
        Ok((text, Description { row, shape: Some(shape), is_boolean: false, remark }))
    }

    /// Parses values until `rows` is full or the table ends, and returns the number of bytes
    /// filled.
    pub fn read(&mut self, row: &Row, rows: &mut [u8]) -> Result<usize> {
        let mut byte_len = 0;
        for (element, cell) in row.cells(rows.len()) {
            if self.read_count == self.value_count {
                break;
            }
            let text = self.next_cell()?;
            let value = Number::parse(text).and_then(|number| number.to_value(element));
            let Some(value) = value else {
                let reason = format!("{} does not fit {element}", quoted(text));
                return Err(fault_in_cell(self.lines.number, self.column - 1, reason));
            };
            byte_len = cell.end;
            value.write(&mut rows[cell]);
            self.read_count += 1;
        }
        Ok(byte_len)
    }

    pub fn rewind(&mut self) -> Result<()> {
        (self.read_count, self.cell_start) = (0, usize::MAX);
        self.lines.rewind()
    }

    /// Returns the next cell that is not empty, moving on to later lines as necessary.
    fn next_cell(&mut self) -> Result<&str> {
        loop {
            while let Some(cell) =
                self.dialect.separator.next_cell(&self.lines.text, &mut self.cell_start)
            {
                self.column += 1;
                if !cell.is_empty() {
                    return Ok(&self.lines.text[cell]);
                }
            }
            if !self.lines.advance()? {
                return Err(Failure::data("the file changed while it was read"));
            }
            let line =
                content(&self.lines.text).filter(|_| self.lines.number >= self.dialect.first_line);
            let len = line.map_or(0, str::len);
            self.lines.text.truncate(len);
            (self.cell_start, self.column) = (0, 0);
        }
    }
}

/// Makes a failure that names a cell. `column` counts from 0, but the message counts from 1, as an
/// editor does.
fn fault_in_cell(line: u64, column: usize, reason: impl Display) -> Failure {
    Failure::data(format!("line {line}, column {}: {reason}", column + 1))
}
