//! Rows in memory, of element types that are chosen at run time.

use std::ops::{Deref, DerefMut};

use warpbits::Element;

/// Bytes that are aligned for any element.
#[derive(Clone, Default)]
pub struct Buffer {
    words: Vec<u64>,
    byte_len: usize,
}

impl Buffer {
    /// Bytes that it gains may hold anything, so that one used for chunk after chunk is never
    /// cleared.
    pub fn resize(&mut self, byte_len: usize) {
        self.words.resize(self.words.len().max(byte_len.div_ceil(8)), 0);
        self.byte_len = byte_len;
    }

    pub fn values<T: Element>(&self) -> &[T] {
        &bytemuck::cast_slice(&self.words)[..self.byte_len / size_of::<T>()]
    }

    pub fn values_mut<T: Element>(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.byte_len / size_of::<T>()]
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
