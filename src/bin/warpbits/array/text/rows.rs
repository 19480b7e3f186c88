//! Reading a text file as rows of cells, once its separator is known.

use std::io::{Read, Seek};

use super::cells::{Cells, Separator};
use super::lines::{Lines, MAX_LINE_BYTES};
use super::{Failure, Result, comments};

#[derive(Clone, Copy, PartialEq)]
pub enum RowKind {
    /// The line has nothing but blanks and separators.
    Blank,
    /// The whole line is a comment. Its cells are those of its text, which may name the columns.
    Comment,
    Cells,
}

/// What a line holds, before it is split into cells.
pub struct Content<'a> {
    pub kind: RowKind,
    pub text: &'a str,
    pub has_comment: bool,
}

impl<'a> Content<'a> {
    /// If `may_have_words` is set, the cells may hold any text, so only a whole line can be a
    /// comment.
    pub fn of(line: &'a str, may_have_words: bool) -> Self {
        // DOS ends a text file with Ctrl-Z.
        let line = line.trim_end_matches('\x1a');
        if let Some(text) = comments::whole_line(line) {
            return Self { kind: RowKind::Comment, text, has_comment: true };
        }
        let text = if may_have_words { line } else { comments::before_trailing(line) };
        let kind = if comments::is_blank(text) { RowKind::Blank } else { RowKind::Cells };
        Self { kind, text, has_comment: text.len() < line.len() }
    }
}

pub struct Rows<R> {
    lines: Lines<R>,
    may_have_words: bool,
    pub kind: RowKind,
    pub has_comment: bool,
    pub cells: Cells,
    /// The number of the row's first line.
    pub line: u64,
}

impl<R: Read + Seek> Rows<R> {
    /// Starts before the first row. `has_chosen_columns` says that some columns are not read, and
    /// so need not be numbers.
    pub fn new(
        mut lines: Lines<R>,
        separator: Separator,
        has_chosen_columns: bool,
    ) -> Result<Self> {
        lines.rewind()?;
        let may_have_words = has_chosen_columns && separator != Separator::Blanks;
        let (kind, cells) = (RowKind::Blank, Cells::new(separator));
        Ok(Self { lines, may_have_words, kind, has_comment: false, cells, line: 0 })
    }

    pub fn rewind(&mut self) -> Result<()> {
        self.lines.rewind()
    }

    /// The number of the row's last line.
    pub fn last_line(&self) -> u64 {
        self.lines.number
    }

    /// Moves to the next row, and returns false if there is none.
    pub fn advance(&mut self) -> Result<bool> {
        if !self.lines.advance()? {
            return Ok(false);
        }
        let Content { kind, text, has_comment } =
            Content::of(&self.lines.text, self.may_have_words);
        (self.kind, self.has_comment, self.line) = (kind, has_comment, self.lines.number);
        self.cells.split(text);
        while kind == RowKind::Cells && self.cells.is_open() {
            let is_too_long = self.cells.byte_len() > MAX_LINE_BYTES;
            if is_too_long || !self.lines.advance()? {
                let limit = if is_too_long { " within the limit of 16 MiB" } else { "" };
                let message = format!("line {}: a quote is not closed{limit}", self.line);
                return Err(Failure::data(message));
            }
            self.cells.add_line(&self.lines.text);
        }
        Ok(true)
    }
}
