//! Reading what comes before a text file's numbers: its titles, and the header that names its
//! columns.

use std::io::{Read, Seek};

use super::cells::Cells;
use super::comments::is_spreadsheet_error;
use super::listing::Listing;
use super::number::Number;
use super::rows::{RowKind, Rows};
use super::{Failure, Result, TextOptions, fault_in_cell, quoted, quoted_list};

#[derive(Default)]
pub struct Heading {
    /// The last line of the titles and the header, or 0 if there are none. The table follows it.
    pub last_line: u64,
    /// The cells of the last title, which may name the columns.
    pub names: Option<Vec<String>>,
    /// The number of cells in the first row of numbers, or 0 if there is none.
    pub cell_count: usize,
    /// The positions of the columns that `--columns` chooses, if it is given.
    pub chosen: Option<Vec<usize>>,
    title_lines: Listing,
    first_titles: Vec<String>,
}

/// The row that has the names by which columns are chosen.
#[derive(Default)]
struct NamedColumns {
    line: u64,
    positions: Vec<usize>,
    cell_count: usize,
    /// The number of cells, apart from empty ones at the end.
    name_count: usize,
}

impl Heading {
    /// Finds the first row of numbers, and checks that the rows before it are titles.
    pub fn read(rows: &mut Rows<impl Read + Seek>, options: &TextOptions) -> Result<Self> {
        let named = NamedColumns::find(rows, options)?;
        let (mut heading, mut numbers_line) = (Self::default(), None);
        while numbers_line.is_none() && rows.advance()? {
            if rows.kind == RowKind::Cells && options.is_numbers(&named.positions, &rows.cells) {
                named.check_alignment(rows)?;
                (numbers_line, heading.cell_count) = (Some(rows.line), rows.cells.count());
            }
        }

        rows.rewind()?;
        while rows.advance()? && Some(rows.line) != numbers_line {
            if rows.kind != RowKind::Cells {
                continue;
            }
            let positions = options.positions(&named.positions, rows.cells.count());
            let cell = |position| Some((position, rows.cells.get(position)?));
            let cells: Vec<_> = positions.iter().flatten().copied().filter_map(cell).collect();
            if rows.line > named.line {
                if positions.is_some() && cells.iter().all(|(_, cell)| cell.is_empty()) {
                    // This is a row of missing values, unless a title follows it.
                    if numbers_line.is_none() {
                        heading.cell_count = rows.cells.count();
                    }
                    continue;
                }
                let could_be_data = cells.iter().any(|(_, cell)| looks_numeric(cell));
                let is_title = match numbers_line {
                    Some(_) => !could_be_data || heading.is_plainly_a_title(&rows.cells),
                    // With no numbers at all, one line may be the header of an empty table.
                    None => {
                        heading.names.is_none()
                            && !could_be_data
                            && positions.is_some()
                            && !rows.cells.text().contains('\0')
                    }
                };
                if !is_title {
                    return Err(heading.fault(rows, &cells, options));
                }
            }
            heading.add_title(rows);
        }
        if !options.columns.is_empty() {
            heading.chosen = options.positions(&named.positions, heading.cell_count);
        }
        rows.rewind()?;
        Ok(heading)
    }

