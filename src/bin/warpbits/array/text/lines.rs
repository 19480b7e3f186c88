//! Reading a text file as numbered lines.
//!
//! The CSV parser is given one line at a time. It could find the line ends itself, but it counts
//! only LF, passes over blank lines, and would take a quote in a comment for the start of a cell.

use std::io::{BufRead, BufReader, Read, Seek};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::super::shared::Shared;
use super::{Failure, Result};

/// The most bytes in a line, or in a row whose quoted cells span several lines.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// The file as UTF-8. A byte order mark makes the decoder convert it from UTF-16.
type Decoded<R> = BufReader<DecodeReaderBytes<Shared<R>, Vec<u8>>>;

pub struct Lines<R> {
    input: Shared<R>,
    decoded: Decoded<R>,
    /// The number of lines to pass over at the start.
    skipped_count: u64,
    /// Whether the last line ended with CR, so that an LF after it is part of the same line end.
    follows_return: bool,
    bytes: Vec<u8>,
    /// The current line, with no line end. Bytes that are not UTF-8 have been replaced.
    pub text: String,
    /// The current line's number, counted from 1.
    pub number: u64,
}

impl<R: Read + Seek> Lines<R> {
    pub fn new(input: R, skipped_count: u64) -> Result<Self> {
        let input = Shared::new(input);
        let (decoded, bytes, text) = (decode(&input)?, Vec::new(), String::new());
        Ok(Self { input, decoded, skipped_count, follows_return: false, bytes, text, number: 0 })
    }

    pub fn rewind(&mut self) -> Result<()> {
        (self.decoded, self.follows_return, self.number) = (decode(&self.input)?, false, 0);
        Ok(())
    }

    /// Moves to the next line that is not skipped, and returns false if there is none.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read_line()? {
            self.number += 1;
            if self.number > self.skipped_count {
                self.text.clear();
                // Files that were concatenated can have a byte order mark on later lines too.
                self.text += String::from_utf8_lossy(&self.bytes).trim_start_matches('\u{feff}');
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reads up to the next LF, CRLF or CR, and returns false if the file has ended.
    fn read_line(&mut self) -> Result<bool> {
        self.bytes.clear();
        if std::mem::take(&mut self.follows_return) && self.decoded.fill_buf()?.starts_with(b"\n") {
            self.decoded.consume(1);
        }
        loop {
            let rest = self.decoded.fill_buf()?;
            let end = rest.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            self.bytes.extend_from_slice(&rest[..end.unwrap_or(rest.len())]);
            if self.bytes.len() > MAX_LINE_BYTES {
                let message = format!("line {} is over the limit of 16 MiB", self.number + 1);
                return Err(Failure::data(message));
            }
            self.follows_return = end.is_some_and(|end| rest[end] == b'\r');
            let len = end.map_or(rest.len(), |end| end + 1);
            self.decoded.consume(len);
            if end.is_some() || len == 0 {
                return Ok(end.is_some() || !self.bytes.is_empty());
            }
        }
    }
}

fn decode<R: Read + Seek>(input: &Shared<R>) -> Result<Decoded<R>> {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input.at(0)?);
    Ok(BufReader::with_capacity(64 << 10, decoded))
}
