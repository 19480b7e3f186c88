//! [`Shared`], an input that can still seek after a decoder has taken ownership of it.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A handle to an input. All its clones have the same position.
pub struct Shared<R>(Arc<Mutex<R>>);

impl<R> Shared<R> {
    pub fn new(input: R) -> Self {
        Self(Arc::new(Mutex::new(input)))
    }

    fn input(&self) -> MutexGuard<'_, R> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<R: Seek> Shared<R> {
    /// Moves to `byte_offset`, and returns a handle for a new decoder to read from.
    pub fn at(&self, byte_offset: u64) -> io::Result<Self> {
        self.input().seek(SeekFrom::Start(byte_offset))?;
        Ok(Self(Arc::clone(&self.0)))
    }
}

impl<R: Read> Read for Shared<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.input().read(bytes)
    }
}
