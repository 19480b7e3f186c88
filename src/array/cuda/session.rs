//! Packs and unpacks single arrays on one GPU. The data may be on the host or on any GPU.

use std::ops::RangeInclusive;

use cudarc::driver::DevicePtr;

use super::memory::{Allocation, Span};
use crate::array::bytes::{Bytes, BytesMut, StreamBytes};
use crate::array::index::index_len;
use crate::gpu::Gpu;
use crate::gpu::coder::Coder;
use crate::gpu::raw::{Direction, Plan};
use crate::layout::fixed::record::{row_alignment, row_bytes};
use crate::layout::format::Fields;
use crate::stream::NewStream;
use crate::{ElementType, Error, Format, Layout, LayoutKind, Order, Result, Segments};

/// Runs calls on one GPU, and keeps its kernels and buffers so that the next call can reuse them.
///
/// Input that a kernel cannot read where it is, because it is misaligned or on another device, is
/// first copied to one of the buffers. That is called staging.
#[derive(Debug)]
pub(crate) struct Session {
    gpu: &'static Gpu,
    packer: Option<CachedCoder>,
    unpacker: Option<CachedCoder>,
    values: Allocation,
    widths: Allocation,
    words: Allocation,
    index: Allocation,
    offsets: Allocation,
}

/// A coder that is kept for reuse, with the settings that it was made for.
#[derive(Debug)]
struct CachedCoder {
    coder: Coder,
    /// This is `None` if the caller gives a width for each value instead of a layout.
    layout: Option<Layout>,
    order: Order,
    row: Vec<ElementType>,
    max_len: usize,
    has_segments: bool,
}

