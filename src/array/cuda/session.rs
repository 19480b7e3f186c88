//! Packs and unpacks single arrays on one GPU. The data may be on the host or on any GPU.

use std::ops::RangeInclusive;

use super::coder::{Coder, Request};
use super::memory::{Allocation, Span};
use crate::array::bytes::{AnyFormat, Bytes, BytesMut, StreamBytes};
use crate::array::index::index_len;
use crate::gpu::Gpu;
use crate::gpu::raw::{Call, Direction};
use crate::layout::fixed::record::{row_alignment, row_bytes};
use crate::stream::NewStream;
use crate::{ElementType, Error, Layout, LayoutKind, Result, Segments};

/// Runs calls on one GPU, and keeps its kernels and buffers so that the next call can reuse them.
///
/// Input that a kernel cannot read where it is, because it is misaligned or on another device, is
/// first copied to one of the buffers. That is called staging.
#[derive(Debug)]
pub(crate) struct Session {
    gpu: &'static Gpu,
    packer: Option<Coder>,
    unpacker: Option<Coder>,
    values: Allocation,
    widths: Allocation,
    words: Allocation,
    index: Allocation,
    offsets: Allocation,
}

impl Session {
    pub(crate) fn new(ordinal: usize) -> Result<Self> {
        let gpu = Gpu::shared(ordinal)?;
        let [values, widths, words, index, offsets] =
            std::array::from_fn(|_| Allocation::empty(gpu));
        Ok(Self { gpu, packer: None, unpacker: None, values, widths, words, index, offsets })
    }

    /// Returns the range of the finite values, leaving out those whose bit pattern is `fill`.
    pub(crate) fn range(
        &mut self,
        element: ElementType,
        values: Bytes<'_>,
        fill: Option<u64>,
    ) -> Result<Option<RangeInclusive<f64>>> {
        let values = stage(values, element.byte_len(), &mut self.values)?;
        self.gpu.range_of(element, &values.into_slice()?, fill)
    }

    /// Counts how often each symbol of `layout`'s code occurs in `values`.
    pub(crate) fn histogram(
        &mut self,
        element: ElementType,
        values: Bytes<'_>,
        layout: &Layout,
    ) -> Result<Vec<u64>> {
        let values = stage(values, element.byte_len(), &mut self.values)?;
        self.gpu.count_symbols(element, &values.into_slice()?, layout)
    }

    /// Packs `values` after a copy of the stream `before`. Returns the new stream and the offsets
    /// of any segments, both of which borrow the session's buffers.
    pub(crate) fn pack(
        &mut self,
        values: Bytes<'_>,
        row: &[ElementType],
        AnyFormat { format, widths }: AnyFormat<'_>,
        NewStream { before, segments, max_bits }: NewStream<'_>,
    ) -> Result<(StreamBytes<'_>, Bytes<'_>)> {
        let (request, count) = (Request { format, row, segments }, values.len() / row_bytes(row));
        let coder = Coder::reused(&mut self.packer, self.gpu, Direction::Pack, request)?;
        let values = stage(values, row_alignment(row), &mut self.values)?;
        let widths = stage(widths, 1, &mut self.widths)?;
        let offset_count = segments.map_or(0, |segments| segments.count(count) + 1);
        let offsets = self.offsets.reserve(8 * offset_count as u64)?;
        let index = self.index.reserve(8 * written_index_len(request, count) as u64)?;

        let mut write = |room_bits: u64| {
            let words = self.words.reserve(4 * room_bits.div_ceil(32))?;
            copy_words(Bytes::Host(before.as_bytes()), words)?;
            // The kernel may leave a part of the index's last entry unwritten.
            index.slice(index.len().saturating_sub(8)..index.len()).start_clearing()?;
            let call = Call {
                words: words.address(),
                capacity_bits: 8 * words.len() as u64,
                start_bit: Some(before.bit_len()),
                index: index.array(8),
                segment_offsets: offsets.array(8),
                ..Call::default()
            };
            // SAFETY: the values are aligned, and all that is written is the session's own.
            unsafe { coder.run(values, widths, segments, call) }
        };
        let bit_len = match write(before.bit_len().saturating_add(likely_bits(request, count))) {
            Err(Error::OutputTooSmall { needed_bits, .. }) if needed_bits <= max_bits => {
                write(needed_bits)
            }
            outcome => outcome,
        }?;
        if bit_len > max_bits {
            return Err(Error::OutputTooSmall { needed_bits: bit_len, capacity_bits: max_bits });
        }
        let bytes = Bytes::Gpu(self.words.span().slice(0..4 * bit_len.div_ceil(32) as usize));
        Ok((StreamBytes { bytes, bit_len, index: Bytes::Gpu(index) }, Bytes::Gpu(offsets)))
    }

