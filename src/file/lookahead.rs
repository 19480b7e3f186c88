//! An input that can be looked into and given bytes back, even if it is a pipe.

use std::io::{self, Read, Seek, SeekFrom};

#[derive(Debug)]
pub(super) struct Lookahead<R> {
    input: R,
    /// Read from the input. Those from `used` on have not been taken.
    ahead: Vec<u8>,
    used: usize,
    byte_offset: u64,
}

impl<R: Read> Lookahead<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input, ahead: Vec::new(), used: 0, byte_offset: 0 }
    }

    /// The offset of the next byte, from where the input stood at first.
    pub(super) fn byte_offset(&self) -> u64 {
        self.byte_offset
    }

    /// The next `len` bytes, or all that are left.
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

    /// Passes over bytes that [`peek`](Self::peek) gave.
    pub(super) fn consume(&mut self, len: usize) {
        self.used += len;
        self.byte_offset += len as u64;
    }

    /// Takes the next `len` bytes, or all that are left. Beyond an everyday chunk, the vector grows
    /// only as bytes arrive, so a false length costs no memory.
    pub(super) fn take(&mut self, len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(len.min(2 << 20) as usize);
        let held = len.min((self.ahead.len() - self.used) as u64) as usize;
        bytes.extend_from_slice(&self.ahead[self.used..][..held]);
        self.consume(held);
        let read = self.input.by_ref().take(len - held as u64).read_to_end(&mut bytes);
        self.byte_offset += (bytes.len() - held) as u64;
        read.map(|_| bytes)
    }

    /// Undoes the last [`take`](Self::take).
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

    /// The bytes from where the input stood at first to its end.
    pub(super) fn byte_len(&mut self) -> io::Result<u64> {
        let (start, position) = (self.start()?, self.input.stream_position()?);
        let end = self.input.seek(SeekFrom::End(0))?;
        self.input.seek(SeekFrom::Start(position))?;
        Ok(end.saturating_sub(start))
    }

    fn start(&mut self) -> io::Result<u64> {
        let read = self.byte_offset + (self.ahead.len() - self.used) as u64;
        Ok(self.input.stream_position()?.checked_sub(read).ok_or(io::ErrorKind::NotSeekable)?)
    }
}
