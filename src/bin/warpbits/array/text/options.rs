//! What the command line can say about a text file.

use std::fmt;
use std::str::FromStr;

use super::cells::Cells;
use super::number::Number;

#[derive(Default)]
pub struct TextOptions {
    /// Whether an empty cell is read as NaN. If not, it is an error.
    pub is_empty_nan: bool,
    /// The number of lines to pass over at the start.
    pub skipped_lines: u64,
    /// The columns to read, in order. If there are none, all are read.
    pub columns: Vec<Column>,
}

/// One entry of `--columns`.
#[derive(Clone)]
pub enum Column {
    Named(String),
    /// The columns from `first` to `last`, counted from 1. With no `last` they go on to the end.
    Numbered {
        first: usize,
        last: Option<usize>,
    },
}

impl FromStr for Column {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.parse(), (!last.is_empty()).then(|| last.parse()).transpose()) {
            _ if text.is_empty() => Err("a column needs a name or a number"),
            (Ok(0), Ok(_)) => Err("columns are counted from 1"),
            (Ok(first), Ok(Some(last))) if last < first => Err("the lower number goes first"),
            (Ok(first), Ok(last)) => Ok(Self::Numbered { first, last }),
            _ => Ok(Self::Named(text.into())),
        }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Named(ref name) => formatter.write_str(name),
            Self::Numbered { first, last: None } => write!(formatter, "{first}-"),
            Self::Numbered { first, last: Some(last) } if last == first => first.fmt(formatter),
            Self::Numbered { first, last: Some(last) } => write!(formatter, "{first}-{last}"),
        }
    }
}

impl TextOptions {
    /// Iterates over the names by which columns are chosen.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter_map(|column| match column {
            Column::Named(name) => Some(name.as_str()),
            Column::Numbered { .. } => None,
        })
    }

    /// Whether columns are chosen by name, and `cells` has all of those names.
    pub fn is_header(&self, cells: &Cells) -> bool {
        self.names().next().is_some() && self.names().all(|name| cells.iter().any(|c| c == name))
    }

    /// Returns the positions of the columns to read from a row of `cell_count` cells, counted from
    /// 0. It is `None` if the row lacks one. `named` has the position of each of the
    /// [`names`](Self::names).
    pub fn positions(&self, named: &[usize], cell_count: usize) -> Option<Vec<usize>> {
        if self.columns.is_empty() {
            return Some((0..cell_count).collect());
        }
        let (mut named, mut positions) = (named.iter(), Vec::new());
        for column in &self.columns {
            let range = match *column {
                Column::Named(_) => named.next().map(|&position| position..position + 1)?,
                Column::Numbered { first, last } => first - 1..last.unwrap_or(cell_count),
            };
            if range.is_empty() || range.end > cell_count {
                return None;
            }
            positions.extend(range);
        }
        Some(positions)
    }

    /// Whether the row has a number in a column to read, and nothing else in any of them.
    pub fn is_numbers(&self, named: &[usize], cells: &Cells) -> bool {
        let positions = self.positions(named, cells.count()).unwrap_or_default();
        let chosen = positions.into_iter().filter_map(|position| cells.get(position));
        let mut filled = chosen.filter(|cell| !cell.is_empty()).peekable();
        filled.peek().is_some() && filled.all(|cell| Number::parse(cell).is_some())
    }
}