    /// Gives up the words and the index of the session's only `pack`, whose stream had `bit_len` bits.
    pub(crate) fn into_stream(self, bit_len: u64) -> Result<(Allocation, Allocation)> {
        Ok((self.words.shrunk_to(4 * bit_len.div_ceil(32))?, self.index))
    }

    /// Fills `values` from the stream, starting at `bit_offset`. Returns the bit at which they end.
    pub(crate) fn unpack(
        &mut self,
        stream: StreamBytes<'_>,
        (bit_offset, segments): (u64, Option<&Segments>),
        AnyFormat { format, widths }: AnyFormat<'_>,
        values: BytesMut<'_>,
        row: &[ElementType],
    ) -> Result<u64> {
        let request = Request { format, row, segments };
        let coder = Coder::reused(&mut self.unpacker, self.gpu, Direction::Unpack, request)?;
        let widths = stage(widths, 1, &mut self.widths)?;
        let call = Call {
            words: stage_words(stream.bytes, &mut self.words)?.address(),
            capacity_bits: stream.bit_len,
            start_bit: Some(bit_offset),
            index: stage(stream.index, 8, &mut self.index)?.array(8),
            ..Call::default()
        };
        let ordinal = self.values.span().ordinal();
        let in_place = readable_in_place(values.as_bytes(), row_alignment(row), ordinal).is_some();
        let target = match values {
            BytesMut::Gpu(span) if in_place => span,
            _ => self.values.reserve(values.as_bytes().len() as u64)?,
        };
        // SAFETY: the stream's words hold its bits, and the target is aligned and may be written.
        let end_bit = unsafe { coder.run(target, widths, segments, call) }?;
        if !in_place {
            Bytes::Gpu(target).copy_to(values)?;
        }
        Ok(end_bit)
    }
}

/// Returns the number of index entries to write along with the stream. It is zero for fixed or given
/// widths, whose reads gain nothing from an index, and for a stream with segments.
fn written_index_len(Request { format, segments, .. }: Request<'_>, count: usize) -> usize {
    let layout = format.layout().filter(|layout| layout.kind() != LayoutKind::Fixed);
    layout.filter(|_| segments.is_none()).map_or(0, |layout| index_len(layout, count))
}

/// Returns the capacity to allocate for the first attempt at packing.
///
/// This is the worst case, capped at about twice the size of the values, because the worst case of a
/// variable-length code can be far larger. If it is too small, `pack` tries again.
fn likely_bits(Request { format, row, segments }: Request<'_>, count: usize) -> u64 {
    let value_bits = 8 * (count * row_bytes(row)) as u64;
    let worst = format.layout().map_or(value_bits, |layout| layout.max_bits(row[0], count));
    let padding = segments.map_or(0, |segments| segments.max_padding_bits(count));
    worst.min(2 * value_bits + 64) + padding + 7
}

/// Returns `bytes` as a span if a kernel on GPU `ordinal` can use them without a copy, which means
/// that they are on that GPU and aligned.
pub(super) fn readable_in_place<'a>(
    bytes: Bytes<'a>,
    alignment: usize,
    ordinal: usize,
) -> Option<Span<'a>> {
    let Bytes::Gpu(span) = bytes else { return None };
    (span.ordinal() == ordinal && span.address().is_multiple_of(alignment as u64)).then_some(span)
}

/// Makes `bytes` readable by a kernel on `buffer`'s GPU, copying them to `buffer` only if needed.
fn stage<'a>(bytes: Bytes<'a>, alignment: usize, buffer: &'a mut Allocation) -> Result<Span<'a>> {
    if let Some(span) = readable_in_place(bytes, alignment, buffer.span().ordinal()) {
        return Ok(span);
    }
    let copy = buffer.reserve(bytes.len() as u64)?;
    bytes.copy_to(BytesMut::Gpu(copy)).map(|()| copy)
}

/// Stages a stream as `stage` does, but as whole 32-bit words, which is how kernels read it.
fn stage_words<'a>(bytes: Bytes<'a>, buffer: &'a mut Allocation) -> Result<Span<'a>> {
    let in_place = readable_in_place(bytes, 4, buffer.span().ordinal());
    if let Some(span) = in_place.filter(|span| span.len().is_multiple_of(4)) {
        return Ok(span);
    }
    let words = buffer.reserve(bytes.len().next_multiple_of(4) as u64)?;
    copy_words(bytes, words).map(|()| words)
}

/// Copies `bytes` to the start of `words`, and zeroes the rest of the word in which they end.
fn copy_words(bytes: Bytes<'_>, words: Span<'_>) -> Result<()> {
    words.slice(bytes.len()..bytes.len().next_multiple_of(4)).start_clearing()?;
    bytes.copy_to(BytesMut::Gpu(words.slice(0..bytes.len())))
}
