//! The formats of array files, and how one is recognised by its name or its first bytes.

use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use super::{Failure, Result, containers, npy_header, npz, safetensors};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Npy,
    Npz,
    Safetensors,
    Csv,
    Tsv,
    Txt,
    Raw,
}

impl FileFormat {
    /// Each format with its extension, which is also its name for `--format`.
    pub const NAMED: [(&str, Self); 7] = [
        ("npy", Self::Npy),
        ("npz", Self::Npz),
        ("safetensors", Self::Safetensors),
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

    /// Works out the format of a file from its first bytes, and from the format that its extension
    /// names, if any. It refuses a well-known container that cannot be read.
    pub fn recognise(start: &[u8], named: Option<Self>, has_dtype: bool) -> Result<Self> {
        if let Some(format) = named.filter(|format| !format.is_text()) {
            return Ok(format);
        }
        if start.starts_with(npy_header::MAGIC) {
            return Ok(Self::Npy);
        } else if npz::is_start(start) {
            return Ok(Self::Npz);
        } else if safetensors::is_start(start) {
            return Ok(Self::Safetensors);
        }
        let text = as_text(start);
        let has_numbers = text.as_ref().is_some_and(|text| has_numbers(text, has_dtype));
        // A table's header can have a container's signature among its words.
        if text.is_none() || (named.is_none() && !has_numbers) {
            containers::refuse(start)?;
        }
        match (named, has_numbers, has_dtype) {
            (Some(format), ..) => Ok(format),
            (_, true, false) => Ok(Self::Txt),
            // Reading text as binary would succeed, but give nonsense.
            (_, true, true) => Err(Failure::usage(
                "this looks like text: add --format txt to read it so, or --format raw if it is binary",
            )),
            (_, false, _) => Ok(Self::Raw),
        }
    }

    pub fn name(self) -> &'static str {
        Self::NAMED.iter().find(|&&(_, known)| known == self).map_or("", |(name, _)| name)
    }

    pub fn is_text(self) -> bool {
        self.separator().is_some()
    }

    /// Returns the byte to write between the values of a line, or `None` if this is not text.
    pub fn separator(self) -> Option<u8> {
        match self {
            Self::Csv => Some(b','),
            Self::Tsv => Some(b'\t'),
            Self::Txt => Some(b' '),
            Self::Npy | Self::Npz | Self::Safetensors | Self::Raw => None,
        }
    }

    /// Whether a file holds arrays by name, and may hold several.
    pub fn is_archive(self) -> bool {
        matches!(self, Self::Npz | Self::Safetensors)
    }

    /// Whether reading needs an input that can seek. Text does because it is read twice.
    pub fn needs_seeking(self) -> bool {
        self.is_archive() || self.is_text()
    }
}

/// Returns `start` as UTF-8, if it is all printable.
fn as_text(start: &[u8]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    DecodeReaderBytes::new(start).read_to_end(&mut text).ok()?;
    text.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace()).then_some(text)
}

/// Whether `text` has a line that holds only numbers. A few bytes of binary can be digits by
/// chance, so if `could_be_binary` is set, the line must also have a line end.
fn has_numbers(text: &[u8], could_be_binary: bool) -> bool {
    text.split_inclusive(|&byte| byte == b'\n').any(|line| {
        (line.ends_with(b"\n") || !could_be_binary)
            && line.iter().any(u8::is_ascii_digit)
            && line.iter().all(|byte| b"0123456789+-.,;|eEnNaAiIfF\" \t\r\n".contains(byte))
    })
}