/// The arguments of one call that determine which coder and how much memory it needs.
#[derive(Clone, Copy)]
struct Request<'a> {
    format: Format<'a>,
    /// The element type of each field of an item.
    row: &'a [ElementType],
    /// The number of items.
    count: usize,
    segments: Option<&'a Segments>,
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
        self.gpu.range_of(element, &values.typed::<u8>(), fill)
    }

    /// Counts how often each symbol of `layout`'s code occurs in `values`.
    pub(crate) fn histogram(
        &mut self,
        element: ElementType,
        values: Bytes<'_>,
        layout: &Layout,
    ) -> Result<Vec<u64>> {
        let values = stage(values, element.byte_len(), &mut self.values)?;
        self.gpu.count_symbols(element, &values.typed::<u8>(), layout)
    }

    /// Packs `values` after a copy of the stream `before`. Returns the new stream and the offsets
    /// of any segments, both of which borrow the session's buffers.
    pub(crate) fn pack(
        &mut self,
        values: Bytes<'_>,
        row: &[ElementType],
        format: Format<'_>,
        NewStream { before, segments, max_bits }: NewStream<'_>,
    ) -> Result<(StreamBytes<'_>, Bytes<'_>)> {
        let request = Request { format, row, count: values.len() / row_bytes(row), segments };
        let (gpu, coder) = (self.gpu, request.coder(self.gpu, Direction::Pack, &mut self.packer)?);
        let values = stage(values, row_alignment(row), &mut self.values)?.typed::<u8>();
        let widths = request
            .widths()
            .map(|widths| stage(widths, 1, &mut self.widths))
            .transpose()?
            .map(Span::typed::<u8>);
        let gpu_segments = segments.map(|segments| gpu.upload_segments(segments)).transpose()?;
        let offset_count = segments.map_or(0, |segments| segments.count(request.count) + 1);
        let offsets = self.offsets.reserve(8 * offset_count as u64)?;
        let index = self.index.reserve(8 * request.index_len() as u64)?;

        let mut write = |room_bits: u64| {
            let mut stream =
                gpu.wrap(self.words.reserve(4 * room_bits.div_ceil(32))?.typed::<u32>(), 0)?;
            if before.bit_len() > 0 {
                stream.upload(before)?;
            }
            let (mut offsets, mut entries) = (offsets.typed::<u64>(), index.typed::<u64>());
            let mut cursor = stream.at(before.bit_len());
            if let Some(segments) = &gpu_segments {
                cursor = cursor.segments(segments).segment_offsets(&mut offsets);
            } else if index.len() > 0 {
                cursor = cursor.index(&mut entries);
            }
            let launched = coder.pack(
                &values,
                widths.as_ref().map(|widths| widths as &dyn DevicePtr<u8>),
                cursor,
            );
            // `bit_len` synchronises, and is called even if the launch failed. So the GPU has
            // always finished with the caller's memory when this returns.
            launched.and(stream.bit_len())
        };
        let bit_len = match write(before.bit_len().saturating_add(request.likely_bits())) {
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

    /// Fills `values` from the stream, starting at `bit_offset`. Returns the bit at which they end.
    pub(crate) fn unpack(
        &mut self,
        stream: StreamBytes<'_>,
        (bit_offset, segments): (u64, Option<&Segments>),
        format: Format<'_>,
        values: BytesMut<'_>,
        row: &[ElementType],
    ) -> Result<u64> {
        let byte_len = values.as_bytes().len();
        let request = Request { format, row, count: byte_len / row_bytes(row), segments };
        let (gpu, coder) =
            (self.gpu, request.coder(self.gpu, Direction::Unpack, &mut self.unpacker)?);
        let widths = request
            .widths()
            .map(|widths| stage(widths, 1, &mut self.widths))
            .transpose()?
            .map(Span::typed::<u8>);
        let gpu_segments = segments.map(|segments| gpu.upload_segments(segments)).transpose()?;
        let mut index = stage(stream.index, 8, &mut self.index)?.typed::<u64>();
        let words = stage_words(stream.bytes, &mut self.words)?;
        let in_place =
            readable_in_place(values.as_bytes(), row_alignment(row), self.values.span().ordinal())
                .is_some();
        let target = match values {
            BytesMut::Gpu(span) if in_place => span,
            _ => self.values.reserve(byte_len as u64)?,
        };

        let mut wrapped = gpu.wrap(words.typed::<u32>(), stream.bit_len)?;
        let mut cursor = wrapped.at(bit_offset);
        if stream.index.len() > 0 {
            cursor = cursor.index(&mut index);
        }
        if let Some(segments) = &gpu_segments {
            cursor = cursor.segments(segments);
        }
        let launched = coder.unpack(
            cursor,
            widths.as_ref().map(|widths| widths as &dyn DevicePtr<u8>),
            &mut target.typed::<u8>(),
        );
        let end_bit = launched.and(wrapped.read_end())?;
        if !in_place {
            Bytes::Gpu(target).copy_to(values)?;
        }
        Ok(end_bit)
    }
}

impl<'a> Request<'a> {
    /// Returns a coder for this request. It reuses the one in `slot` if that has the same settings
    /// and enough capacity, and otherwise stores a new one there.
    fn coder<'s>(
        self,
        gpu: &Gpu,
        direction: Direction,
        slot: &'s mut Option<CachedCoder>,
    ) -> Result<&'s mut Coder> {
        let Self { format, row, count, segments } = self;
        let (layout, order) = (format.layout(), format.order());
        let is_alike = |cached: &CachedCoder| {
            (cached.layout.as_ref(), cached.order, &cached.row[..]) == (layout, order, row)
        };
        let cached = match slot.take().filter(is_alike) {
            Some(cached)
                if count <= cached.max_len && (cached.has_segments || segments.is_none()) =>
            {
                cached
            }
            _ => {
                let plan = match layout {
                    Some(layout) => Plan::for_row(direction, row, layout)?,
                    None => Plan::for_widths(direction, row[0], order),
                };
                let (coder, has_segments) = (Coder::new(gpu, plan, count)?, segments.is_some());
                let coder = if has_segments { coder.with_segments()? } else { coder };
                CachedCoder {
                    coder,
                    layout: layout.cloned(),
                    order,
                    row: row.to_vec(),
                    max_len: count,
                    has_segments,
                }
            }
        };
        Ok(&mut slot.insert(cached).coder)
    }

    /// Returns the width of each value, if the caller gave widths instead of a layout.
    fn widths(self) -> Option<Bytes<'a>> {
        let Fields::Widths(widths) = self.format.fields else { return None };
        Some(Bytes::Host(widths))
    }

    /// Returns the number of index entries to write along with the stream. It is zero for fixed or
    /// given widths, whose reads gain nothing from an index, and for a stream with segments.
    fn index_len(self) -> usize {
        let layout = self.format.layout().filter(|_| self.segments.is_none());
        let layout = layout.filter(|layout| layout.kind() != LayoutKind::Fixed);
        layout.map_or(0, |layout| index_len(layout, self.count))
    }

    /// Returns the capacity to allocate for the first attempt at packing.
    ///
    /// This is the worst case, capped at about twice the size of the values, because the worst case
    /// of a variable-length code can be far larger. If it is too small, `pack` tries again.
    fn likely_bits(self) -> u64 {
        let value_bits = 8 * (self.count * row_bytes(self.row)) as u64;
        let worst = self
            .format
            .layout()
            .map_or(value_bits, |layout| layout.max_bits(self.row[0], self.count));
        let padding = self.segments.map_or(0, |segments| segments.max_padding_bits(self.count));
        worst.min(2 * value_bits + 64) + padding + 7
    }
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

/// Stages a stream as `stage` does, but rounds a copy up to whole 32-bit words, which is how
/// kernels read it.
fn stage_words<'a>(bytes: Bytes<'a>, buffer: &'a mut Allocation) -> Result<Span<'a>> {
    if let Some(span) = readable_in_place(bytes, 4, buffer.span().ordinal()) {
        return Ok(span);
    }
    let words = buffer.reserve(bytes.len().next_multiple_of(4) as u64)?;
    bytes.copy_to(BytesMut::Gpu(words.slice(0..bytes.len()))).map(|()| words)
}
