//! The bytes of an input that are wanted, as it goes by.

use std::io::Read;
use std::ops::Range;

use crate::failure::Result;
use crate::input::Input;

pub struct Window {
    pub input: Input,
    /// They end where the input stands.
    bytes: Vec<u8>,
}

impl Window {
    pub fn new(input: Input) -> Self {
        Self { input, bytes: Vec::new() }
    }

    /// Those of `range` that exist. No range may start before an earlier one.
    pub fn get(&mut self, range: Range<u64>) -> Result<&[u8]> {
        let kept =
            self.input.byte_offset().saturating_sub(range.start).min(self.bytes.len() as u64);
        self.bytes.drain(..self.bytes.len() - kept as usize);
        if self.input.byte_offset() < range.start {
            self.input.skip_to(range.start)?;
        }
        let missing = range.end.saturating_sub(range.start + kept);
        self.bytes.reserve(missing as usize);
        self.input.by_ref().take(missing).read_to_end(&mut self.bytes)?;
        Ok(&self.bytes[..self.bytes.len().min((range.end - range.start) as usize)])
    }
}
