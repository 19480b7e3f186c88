//! Detecting what separates the cells of a text file.

use std::io::{Read, Seek};

use super::cells::Cells;
use super::cells::Separator::{self, Bar, Blanks, Comma, Semicolon, Tab};
use super::lines::Lines;
use super::rows::{Content, RowKind};
use super::{FileFormat, Request, Result};

/// Returns the separator of the first line of numbers or, if columns are chosen by name, of the
/// line that names them. With no such line it is the likeliest for the last line.
pub fn find(lines: &mut Lines<impl Read + Seek>, request: Request<'_>) -> Result<Separator> {
    let (options, format) = (request.text, request.format);
    let (has_names, has_columns) = (options.names().next().is_some(), !options.columns.is_empty());
    let mut splitters = [Semicolon, Bar, Tab, Comma, Blanks].map(Cells::new);
    let (mut likeliest, mut tabs) = (Comma, Cells::new(Tab));
    let mut heading_count = 0;
    while lines.advance()? {
        let Content { kind, text, .. } = Content::of(&lines.text, false);
        if kind == RowKind::Blank || (kind == RowKind::Comment && !has_names) {
            continue;
        }
        let mut is_first = kind == RowKind::Cells;
        for cells in &mut splitters {
            let is_likely = is_candidate(cells.separator, text, format);
            if is_likely && std::mem::take(&mut is_first) {
                likeliest = cells.separator;
            }
            if has_names {
                if is_likely && options.is_header(cells.split(text)) {
                    return Ok(cells.separator);
                }
            } else if is_likely && options.is_numbers(&[], cells.split(text)) {
                // Tabs that this separator takes for blanks may instead mark empty cells.
                let could_be_tabs = tabs.split(text).count() > cells.count()
                    && (has_columns || tabs.filled_count() == cells.filled_count());
                let is_tabs =
                    could_be_tabs && (heading_count == tabs.count() || is_rectangle(lines, tabs)?);
                return Ok(if is_tabs { Tab } else { cells.separator });
            }
        }
        // The header of a single column has no separator, even if its name has blanks.
        if options.is_header(tabs.split(text)) {
            return Ok(if format == FileFormat::Tsv { Tab } else { Comma });
        }
        heading_count = tabs.filled_count();
    }
    Ok(likeliest)
}

/// Whether `line` could have this separator. Every line has at least one candidate.
fn is_candidate(separator: Separator, line: &str, format: FileFormat) -> bool {
    let line = line.trim();
    match separator {
        Semicolon => line.contains(';'),
        Bar => line.contains('|'),
        // In a `.txt` file, consecutive tabs often only line the columns up.
        Tab if format == FileFormat::Txt && line.contains("\t\t") => false,
        Tab => line.contains('\t') || format == FileFormat::Tsv,
        Comma => line.contains(',') || !line.contains([' ', '\t']),
        Blanks => line.contains([' ', '\t']),
    }
}

/// Whether every later line has as many cells as the one that `cells` holds.
fn is_rectangle(lines: &mut Lines<impl Read + Seek>, mut cells: Cells) -> Result<bool> {
    let cell_count = cells.count();
    while lines.advance()? {
        let Content { kind, text, .. } = Content::of(&lines.text, false);
        if kind == RowKind::Cells && cells.split(text).count() != cell_count {
            return Ok(false);
        }
    }
    Ok(true)
}
