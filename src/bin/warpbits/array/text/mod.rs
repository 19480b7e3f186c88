//! Reading tables of numbers from text files, in the many forms that programs and people write.
//!
//! The file is read twice: once for its shape and type, and once for its values. Anything ambiguous
//! is an error that names its line, and anything that is left out is named in a remark.
//!
//! `lines`, `cells` and `rows` take the file apart. `separator`, `heading` and `table` then find
//! the table in it, in that order.

mod cells;
mod comments;
mod heading;
mod lines;
mod listing;
mod number;
mod numbers;
mod options;
mod rows;
mod separator;
mod shape;
mod table;

use std::fmt::Display;
use std::io::{Read, Seek};

use lines::Lines;
use number::Number;
pub use options::{Column, TextOptions};
use rows::Rows;
use table::{RowFilter, Table};

use super::{Description, Failure, FileFormat, Request, Result, Row, quoted, quoted_list};

pub struct Text<R> {
    rows: Rows<R>,
    filter: RowFilter,
    /// The positions of the cells to read from each row.
    columns: Vec<usize>,
    value_count: u64,
    read_count: u64,
    /// How many of the current row's values have been read.
    row_read_count: usize,
}

impl<R: Read + Seek> Text<R> {
    pub fn open(input: R, request: Request<'_>) -> Result<(Self, Description)> {
        let mut lines = Lines::new(input, request.text.skipped_lines)?;
        let separator = separator::find(&mut lines, request)?;
        let mut rows = Rows::new(lines, separator, !request.text.columns.is_empty())?;
        let Table { filter, first_line, row_count, columns, numbers, remarks } =
            Table::survey(&mut rows, request)?;
        let row = match request.dtype {
            Some(row) => row.clone(),
            None => Row::of(&[numbers.element()?]).for_fields(request.field_count)?,
        };
        let column_count = columns.len();
        let shape = match request.field_count {
            fields if row_count == 0 || fields == column_count => vec![row_count],
            1 => vec![row_count, column_count as u64],
            fields => {
                return Err(Failure::data(format!(
                    "line {first_line}: the layout has {fields} fields, but the columns number \
                     {column_count}; --columns chooses among them"
                )));
            }
        };
        let value_count = row_count * column_count as u64;
        let mut text =
            Self { rows, filter, columns, value_count, read_count: 0, row_read_count: 0 };
        text.rewind()?;
        Ok((text, Description { remarks, ..Description::new(row, Some(shape)) }))
    }

    /// Parses values until `rows` is full or the table ends, and returns the number of bytes
    /// filled.
    pub fn read(&mut self, row: &Row, rows: &mut [u8]) -> Result<usize> {
        let mut byte_len = 0;
        for (element, cell) in row.cells(rows.len()) {
            if self.read_count == self.value_count {
                break;
            }
            let column = self.next_column()?;
            let text = self.rows.cells.get(column).ok_or_else(changed)?;
            let is_empty = text.is_empty();
            let number = Number::parse(if is_empty { "nan" } else { text });
            let Some(value) = number.and_then(|number| number.to_value(element)) else {
                let what = if is_empty { "it is empty, and NaN".into() } else { quoted(text) };
                let reason = format!("{what} does not fit {element}");
                return Err(fault_in_cell(self.rows.line, column, reason));
            };
            byte_len = cell.end;
            value.write(&mut rows[cell]);
            self.read_count += 1;
        }
        Ok(byte_len)
    }

    pub fn skip(&mut self, value_count: u64) -> Result<()> {
        self.read_count += value_count;
        (0..value_count).try_for_each(|_| self.next_column().map(drop))
    }

    pub fn rewind(&mut self) -> Result<()> {
        (self.read_count, self.row_read_count) = (0, self.columns.len());
        self.rows.rewind()
    }

    /// Returns the position of the next value's cell, after moving to the next row if necessary.
    fn next_column(&mut self) -> Result<usize> {
        while self.row_read_count == self.columns.len() {
            if !self.rows.advance()? {
                return Err(changed());
            }
            if self.filter.keeps(&self.rows) {
                self.row_read_count = 0;
            }
        }
        self.row_read_count += 1;
        Ok(self.columns[self.row_read_count - 1])
    }
}

fn changed() -> Failure {
    Failure::data("the file changed while it was read")
}

/// Makes a failure that names a cell. `column` counts from 0, but the message counts from 1, as an
/// editor does.
fn fault_in_cell(line: u64, column: usize, reason: impl Display) -> Failure {
    Failure::data(format!("line {line}, column {}: {reason}", column + 1))
}