    /// Returns the name of the column at `position`, if it has one.
    pub fn name(&self, position: usize) -> Option<&str> {
        self.names.as_ref()?.get(position).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// Says which lines were left out as titles, if any were.
    pub fn remark(&self) -> Option<String> {
        let (lines, titles) = (self.title_lines.after("line")?, self.first_titles.join(", "));
        Some(match self.first_titles.len() {
            1 => format!("left out {lines} as a header: {titles}"),
            _ => format!("warning: left out {lines} as titles and a header: {titles}"),
        })
    }

    fn add_title(&mut self, rows: &Rows<impl Read + Seek>) {
        const QUOTED_TITLES: usize = 5;
        self.last_line = rows.last_line();
        (rows.line..=self.last_line).for_each(|line| self.title_lines.add(line));
        self.names = Some(rows.cells.iter().map(String::from).collect());
        match self.first_titles.len() {
            ..QUOTED_TITLES => self.first_titles.push(quoted(rows.cells.text())),
            QUOTED_TITLES => self.first_titles.push("...".into()),
            _ => {}
        }
    }

    /// Whether a row that has a numeric cell cannot be data with a typing mistake. It must have a
    /// word, and another number of cells than the data.
    fn is_plainly_a_title(&self, cells: &Cells) -> bool {
        cells.count() != self.cell_count && cells.iter().any(has_word)
    }

    /// Makes the failure for a row that is neither numbers nor a title. `chosen` has the position
    /// and the text of each cell that is to be read.
    fn fault(
        &self,
        rows: &Rows<impl Read + Seek>,
        chosen: &[(usize, &str)],
        options: &TextOptions,
    ) -> Failure {
        let is_fault =
            |(_, cell): &&(usize, &str)| !cell.is_empty() && Number::parse(cell).is_none();
        let Some((column, cell)) = chosen.iter().find(is_fault) else {
            let (line, count) = (rows.line, rows.cells.count());
            return Failure::data(format!(
                "line {line}: --columns asks for more columns than the {count} that it has"
            ));
        };
        let mut reason = format!("{} is not a number", quoted(cell));
        if let Some(columns) =
            self.numeric_columns(&rows.cells).filter(|_| options.columns.is_empty())
        {
            reason += &format!("; --columns {columns} reads only the numbers");
        }
        let line = rows.last_line();
        reason += &format!("; if the line is a title or a header, add --skip-rows {line}");
        fault_in_cell(rows.line, *column, reason)
    }

    /// Returns the value of `--columns` that would choose the cells that are numbers. It uses their
    /// names if they are few, and can be typed as they are.
    fn numeric_columns(&self, cells: &Cells) -> Option<String> {
        const MAX_NAMES: usize = 8;
        let is_number = |&position: &usize| cells.get(position).and_then(Number::parse).is_some();
        let positions: Vec<_> = (0..cells.count()).filter(is_number).collect();
        let is_plain = |name: &&str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        };
        let has_names = self.names.as_ref().is_some_and(|names| names.len() == cells.count());
        let names: Option<Vec<_>> =
            positions.iter().map(|&position| self.name(position).filter(is_plain)).collect();
        match names {
            _ if positions.is_empty() => None,
            Some(names) if has_names && names.len() <= MAX_NAMES => Some(names.join(",")),
            _ => Listing::from_iter(positions.iter().map(|&position| position as u64 + 1))
                .as_option(),
        }
    }
}

impl NamedColumns {
    /// Reads up to the first row that has all the names, which may be a comment. If there are no
    /// names, it reads nothing.
    fn find(rows: &mut Rows<impl Read + Seek>, options: &TextOptions) -> Result<Self> {
        if options.names().next().is_none() {
            return Ok(Self::default());
        }
        // For the message, this is the first row with the most cells.
        let mut widest = (0, String::new());
        while rows.advance()? {
            let (line, cells) = (rows.line, &rows.cells);
            if !options.is_header(cells) {
                if rows.kind == RowKind::Cells && cells.filled_count() > widest.0 {
                    widest = (
                        cells.filled_count(),
                        format!("; line {line} has {}", quoted_list(cells.iter())),
                    );
                }
                continue;
            }
            let position = |name| {
                let mut found = (0..cells.count()).filter(|&at| cells.get(at) == Some(name));
                found.next().filter(|_| found.next().is_none()).ok_or_else(|| {
                    let name = quoted(name);
                    Failure::data(format!("line {line} has {name} twice; choose it by its number"))
                })
            };
            let positions = options.names().map(position).collect::<Result<_>>()?;
            let last_name = (0..cells.count()).rfind(|&at| cells.get(at) != Some(""));
            let name_count = last_name.map_or(0, |last| last + 1);
            return Ok(Self { line, positions, cell_count: cells.count(), name_count });
        }
        let names = quoted_list(options.names());
        Err(Failure::usage(format!("no header has the columns {names}{}", widest.1)))
    }

    /// Checks that the current row has a cell for each name, and a name for each cell that is not
    /// empty. Otherwise a name could stand over the wrong column.
    fn check_alignment(&self, rows: &Rows<impl Read + Seek>) -> Result<()> {
        let (line, cells) = (rows.line, &rows.cells);
        let is_aligned = cells.count() >= self.name_count
            && cells.iter().skip(self.cell_count).all(str::is_empty);
        if self.positions.is_empty() || is_aligned {
            return Ok(());
        }
        Err(Failure::data(format!(
            "line {} names {} columns, but line {line} has {}; choose them by their numbers",
            self.line,
            self.name_count,
            cells.count()
        )))
    }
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
