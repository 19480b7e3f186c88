//! The stand-in for `cuda/session.rs`.

use std::ops::RangeInclusive;

use super::memory::{Allocation, no_gpu};
use crate::array::bytes::{AnyFormat, Bytes, BytesMut, StreamBytes};
use crate::stream::NewStream;
use crate::{ElementType, Layout, Result, Segments};

#[derive(Debug)]
pub(crate) enum Session {}

impl Session {
    pub(crate) fn new(_ordinal: usize) -> Result<Self> {
        no_gpu()
    }

    pub(crate) fn range(
        &mut self,
        _: ElementType,
        _: Bytes<'_>,
        _: Option<u64>,
    ) -> Result<Option<RangeInclusive<f64>>> {
        no_gpu()
    }

    pub(crate) fn histogram(
        &mut self,
        _: ElementType,
        _: Bytes<'_>,
        _: &Layout,
    ) -> Result<Vec<u64>> {
        no_gpu()
    }

    pub(crate) fn pack(
        &mut self,
        _: Bytes<'_>,
        _: &[ElementType],
        _: AnyFormat<'_>,
        _: NewStream<'_>,
    ) -> Result<(StreamBytes<'_>, Bytes<'_>)> {
        no_gpu()
    }

    pub(crate) fn into_stream(self, _: u64) -> Result<(Allocation, Allocation)> {
        no_gpu()
    }

    pub(crate) fn unpack(
        &mut self,
        _: StreamBytes<'_>,
        _: (u64, Option<&Segments>),
        _: AnyFormat<'_>,
        _: BytesMut<'_>,
        _: &[ElementType],
    ) -> Result<u64> {
        no_gpu()
    }
}
