//! Telling what a line holds from its comment.

/// Whether `text` is nothing but blanks, separators and quotes. `""` alone is not, because that is
/// how a missing value is written in a file of one column.
pub fn is_blank(text: &str) -> bool {
    let is_filler = |character: char| character.is_whitespace() || ",;|\"".contains(character);
    text.chars().all(is_filler) && text.trim() != "\"\""
}

/// Returns the text of a comment that takes the whole line, or `None` if the line is not one.
pub fn whole_line(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let is_comment = line.starts_with('%') || line.starts_with("//") || starts_comment(line);
    is_comment.then(|| line.trim_start_matches(['#', '%', '/']))
}

/// Returns the part of `line` before any comment that follows a blank, outside quotes.
pub fn before_trailing(line: &str) -> &str {
    if !line.contains('#') {
        return line;
    }
    let mut is_quoted = false;
    let start = line.bytes().enumerate().position(|(offset, byte)| {
        is_quoted ^= byte == b'"';
        byte == b'#'
            && !is_quoted
            && line[..offset].ends_with([' ', '\t'])
            && starts_comment(&line[offset..])
    });
    &line[..start.unwrap_or(line.len())]
}

fn starts_comment(text: &str) -> bool {
    // A spreadsheet shows a number that is too wide for its column as `####`.
    let is_overflow = || {
        let rest = text.trim_start_matches('#');
        text.starts_with("##") && rest.starts_with([',', ';', '\t', '|']) && !is_blank(rest)
    };
    text.starts_with('#') && !is_spreadsheet_error(text) && !is_overflow()
}

/// Whether `text` starts with a spreadsheet's error value, such as `#N/A` or `#DIV/0!`. Such a cell
/// stands where a value should, so taking it for a comment would drop data.
pub fn is_spreadsheet_error(text: &str) -> bool {
    let word = text.split([',', ';', '\t', '|', ' ']).next().unwrap_or(text);
    let is_capitals = word.bytes().all(|byte| !byte.is_ascii_lowercase());
    matches!(word, "#N/A" | "#NA" | "#NV")
        || (word.starts_with('#') && word.len() > 4 && is_capitals && word.ends_with(['!', '?']))
}
