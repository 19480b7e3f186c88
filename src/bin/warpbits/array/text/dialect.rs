//! Detecting a text file's dialect: the line at which its numbers start, and what separates them.

use std::io::{Read, Seek};

use super::cells::{Separator, content, is_spreadsheet_error};
use super::lines::Lines;
use super::number::Number;
use super::{Failure, FileFormat, Result, fault_in_cell, quoted};

#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: Separator,
    /// The number of the first line of numbers, or `u64::MAX` if there is none.
    pub first_line: u64,
    /// The number of title lines before it. Comments and blank lines are not counted.
    pub title_count: u64,
    /// The number of cells in the last title line, which may hold the columns' headings.
    pub heading_count: Option<usize>,
}

impl Dialect {
    /// Detects the dialect from the first line that is all numbers, and checks that the lines
    /// before it are titles. It leaves `lines` rewound.
    pub fn find(lines: &mut Lines<impl Read + Seek>, format: FileFormat) -> Result<Self> {
        let mut first = None;
        while first.is_none() && lines.advance()? {
            let Some(line) = content(&lines.text) else { continue };
            let mut candidates = candidates(line, format).into_iter();
            first = candidates
                .find(|&separator| is_numbers(line, separator))
                .map(|separator| (separator, lines.number, separator.cells(line).count()));
        }
        let (separator, first_line, cell_count) = first.unwrap_or((Separator::Comma, u64::MAX, 0));
        let mut dialect = Self { separator, first_line, title_count: 0, heading_count: None };

        lines.rewind()?;
        while lines.advance()? && lines.number < first_line {
            let Some(line) = content(&lines.text) else { continue };
            dialect.title_count += 1;
            dialect.heading_count = Some(separator.cells(line).filter(|c| !c.is_empty()).count());
            // With no numbers at all, one line may be the header of an empty table.
            if first.is_none() && (dialect.title_count > 1 || has_numeric_cell(line, format)) {
                return Err(first_fault(line, lines.number, candidates(line, format)[0], ""));
            }
            if first.is_some() && could_be_data(line, separator, cell_count) {
                let hint = "; if the line is a title or a header, start it with #";
                return Err(first_fault(line, lines.number, separator, hint));
            }
        }
        lines.rewind()?;
        Ok(dialect)
    }
}

/// Lists the separators that a line could have, the likeliest first. There is always at least one.
fn candidates(line: &str, format: FileFormat) -> Vec<Separator> {
    let inner = line.trim();
    // In a `.txt` file, consecutive tabs only line the columns up, so they count as blanks.
    let has_tabs = inner.contains('\t') && !(format == FileFormat::Txt && inner.contains("\t\t"));
    let has_blanks = inner.contains([' ', '\t']);
    let offers = [
        (Separator::Semicolon, inner.contains(';')),
        (Separator::Tab, has_tabs || format == FileFormat::Tsv),
        (Separator::Comma, inner.contains(',') || !has_blanks),
        (Separator::Blanks, has_blanks),
    ];
    offers.into_iter().filter_map(|(separator, offered)| offered.then_some(separator)).collect()
}

fn is_numbers(line: &str, separator: Separator) -> bool {
    let mut cells = separator.cells(line).filter(|cell| !cell.is_empty()).peekable();
    cells.peek().is_some() && cells.all(|cell| Number::parse(cell).is_some())
}

/// Whether a line before the first line of numbers may be data with a typing mistake, and so must
/// not be dropped as a title. A line with a numeric cell passes as a title only if it also has a
/// word, and has a different number of cells than the data.
fn could_be_data(line: &str, separator: Separator, cell_count: usize) -> bool {
    let mut cells = separator.cells(line);
    let is_title = cells.clone().count() != cell_count && cells.clone().any(has_word);
    line.trim() == "\"\"" || (cells.any(looks_numeric) && !is_title)
}

fn has_numeric_cell(line: &str, format: FileFormat) -> bool {
    line.contains('\0') || candidates(line, format)[0].cells(line).any(looks_numeric)
}

fn looks_numeric(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['+', '-', '\u{2212}', '.', '$', '<', '>', '(']);
    (digits.starts_with(|first: char| first.is_ascii_digit()) && !has_word(cell))
        || is_spreadsheet_error(cell)
}

/// Whether a cell has a word, which is three or more letters in a row.
fn has_word(cell: &str) -> bool {
    !is_spreadsheet_error(cell)
        && cell
            .split(|letter: char| !letter.is_alphabetic())
            .any(|letters| letters.chars().count() >= 3)
}

/// Makes the failure that names the line's first cell that is not a number.
fn first_fault(line: &str, number: u64, separator: Separator, hint: &str) -> Failure {
    let mut cells = separator.cells(line).enumerate();
    let fault = cells.find(|(_, cell)| !cell.is_empty() && Number::parse(cell).is_none());
    let (column, cell) = fault.unwrap_or((0, line));
    fault_in_cell(number, column, format!("{} is not a number{hint}", quoted(cell)))
}
