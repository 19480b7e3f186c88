//! Host memory for elements whose type is chosen at run time.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::error::zeroed_vec;
use crate::{Element, Result};

/// Bytes that are aligned for any element type. It dereferences to them.
#[derive(Clone, Default)]
pub struct Buffer {
    words: Vec<u64>,
    byte_len: usize,
}

impl Buffer {
    /// Zeros, or an error if there is no memory for them.
    pub(super) fn zeros(byte_len: u64) -> Result<Self> {
        Ok(Self { words: zeroed_vec(byte_len.div_ceil(8))?, byte_len: byte_len as usize })
    }

    /// Changes its length. The bytes that it gains may hold anything, so that a buffer which is
    /// used again and again is never cleared.
    pub fn resize(&mut self, byte_len: usize) {
        self.words.resize(self.words.len().max(byte_len.div_ceil(8)), 0);
        self.byte_len = byte_len;
    }

    /// Its bytes as elements. Any bytes after the last whole element are left out.
    pub fn values<T: Element>(&self) -> &[T] {
        &bytemuck::cast_slice(&self.words)[..self.byte_len / size_of::<T>()]
    }

    /// The same, to be changed.
    pub fn values_mut<T: Element>(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.byte_len / size_of::<T>()]
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Buffer({} bytes)", self.byte_len)
    }
}

impl From<&[u8]> for Buffer {
    fn from(bytes: &[u8]) -> Self {
        Self { words: bytemuck::pod_collect_to_vec(bytes), byte_len: bytes.len() }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.values()
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.values_mut()
    }
}
