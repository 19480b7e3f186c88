//! The stand-in for `cuda/batch.rs`.

use super::memory::{Allocation, Span, no_gpu};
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

pub(crate) fn allocate(_: usize, _: &[u64]) -> Result<Vec<Allocation>> {
    no_gpu()
}

pub(crate) fn unpack(
    _: usize,
    _: &Header,
    _: &[StreamBytes<'_>],
    _: &[Span<'_>],
) -> Result<Vec<Result<u64>>> {
    no_gpu()
}
