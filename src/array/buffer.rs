//! Host memory for elements whose type is chosen at run time.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::error::zeroed_vec;
use crate::{Element, Result};

/// A byte buffer that is aligned for any element type. It dereferences to `[u8]`.
#[derive(Clone, Default)]
pub struct Buffer {
    words: Vec<u64>,
    byte_len: usize,
}

impl Buffer {
    /// Allocates `byte_len` zero bytes, or returns an error if there is not enough memory.
    pub(super) fn zeros(byte_len: u64) -> Result<Self> {
        Ok(Self { words: zeroed_vec(byte_len.div_ceil(8))?, byte_len: byte_len as usize })
    }

    /// Sets the length. Any bytes that this adds have unspecified values, which saves clearing a
    /// buffer each time it is reused.
    pub fn resize(&mut self, byte_len: usize) {
        self.words.resize(self.words.len().max(byte_len.div_ceil(8)), 0);
        self.byte_len = byte_len;
    }

    /// Returns the bytes as values of type `T`. Any bytes after the last whole value are left out.
    pub fn values<T: Element>(&self) -> &[T] {
        &bytemuck::cast_slice(&self.words)[..self.byte_len / size_of::<T>()]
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
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.byte_len]
    }
}
