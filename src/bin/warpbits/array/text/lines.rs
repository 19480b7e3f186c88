//! Reading a text file as numbered lines, in UTF-8 or UTF-16 and with any kind of line end.

use std::io::{Read, Seek};

use super::super::binary::read_fully;
use super::{Failure, Result};

const MAX_LINE_BYTES: usize = 16 << 20;
/// The bytes that are read at a time. It is even, so that no UTF-16 code unit is split.
const BLOCK_BYTES: usize = 64 << 10;

pub struct Lines<R> {
    input: R,
    /// For a UTF-16 file, the function that reads a code unit in its byte order.
    unit: Option<fn([u8; 2]) -> u16>,
    block: Vec<u8>,
    used: usize,
    /// Whether the last line ended with CR, so that an LF after it is part of the same line end.
    follows_return: bool,
    /// The current line, with no line end. Bytes that are not UTF-8 have been replaced.
    pub text: String,
    /// The current line's number, counted from 1.
    pub number: u64,
}

impl<R: Read + Seek> Lines<R> {
    pub fn new(input: R) -> Result<Self> {
        let (block, text) = (Vec::new(), String::new());
        let mut lines =
            Self { input, unit: None, block, used: 0, follows_return: false, text, number: 0 };
        lines.rewind()?;
        Ok(lines)
    }

    pub fn rewind(&mut self) -> Result<()> {
        self.input.rewind()?;
        (self.unit, self.follows_return, self.number) = (None, false, 0);
        self.refill()?;
        self.unit = match self.block[..] {
            [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
            [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
            _ => None,
        };
        self.transcode();
        Ok(())
    }

    /// Moves to the next line, and returns false if there is none. A line ends with LF, CRLF or CR.
    pub fn advance(&mut self) -> Result<bool> {
        let mut line = std::mem::take(&mut self.text).into_bytes();
        line.clear();
        self.number += 1;
        loop {
            if self.used == self.block.len() && !self.refill()? {
                if line.is_empty() {
                    return Ok(false);
                }
                break;
            }
            if std::mem::take(&mut self.follows_return) && self.block[self.used] == b'\n' {
                self.used += 1;
                continue;
            }
            let rest = &self.block[self.used..];
            let end = rest.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            line.extend_from_slice(&rest[..end.unwrap_or(rest.len())]);
            if line.len() > MAX_LINE_BYTES {
                let message = format!("line {} is over the limit of 16 MiB", self.number);
                return Err(Failure::data(message));
            }
            self.follows_return = end.is_some_and(|end| rest[end] == b'\r');
            self.used += end.map_or(rest.len(), |end| end + 1);
            if end.is_some() {
                break;
            }
        }
        // Files that were concatenated can have a byte order mark on later lines too.
        if line.starts_with("\u{feff}".as_bytes()) {
            line.drain(..'\u{feff}'.len_utf8());
        }
        self.text = String::from_utf8(line)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Ok(true)
    }

    fn refill(&mut self) -> Result<bool> {
        self.block.resize(BLOCK_BYTES, 0);
        let len = read_fully(&mut self.input, &mut self.block)?;
        self.block.truncate(len);
        self.used = 0;
        self.transcode();
        Ok(len > 0)
    }

    /// Converts the block to UTF-8 if the file is UTF-16. Each half of a surrogate pair becomes a
    /// replacement character, which loses nothing, since no number has such a character.
    fn transcode(&mut self) {
        let Some(unit) = self.unit else { return };
        let characters = self.block.chunks(2).map(|pair| {
            let character = pair.try_into().ok().and_then(|pair| char::from_u32(unit(pair).into()));
            character.unwrap_or(char::REPLACEMENT_CHARACTER)
        });
        self.block = characters.collect::<String>().into_bytes();
    }
}
