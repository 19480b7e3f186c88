//! The stand-in for `cuda/batch.rs`.

use super::memory::{Allocation, no_gpu};
use crate::Result;
use crate::array::bytes::{Bytes, StreamBytes};
use crate::file::Header;

pub(crate) fn pack(
    _: usize,
    _: &Header,
    _: &[Bytes<'_>],
) -> Result<Vec<Result<(Allocation, u64, Allocation)>>> {
    no_gpu()
}

pub(crate) fn unpack(
    _: usize,
    _: &Header,
    _: &[StreamBytes<'_>],
    _: Vec<u64>,
) -> Result<(Vec<Allocation>, Vec<Result<u64>>)> {
    no_gpu()
}
