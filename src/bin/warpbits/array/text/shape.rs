//! Checking that a text file's rows make a table, and choosing the columns to read.

use super::cells::{Cells, Separator};
use super::heading::Heading;
use super::listing::Listing;
use super::{Failure, FileFormat, Request, Result, fault_in_cell, quoted};

pub struct Shape<'a> {
    heading: &'a Heading,
    request: Request<'a>,
    pub first_line: u64,
    /// For each cell of the first row, whether that column has had a value so far.
    is_filled: Vec<bool>,
    /// The position after the last column that has had a value.
    filled_end: usize,
    /// The fewest cells in any row, and that row's line.
    shortest: (usize, u64),
    /// Whether the cells are separated by commas, and none has had a decimal point.
    may_have_decimal_commas: bool,
}

impl<'a> Shape<'a> {
    /// Starts with the table's first row, which must then be given to `check_row` like any other.
    pub fn new(
        cells: &Cells,
        line: u64,
        heading: &'a Heading,
        request: Request<'a>,
    ) -> Result<Self> {
        let is_filled = Vec::from_iter(cells.iter().map(|cell| !cell.is_empty()));
        let filled_end =
            is_filled.iter().rposition(|&is_filled| is_filled).map_or(0, |last| last + 1);
        let shape = Self {
            heading,
            request,
            first_line: line,
            is_filled,
            filled_end,
            shortest: (cells.count(), line),
            may_have_decimal_commas: cells.separator == Separator::Comma,
        };
        if heading.chosen.is_some() || request.text.is_empty_nan {
            return Ok(shape);
        }
        // In a `.txt` file a gap may be tabs that line the columns up, if every row has it.
        let allows_gaps = request.format == FileFormat::Txt && cells.separator == Separator::Tab;
        let gap = shape.span().find(|&column| !shape.is_filled[column] && !allows_gaps);
        match gap.or((cells.filled_count() == 0).then_some(0)) {
            Some(column) => Err(shape.empty(line, column)),
            None => Ok(shape),
        }
    }

    pub fn check_row(&mut self, cells: &Cells, line: u64) -> Result<()> {
        let is_empty_nan = self.request.text.is_empty_nan;
        self.may_have_decimal_commas = self.may_have_decimal_commas && !cells.text().contains('.');
        if let Some(chosen) = &self.heading.chosen {
            // A separator within a cell of text would shift the columns after it.
            let (count, first_count) = (cells.count(), self.is_filled.len());
            if count != first_count {
                return Err(self.mismatch(line, count, first_count, "cell"));
            }
            let empty =
                chosen.iter().find(|&&column| !is_empty_nan && cells.get(column) == Some(""));
            return empty.map_or(Ok(()), |&column| Err(self.empty(line, column)));
        }
        self.shortest = self.shortest.min((cells.count(), line));
        let mut is_ragged = cells.count() < self.filled_end;
        for (column, cell) in cells.iter().enumerate() {
            match (self.is_filled.get(column), !cell.is_empty()) {
                (Some(false), true) if is_empty_nan => {
                    self.is_filled[column] = true;
                    self.filled_end = self.filled_end.max(column + 1);
                }
                (Some(false), true) => return Err(self.empty(self.first_line, column)),
                (Some(true), false) if !is_empty_nan => return Err(self.empty(line, column)),
                (None, true) => is_ragged = true,
                _ => {}
            }
        }
        if !is_ragged {
            return Ok(());
        } else if is_empty_nan {
            return Err(self.mismatch(line, cells.count(), self.is_filled.len(), "cell"));
        }
        let first_count = self.is_filled.iter().filter(|&&is_filled| is_filled).count();
        Err(self.mismatch(line, cells.filled_count(), first_count, "value"))
    }

    /// Returns the positions of the columns to read, after the last row. A column with no values is
    /// left out, which `remarks` then says, unless empty cells are NaN and it has a name or lies
    /// between others.
    pub fn columns(&self, remarks: &mut Vec<String>) -> Result<Vec<usize>> {
        if let Some(chosen) = &self.heading.chosen {
            return Ok(chosen.clone());
        }
        let ((fewest, line), span) = (self.shortest, self.span());
        if fewest < span.end {
            return Err(self.mismatch(line, fewest, self.is_filled.len(), "cell"));
        }
        let is_wanted = |column| {
            span.is_empty() || span.contains(&column) || self.heading.name(column).is_some()
        };
        let is_nan =
            |column| self.request.text.is_empty_nan && column < fewest && is_wanted(column);
        let (kept, dropped): (Vec<_>, Vec<_>) =
            (0..self.is_filled.len()).partition(|&column| self.is_filled[column] || is_nan(column));
        let numbers = Listing::from_iter(dropped.iter().map(|&column| column as u64 + 1));
        if let Some(columns) = numbers.after("column") {
            let name = dropped.iter().find_map(|&column| self.heading.name(column));
            let hint = name
                .filter(|_| !self.request.text.is_empty_nan)
                .map(|name| format!("; --empty nan reads {} as NaN", quoted(name)));
            let (line, hint) = (self.first_line, hint.unwrap_or_default());
            remarks.push(format!("left out {columns}, with no value from line {line} on{hint}"));
        }
        Ok(kept)
    }

    /// The columns from the first that has had a value to the last.
    fn span(&self) -> std::ops::Range<usize> {
        let start = self.is_filled.iter().position(|&is_filled| is_filled).unwrap_or(0);
        start..self.filled_end
    }

    fn empty(&self, line: u64, column: usize) -> Failure {
        let mut reason = "it is empty; --empty nan reads it as NaN".to_owned();
        if line == self.first_line && self.heading.names.is_none() {
            reason += &format!("; if the line is a header, add --skip-rows {line}");
        }
        fault_in_cell(line, column, reason)
    }

    /// Makes the failure for a row that has `count` cells or values, where the first has another
    /// number.
    fn mismatch(&self, line: u64, count: usize, first_count: usize, noun: &str) -> Failure {
        let (first, plural) = (self.first_line, if count == 1 { "" } else { "s" });
        let mut message =
            format!("line {line} has {count} {noun}{plural}, but line {first} has {first_count}");
        if self.may_have_decimal_commas && count.max(first_count) == 2 {
            message += "; if the commas are decimal commas, add --format tsv";
        } else if self.heading.names.is_none() {
            message += &format!("; if line {first} is a title, add --skip-rows {first}");
        }
        Failure::data(message)
    }
}
