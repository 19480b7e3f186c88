//! A sliding window over an input, so that overlapping ranges of bytes can be read even from a
//! pipe.

use std::io::Read;
use std::ops::Range;

use crate::failure::Result;
use crate::input::Input;

pub struct Window {
    pub input: Input,
    /// The bytes in the window. They end at the input's current position.
    bytes: Vec<u8>,
}

impl Window {
    pub fn new(input: Input) -> Self {
        Self { input, bytes: Vec::new() }
    }

    /// Returns the bytes in `range`, or fewer if the input ends first. Earlier bytes are dropped,
    /// so no range may start before the previous one.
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
