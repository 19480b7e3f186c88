//! Tables of numbers as people have them.
//!
//! The file is read twice: once for its dialect, shape and type, and once for its values. Whatever
//! could be read in two ways is an error that names its line. A CSV crate would do the least of
//! this, since it must be told the separator and cannot split on runs of blanks.

mod cells;
mod dialect;
mod lines;
mod number;
mod survey;

use std::fmt::Display;
use std::io::{Read, Seek};

use cells::content;
use dialect::Dialect;
use lines::Lines;
use number::Number;
use survey::Survey;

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
        let survey = Survey::of(&mut lines, dialect)?;
        survey.check_commas(dialect, request)?;
        let row = match request.dtype {
            Some(row) => row.clone(),
            None => Row::of(&[survey.element()?]).for_fields(request.field_count)?,
        };
        let (row_count, column_count) = (survey.row_count, survey.columns.len());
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

    /// Fills as much of `rows` as there are values for, and gives that length.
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

    /// The next cell that is not empty.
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

/// `column` counts from 0, and the message from 1, as an editor does.
fn fault_in_cell(line: u64, column: usize, reason: impl Display) -> Failure {
    Failure::data(format!("line {line}, column {}: {reason}", column + 1))
}
