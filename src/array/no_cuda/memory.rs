//! The stand-in for `cuda/memory.rs`.

use std::convert::Infallible;
use std::ops::Range;

use crate::{Error, Result};

pub(crate) fn no_gpu<T>() -> Result<T> {
    Err(Error::NoGpu { reason: "this program was built without the `cuda` feature".into() })
}

pub(crate) fn start(_ordinal: usize) -> Result<()> {
    no_gpu()
}

pub(crate) fn describe_gpus() -> Result<Vec<String>> {
    no_gpu()
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Span<'a>(&'a Infallible);

impl Span<'_> {
    pub(crate) unsafe fn new(_ordinal: usize, _address: u64, _len: usize) -> Result<Self> {
        no_gpu()
    }

    pub(crate) fn ordinal(self) -> usize {
        match *self.0 {}
    }

    pub(crate) fn address(self) -> u64 {
        match *self.0 {}
    }

    pub(crate) fn len(self) -> usize {
        match *self.0 {}
    }

    pub(crate) fn slice(self, _range: Range<usize>) -> Self {
        self
    }

    pub(crate) fn upload(self, _from: &[u8]) -> Result<()> {
        no_gpu()
    }

    pub(crate) fn download(self, _to: &mut [u8]) -> Result<()> {
        no_gpu()
    }

    pub(crate) fn copy_from(self, _from: Span<'_>) -> Result<()> {
        no_gpu()
    }
}

#[derive(Debug)]
pub(crate) struct Allocation(Infallible);

impl Allocation {
    pub(crate) fn new(_ordinal: usize, _byte_len: u64) -> Result<Self> {
        no_gpu()
    }

    pub(crate) fn zeros(_ordinal: usize, _byte_len: u64) -> Result<Self> {
        no_gpu()
    }

    pub(crate) fn span(&self) -> Span<'_> {
        Span(&self.0)
    }
}
