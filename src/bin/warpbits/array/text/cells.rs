//! Splitting a row of text into cells, with the CSV parser.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

/// What stands between two cells. Each has the value of its byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Separator {
    Semicolon = b';',
    Bar = b'|',
    Tab = b'\t',
    Comma = b',',
    /// Any sequence of spaces and tabs.
    Blanks = b' ',
}

/// The cells of one row.
pub struct Cells {
    pub separator: Separator,
    parser: Reader,
    /// The row's lines, each with an LF.
    text: String,
    /// Where each cell lies in the text, without the blanks and quotes around it.
    ranges: Vec<Range<u32>>,
    /// Where a quoted cell starts, if it goes on past the end of the text.
    open_cell: Option<usize>,
}

impl Cells {
    pub fn new(separator: Separator) -> Self {
        let parser = ReaderBuilder::new()
            .delimiter(separator as u8)
            .terminator(Terminator::Any(b'\n'))
            .build();
        Self { separator, parser, text: String::new(), ranges: Vec::new(), open_cell: None }
    }

    /// Starts a new row with `line`. A line with nothing on it has one cell, which is empty.
    pub fn split(&mut self, line: &str) -> &Self {
        if self.open_cell.take().is_some() {
            self.parser.reset();
        }
        self.text.clear();
        self.ranges.clear();
        self.add_line(line);
        self
    }

    /// Whether the row's last cell has a quote that is not closed, so that it needs another line.
    pub fn is_open(&self) -> bool {
        self.open_cell.is_some()
    }

    /// Splits another line of the row. The row must be new, or [open](Self::is_open).
    pub fn add_line(&mut self, line: &str) {
        let mut offset = self.text.len();
        match self.separator {
            Separator::Blanks => {
                self.text.extend(line.trim().chars().map(|c| if c == '\t' { ' ' } else { c }));
            }
            _ => self.text += line,
        }
        self.text.push('\n');

        // Only the cells' ends are needed, so the parser's copy of their text is thrown away.
        let (bytes, mut copy) = (self.text.as_bytes(), [0; 64]);
        let is_padding = |byte| byte == b' ' || (byte == b'\t' && self.separator != Separator::Tab);
        loop {
            let start = *self.open_cell.get_or_insert_with(|| {
                // The parser takes a quote for a quote only if it is the first byte of the cell.
                offset += bytes[offset..].iter().take_while(|&&byte| is_padding(byte)).count();
                offset
            });
            let result = if self.ranges.is_empty() && bytes[start] == b'\n' {
                offset += 1;
                ReadFieldResult::Field { record_end: true }
            } else {
                let (result, len, _) = self.parser.read_field(&bytes[offset..], &mut copy);
                offset += len;
                result
            };
            match result {
                ReadFieldResult::OutputFull => {}
                // Between blanks, an open quote is likelier to be a part of a title than the start of
                // a cell with several lines. So it ends with its line.
                ReadFieldResult::InputEmpty if self.separator == Separator::Blanks => {
                    self.ranges.push(start as u32..offset as u32 - 1);
                    self.open_cell = None;
                    return self.parser.reset();
                }
                ReadFieldResult::InputEmpty | ReadFieldResult::End => return,
                ReadFieldResult::Field { record_end } => {
                    let cell = unquoted(&self.text[start..offset - 1]);
                    let start = cell.as_ptr().addr() - bytes.as_ptr().addr();
                    self.ranges.push(start as u32..(start + cell.len()) as u32);
                    self.open_cell = None;
                    if record_end {
                        return;
                    }
                }
            }
        }
    }

    /// The whole row, without the blanks around it.
    pub fn text(&self) -> &str {
        self.text.trim()
    }

    pub fn byte_len(&self) -> usize {
        self.text.len()
    }

    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    /// The number of cells that are not empty.
    pub fn filled_count(&self) -> usize {
        self.ranges.iter().filter(|range| !range.is_empty()).count()
    }

    pub fn get(&self, column: usize) -> Option<&str> {
        self.ranges.get(column).map(|range| &self.text[range.start as usize..range.end as usize])
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.count()).filter_map(|column| self.get(column))
    }
}

fn unquoted(cell: &str) -> &str {
    let cell = cell.trim();
    let within = |quote| cell.strip_prefix(quote)?.strip_suffix(quote).map(str::trim);
    within('"').or_else(|| within('\'')).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(separator: Separator, line: &str) -> Vec<String> {
        Cells::new(separator).split(line).iter().map(String::from).collect()
    }

    #[test]
    fn quotes_protect_separators_even_after_a_blank() {
        assert_eq!(split(Separator::Comma, r#" "1,5" , 'x',,"1"2"#), ["1,5", "x", "", "\"1\"2"]);
        assert_eq!(split(Separator::Blanks, " 1 \t \"a b\"\t"), ["1", "a b"]);
        assert_eq!(split(Separator::Blanks, "1 \"a b"), ["1", "\"a b"]);
        assert_eq!(split(Separator::Tab, "\t1\t"), ["", "1", ""]);
    }

    #[test]
    fn a_quoted_cell_can_span_lines() {
        let mut cells = Cells::new(Separator::Comma);
        assert!(cells.split("1,\"a").is_open());
        cells.add_line("");
        cells.add_line("b\",2");
        assert_eq!(Vec::from_iter(cells.iter()), ["1", "a\n\nb", "2"]);
    }
}
