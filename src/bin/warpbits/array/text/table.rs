//! The first pass over a text file's table. It checks every row, and finds the array's shape and
//! element type, and what is left out of it.

use std::io::{Read, Seek};

use super::cells::Cells;
use super::heading::Heading;
use super::listing::Listing;
use super::numbers::Numbers;
use super::rows::{RowKind, Rows};
use super::shape::Shape;
use super::{Request, Result};

/// The rule that tells which rows of the file are rows of the array.
#[derive(Clone, Copy)]
pub struct RowFilter {
    last_title_line: u64,
    /// A blank row is a row of NaNs if it has this many cells. With `None` it never is.
    nan_cell_count: Option<usize>,
}

impl RowFilter {
    pub fn keeps<R>(self, rows: &Rows<R>) -> bool {
        rows.line > self.last_title_line
            && match rows.kind {
                RowKind::Cells => true,
                RowKind::Blank => {
                    Some(rows.cells.count()) == self.nan_cell_count
                        && rows.cells.filled_count() == 0
                }
                RowKind::Comment => false,
            }
    }
}

pub struct Table {
    pub filter: RowFilter,
    pub first_line: u64,
    pub row_count: u64,
    /// The positions of the cells to read from each row.
    pub columns: Vec<usize>,
    pub numbers: Numbers,
    /// Notes for the user about everything that is left out, or may not be data.
    pub remarks: Vec<String>,
}

impl Table {
    pub fn survey(rows: &mut Rows<impl Read + Seek>, request: Request<'_>) -> Result<Self> {
        let heading = Heading::read(rows, request.text)?;
        let filter = RowFilter {
            last_title_line: heading.last_line,
            nan_cell_count: request.text.is_empty_nan.then_some(heading.cell_count),
        };
        let (mut numbers, mut shape) = (Numbers::default(), None);
        let (mut comments, mut blanks) = (Listing::default(), Listing::default());
        // Empty lines in a table of one column count only if a row with a value follows them.
        let mut last_blanks = Listing::default();
        let (mut row_count, mut filled_count, mut starts_counting) = (0, 0, false);
        while rows.advance()? {
            let (line, cells) = (rows.line, &rows.cells);
            if rows.has_comment {
                comments.add(line);
            }
            if !filter.keeps(rows) {
                if rows.kind == RowKind::Blank && line > heading.last_line {
                    blanks.add(line);
                }
                continue;
            }
            if rows.kind == RowKind::Blank && cells.count() == 1 {
                last_blanks.add(line);
                continue;
            }
            row_count += 1 + std::mem::take(&mut last_blanks).count;
            let mut add_cell = |column| match cells.get(column) {
                None | Some("") => Ok(()),
                Some(cell) => numbers.add_cell(cell, line, column).map(|()| filled_count += 1),
            };
            match &heading.chosen {
                Some(chosen) => chosen.iter().copied().try_for_each(&mut add_cell)?,
                None => (0..cells.count()).try_for_each(&mut add_cell)?,
            }
            numbers.add_row(cells, line);
            let shape = match &mut shape {
                Some(shape) => shape,
                None => {
                    starts_counting = heading.names.is_none() && counts_from_zero(cells);
                    shape.insert(Shape::new(cells, line, &heading, request)?)
                }
            };
            shape.check_row(cells, line)?;
        }
        numbers.check_commas(rows.cells.separator, &heading, request)?;

        let mut remarks = Vec::from_iter(heading.remark());
        remarks.extend(comments.after("line").map(|lines| format!("left out comments on {lines}")));
        let hint =
            if request.text.is_empty_nan { "" } else { "; --empty nan reads empty cells as NaN" };
        let blanks = [blanks, last_blanks].map(|blanks| blanks.after("line"));
        remarks.extend(
            blanks.iter().flatten().map(|lines| format!("left out the empty {lines}{hint}")),
        );
        let columns = shape.as_ref().map_or(Ok(Vec::new()), |shape| shape.columns(&mut remarks))?;
        let first_line = shape.map_or(0, |shape| shape.first_line);
        if starts_counting && row_count > 1 && (columns.len() > 1 || numbers.has_float) {
            remarks.push(format!(
                "line {first_line} is read as data; if it only numbers the columns, as pandas does, \
                 add --skip-rows {first_line}"
            ));
        }
        if let nan_count @ 1.. = row_count * columns.len() as u64 - filled_count {
            numbers.has_float = true;
            let plural = if nan_count == 1 { "" } else { "s" };
            remarks.push(format!("read {nan_count} empty cell{plural} as NaN"));
        }
        Ok(Self { filter, first_line, row_count, columns, numbers, remarks })
    }
}

/// Whether the cells that are not empty are `0`, `1`, `2` and so on.
fn counts_from_zero(cells: &Cells) -> bool {
    let mut filled = cells.iter().filter(|cell| !cell.is_empty()).enumerate();
    cells.filled_count() > 0 && filled.all(|(number, cell)| cell.parse() == Ok(number))
}
