//! An input in which a reader can peek ahead and put bytes back, even if it is a pipe. Recovery
//! from damage needs both.

use std::io::{self, Read, Seek, SeekFrom};

#[derive(Debug)]
pub(super) struct Lookahead<R> {
    input: R,
    /// Bytes that have been read from the input. Those from `used` on have not been consumed yet.
    ahead: Vec<u8>,
    used: usize,
    byte_offset: u64,
}

impl<R: Read> Lookahead<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input, ahead: Vec::new(), used: 0, byte_offset: 0 }
    }

    /// Returns the offset of the next byte. Offsets count from the input's position at the start.
    pub(super) fn byte_offset(&self) -> u64 {
        self.byte_offset
    }

    /// Returns the next `len` bytes, or all that are left, without consuming them.
    pub(super) fn peek(&mut self, len: usize) -> io::Result<&[u8]> {
        let missing = len.saturating_sub(self.ahead.len() - self.used);
        if missing > 0 {
            self.ahead.drain(..self.used);
            self.used = 0;
            self.input.by_ref().take(missing as u64).read_to_end(&mut self.ahead)?;
        }
        let ahead = &self.ahead[self.used..];
        Ok(&ahead[..len.min(ahead.len())])
    }

    /// Consumes `len` of the bytes that [`peek`](Self::peek) returned.
    pub(super) fn consume(&mut self, len: usize) {
        self.used += len;
        self.byte_offset += len as u64;
    }

    /// Consumes and returns the next `len` bytes, or all that are left. Past the size of a typical
    /// chunk, the vector grows only as bytes arrive, so a false length cannot exhaust memory.
    pub(super) fn take(&mut self, len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(len.min(2 << 20) as usize);
        let held = len.min((self.ahead.len() - self.used) as u64) as usize;
        bytes.extend_from_slice(&self.ahead[self.used..][..held]);
        self.consume(held);
        let read = self.input.by_ref().take(len - held as u64).read_to_end(&mut bytes);
        self.byte_offset += (bytes.len() - held) as u64;
        read.map(|_| bytes)
    }

    /// Puts back the bytes that the last [`take`](Self::take) returned.
    pub(super) fn give_back(&mut self, mut bytes: Vec<u8>) {
        self.byte_offset -= bytes.len() as u64;
        bytes.extend_from_slice(&self.ahead[self.used..]);
        (self.ahead, self.used) = (bytes, 0);
    }

    pub(super) fn get_ref(&self) -> &R {
        &self.input
    }

    pub(super) fn into_inner(self) -> R {
        self.input
    }
}

impl<R: Read + Seek> Lookahead<R> {
    pub(super) fn seek(&mut self, byte_offset: u64) -> io::Result<()> {
        let position = self.start()?.checked_add(byte_offset).ok_or(io::ErrorKind::InvalidInput)?;
        self.input.seek(SeekFrom::Start(position))?;
        (self.ahead, self.used, self.byte_offset) = (Vec::new(), 0, byte_offset);
        Ok(())
    }

    /// Returns the number of bytes from offset 0 to the end of the input.
    pub(super) fn byte_len(&mut self) -> io::Result<u64> {
        let (start, position) = (self.start()?, self.input.stream_position()?);
        let end = self.input.seek(SeekFrom::End(0))?;
        self.input.seek(SeekFrom::Start(position))?;
        Ok(end.saturating_sub(start))
    }

    /// Returns the position of offset 0 in the underlying input.
    fn start(&mut self) -> io::Result<u64> {
        let read = self.byte_offset + (self.ahead.len() - self.used) as u64;
        Ok(self.input.stream_position()?.checked_sub(read).ok_or(io::ErrorKind::NotSeekable)?)
    }
}
