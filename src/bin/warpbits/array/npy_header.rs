//! The header of a `.npy` file: a Python dictionary with three keys.
//!
//! npyz's reader is not used for this. It allocates the length that a header claims for itself,
//! and multiplies out the shape with no check for overflow.

use crate::failure::{Failure, Result};

pub const MAGIC: &[u8] = b"\x93NUMPY";

pub struct Header {
    /// The element type, such as `<f4`.
    pub descr: String,
    pub fortran_order: bool,
    pub shape: Vec<usize>,
}

impl Header {
    /// Also returns the offset in `file` at which the data start.
    pub fn parse(file: &[u8]) -> Result<(Self, usize)> {
        let cut = || Failure::data("the file ends within its .npy header");
        let rest = file.strip_prefix(MAGIC).ok_or_else(|| Failure::data("not a .npy file"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(cut)?;
        let len_bytes = match *version {
            [1, 0] => 2,
            [2 | 3, 0] => 4,
            [major, minor] => {
                return Err(Failure::data(format!(
                    ".npy version {major}.{minor} is not supported"
                )));
            }
        };
        let (len, rest) = rest.split_at_checked(len_bytes).ok_or_else(cut)?;
        let len = len.iter().rfold(0, |len, &byte| len << 8 | usize::from(byte));
        let (text, data) = rest.split_at_checked(len).ok_or_else(cut)?;
        let header = Text(&String::from_utf8_lossy(text)).dictionary().ok_or_else(|| {
            Failure::data("the .npy header is malformed, or describes a structured array")
        })?;
        Ok((header, file.len() - data.len()))
    }
}

/// What is left of the dictionary's text.
struct Text<'a>(&'a str);

impl<'a> Text<'a> {
    fn dictionary(mut self) -> Option<Header> {
        let (mut descr, mut fortran_order, mut shape) = (None, None, None);
        self.list("{", "}", |text| {
            let key = text.string()?;
            text.take(":")?;
            match key {
                "descr" => descr = Some(text.string()?.to_owned()),
                "fortran_order" => fortran_order = Some(text.boolean()?),
                "shape" => shape = Some(text.list("(", ")", Self::integer)?),
                _ => return None,
            }
            Some(())
        })?;
        let header = Header { descr: descr?, fortran_order: fortran_order?, shape: shape? };
        self.0.trim().is_empty().then_some(header)
    }

    /// Items between commas; one more comma may follow the last.
    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        self.take(open)?;
        let mut items = Vec::new();
        while self.take(close).is_none() {
            items.push(item(self)?);
            if self.take(",").is_none() {
                self.take(close)?;
                break;
            }
        }
        Some(items)
    }

    fn string(&mut self) -> Option<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.take(quote).is_some())?;
        let string;
        (string, self.0) = self.0.split_once(quote)?;
        Some(string)
    }

    fn boolean(&mut self) -> Option<bool> {
        self.take("True").map(|()| true).or_else(|| self.take("False").map(|()| false))
    }

    fn integer(&mut self) -> Option<usize> {
        let text = self.0.trim_start();
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        // Python 2 marks its long integers.
        self.0 = rest.strip_prefix('L').unwrap_or(rest);
        digits.parse().ok()
    }

    fn take(&mut self, token: &str) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(token)?;
        Some(())
    }
}
