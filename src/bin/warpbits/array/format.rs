//! The formats of array files, and how one is recognised by its name or its first bytes.

use std::path::Path;

use super::{Failure, Result, npy_header};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Npy,
    Csv,
    Tsv,
    Txt,
    Raw,
}

impl FileFormat {
    /// Each format with its extension, which is also its name for `--format`.
    pub const NAMED: [(&str, Self); 5] = [
        ("npy", Self::Npy),
        ("csv", Self::Csv),
        ("tsv", Self::Tsv),
        ("txt", Self::Txt),
        ("raw", Self::Raw),
    ];

    pub fn named(name: &str) -> Option<Self> {
        let known = Self::NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known.map(|&(_, format)| format)
    }

    pub fn of(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }

    /// Guesses the format from the first bytes, for an input whose name does not show it.
    pub fn recognise(start: &[u8], has_dtype: bool) -> Result<Self> {
        let refuse = |what: &str| Err(Failure::usage(format!("this is {what}")));
        match (looks_like_numbers(start, has_dtype), has_dtype) {
            _ if start.starts_with(npy_header::MAGIC) => Ok(Self::Npy),
            (true, false) => Ok(Self::Txt),
            // Reading text as binary would succeed, but give nonsense.
            (true, true) => Err(Failure::usage(
                "this looks like text: add --format txt to read it so, or --format raw if it is binary",
            )),
            (false, true) => Ok(Self::Raw),
            _ if start.starts_with(&warpbits::file::MAGIC) => {
                refuse("a .wb file, not an array: decode it first")
            }
            _ if start.starts_with(b"PK\x03\x04") => refuse(
                "a zip archive, such as .npz or .xlsx: take out a .npy file, or save as .csv",
            ),
            _ if start.starts_with(b"\x1f\x8b") => refuse("compressed: pipe it through gunzip"),
            _ => Ok(Self::Raw),
        }
    }

    /// Returns the byte to write between the values of a line, or `None` if this is not text.
    pub fn separator(self) -> Option<u8> {
        match self {
            Self::Csv => Some(b','),
            Self::Tsv => Some(b'\t'),
            Self::Txt => Some(b' '),
            Self::Npy | Self::Raw => None,
        }
    }
}

/// Whether `start` is all printable, and has a line that holds only numbers. A few bytes of binary
/// can be digits by chance, so if `could_be_binary` is set, the line must also have a line end.
fn looks_like_numbers(start: &[u8], could_be_binary: bool) -> bool {
    let is_numbers = |line: &[u8]| {
        (line.ends_with(b"\n") || !could_be_binary)
            && line.iter().any(u8::is_ascii_digit)
            && line.iter().all(|byte| b"0123456789+-.,;eEnNaAiIfF\" \t\r\n".contains(byte))
    };
    let is_printable = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    start.iter().all(is_printable) && start.split_inclusive(|&byte| byte == b'\n').any(is_numbers)
}
