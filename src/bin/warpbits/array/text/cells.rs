//! Splitting a line of text into cells, and removing its comment.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Semicolon,
    Tab,
    Comma,
    /// Any sequence of spaces and tabs.
    Blanks,
}

impl Separator {
    fn is(self, byte: u8) -> bool {
        match self {
            Self::Semicolon => byte == b';',
            Self::Tab => byte == b'\t',
            Self::Comma => byte == b',',
            Self::Blanks => byte == b' ' || byte == b'\t',
        }
    }

    /// Returns the byte range of the cell at `*start`, without the blanks and quotes around it, and
    /// moves `*start` to the next cell. Returns `None` after the last.
    pub fn next_cell(self, line: &str, start: &mut usize) -> Option<Range<usize>> {
        let bytes = line.as_bytes();
        if self == Self::Blanks {
            *start += bytes.get(*start..)?.iter().position(|&byte| !self.is(byte))?;
        }
        let mut is_quoted = false;
        let rest = bytes.get(*start..)?;
        let len = rest.iter().position(|&byte| {
            is_quoted ^= byte == b'"';
            !is_quoted && self.is(byte)
        });
        let whole = &line[*start..][..len.unwrap_or(rest.len())];
        *start += whole.len() + 1;
        let cell = whole.trim();
        let unquoted = |quote| cell.strip_prefix(quote)?.strip_suffix(quote).map(str::trim);
        let cell = unquoted('"').or_else(|| unquoted('\'')).unwrap_or(cell);
        let offset = cell.as_ptr().addr() - line.as_ptr().addr();
        Some(offset..offset + cell.len())
    }

    pub fn cells(self, line: &str) -> impl Iterator<Item = &str> + Clone {
        let mut start = 0;
        std::iter::from_fn(move || self.next_cell(line, &mut start).map(|cell| &line[cell]))
    }
}

/// Returns a line without its comment, or `None` if that leaves only blanks and separators.
pub fn content(line: &str) -> Option<&str> {
    let start = line.trim_start();
    if start.starts_with('%') || start.starts_with("//") {
        return None;
    }
    let comment = line.match_indices('#').map(|(offset, _)| offset).find(|&offset| {
        let (before, after) = line.split_at(offset);
        (before.is_empty() || before.ends_with([' ', '\t'])) && !is_spreadsheet_error(after)
    });
    // DOS ends a text file with Ctrl-Z.
    let line = line[..comment.unwrap_or(line.len())].trim_end_matches('\x1a');
    let is_filler = |character: char| character.is_whitespace() || ",;\"".contains(character);
    // `""` alone is how a missing value is written in a file of one column.
    (!line.chars().all(is_filler) || line.trim() == "\"\"").then_some(line)
}

/// Whether `text` starts with a spreadsheet's error value, such as `#N/A` or `#DIV/0!`. Such a cell
/// stands where a value should, so taking it for a comment would drop data.
pub fn is_spreadsheet_error(text: &str) -> bool {
    let word = text.split([',', ';', '\t', ' ']).next().unwrap_or(text);
    let is_capitals = word.bytes().all(|byte| !byte.is_ascii_lowercase());
    matches!(word, "#N/A" | "#NA" | "#NV")
        || (word.starts_with('#') && word.len() > 4 && is_capitals && word.ends_with(['!', '?']))
}
