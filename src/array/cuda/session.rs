//! Packing and unpacking on one GPU, for data that may lie anywhere.

use std::ops::RangeInclusive;

use cudarc::driver::DevicePtr;

use super::memory::{Allocation, Span};
use crate::array::bytes::{Bytes, BytesMut, StreamBytes};
use crate::gpu::Gpu;
use crate::gpu::coder::Coder;
use crate::gpu::raw::{Direction, Plan};
use crate::layout::fixed::record::{row_alignment, row_bytes};
use crate::layout::format::Fields;
use crate::stream::NewStream;
use crate::{
    ElementType, Error, Format, Layout, LayoutKind, Order, Result, Segments, code_index_len,
    index_len,
};

/// The kernels and the buffers that serve call after call. Data that is not on this GPU already is
/// copied to a buffer.
#[derive(Debug)]
pub(crate) struct Session {
    gpu: &'static Gpu,
    packer: Option<Loaded>,
    unpacker: Option<Loaded>,
    values: Allocation,
    widths: Allocation,
    words: Allocation,
    index: Allocation,
    offsets: Allocation,
}

/// A coder, and the calls that it serves.
#[derive(Debug)]
struct Loaded {
    coder: Coder,
    /// Widths given value by value have none.
    layout: Option<Layout>,
    order: Order,
    row: Vec<ElementType>,
    max_len: usize,
    has_segments: bool,
}

/// What one call is for.
#[derive(Clone, Copy)]
struct Task<'a> {
    format: Format<'a>,
    row: &'a [ElementType],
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

    /// `fill` is a bit pattern.
    pub(crate) fn range(
        &mut self,
        element: ElementType,
        values: Bytes<'_>,
        fill: Option<u64>,
    ) -> Result<Option<RangeInclusive<f64>>> {
        let values = stage(values, element.byte_len(), &mut self.values)?;
        self.gpu.range_of(element, &values.typed::<u8>(), fill)
    }

    pub(crate) fn histogram(
        &mut self,
        element: ElementType,
        values: Bytes<'_>,
        layout: &Layout,
    ) -> Result<Vec<u64>> {
        let values = stage(values, element.byte_len(), &mut self.values)?;
        self.gpu.count_symbols(element, &values.typed::<u8>(), layout)
    }

    /// Returns the stream, and the offsets of any segments. Both lie in the session's buffers.
    pub(crate) fn pack(
        &mut self,
        values: Bytes<'_>,
        row: &[ElementType],
        format: Format<'_>,
        NewStream { before, segments, max_bits }: NewStream<'_>,
    ) -> Result<(StreamBytes<'_>, Bytes<'_>)> {
        let task = Task { format, row, count: values.len() / row_bytes(row), segments };
        let (gpu, coder) = (self.gpu, task.coder(self.gpu, Direction::Pack, &mut self.packer)?);
        let values = stage(values, row_alignment(row), &mut self.values)?.typed::<u8>();
        let widths = task
            .widths()
            .map(|widths| stage(widths, 1, &mut self.widths))
            .transpose()?
            .map(Span::typed::<u8>);
        let on_gpu = segments.map(|segments| gpu.upload_segments(segments)).transpose()?;
        let offset_count = segments.map_or(0, |segments| segments.count(task.count) + 1);
        let offsets = self.offsets.reserve(8 * offset_count as u64)?;
        let index = self.index.reserve(8 * task.index_len() as u64)?;

        let mut write = |room_bits: u64| {
            let mut stream =
                gpu.wrap(self.words.reserve(4 * room_bits.div_ceil(32))?.typed::<u32>(), 0)?;
            if before.bit_len() > 0 {
                stream.upload(before)?;
            }
            let (mut offsets, mut entries) = (offsets.typed::<u64>(), index.typed::<u64>());
            let mut cursor = stream.at(before.bit_len());
            if let Some(segments) = &on_gpu {
                cursor = cursor.segments(segments).segment_offsets(&mut offsets);
            } else if index.len() > 0 {
                cursor = cursor.index(&mut entries);
            }
            let launched = coder.pack(
                &values,
                widths.as_ref().map(|widths| widths as &dyn DevicePtr<u8>),
                cursor,
            );
            // This waits, so the GPU has finished with the caller's memory even after an error.
            launched.and(stream.bit_len())
        };
        let bit_len = match write(before.bit_len().saturating_add(task.likely_bits())) {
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

    /// Reads from `bit_offset` on, and returns the bit at which the values ended.
    pub(crate) fn unpack(
        &mut self,
        stream: StreamBytes<'_>,
        (bit_offset, segments): (u64, Option<&Segments>),
        format: Format<'_>,
        values: BytesMut<'_>,
        row: &[ElementType],
    ) -> Result<u64> {
        let byte_len = values.as_bytes().len();
        let task = Task { format, row, count: byte_len / row_bytes(row), segments };
        let (gpu, coder) = (self.gpu, task.coder(self.gpu, Direction::Unpack, &mut self.unpacker)?);
        let widths = task
            .widths()
            .map(|widths| stage(widths, 1, &mut self.widths))
            .transpose()?
            .map(Span::typed::<u8>);
        let on_gpu = segments.map(|segments| gpu.upload_segments(segments)).transpose()?;
        let mut index = stage(stream.index, 8, &mut self.index)?.typed::<u64>();
        let words = stage_words(stream.bytes, &mut self.words)?;
        let in_place =
            usable(values.as_bytes(), row_alignment(row), self.values.span().ordinal()).is_some();
        let target = match values {
            BytesMut::Gpu(span) if in_place => span,
            _ => self.values.reserve(byte_len as u64)?,
        };

        let mut wrapped = gpu.wrap(words.typed::<u32>(), stream.bit_len)?;
        let mut cursor = wrapped.at(bit_offset);
        if stream.index.len() > 0 {
            cursor = cursor.index(&mut index);
        }
        if let Some(segments) = &on_gpu {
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

impl<'a> Task<'a> {
    /// The coder in `slot`, which is replaced first unless it serves this task.
    fn coder<'s>(
        self,
        gpu: &Gpu,
        direction: Direction,
        slot: &'s mut Option<Loaded>,
    ) -> Result<&'s mut Coder> {
        let Self { format, row, count, segments } = self;
        let (layout, order) = (format.layout(), format.order());
        let is_alike = |loaded: &Loaded| {
            (loaded.layout.as_ref(), loaded.order, &loaded.row[..]) == (layout, order, row)
        };
        let loaded = match slot.take().filter(is_alike) {
            Some(loaded)
                if count <= loaded.max_len && (loaded.has_segments || segments.is_none()) =>
            {
                loaded
            }
            _ => {
                let plan = match layout {
                    Some(layout) => Plan::for_row(direction, row, layout)?,
                    None => Plan::for_widths(direction, row[0], order),
                };
                let (coder, has_segments) = (Coder::new(gpu, plan, count)?, segments.is_some());
                let coder = if has_segments { coder.with_segments()? } else { coder };
                Loaded {
                    coder,
                    layout: layout.cloned(),
                    order,
                    row: row.to_vec(),
                    max_len: count,
                    has_segments,
                }
            }
        };
        Ok(&mut slot.insert(loaded).coder)
    }

    fn widths(self) -> Option<Bytes<'a>> {
        let Fields::Widths(widths) = self.format.fields else { return None };
        Some(Bytes::Host(widths))
    }

    /// The entries of the index that a write fills. A read of fixed widths gains nothing by one.
    fn index_len(self) -> usize {
        match self.format.layout().filter(|_| self.segments.is_none()).map(Layout::kind) {
            None | Some(LayoutKind::Fixed) => 0,
            Some(LayoutKind::Codes) => code_index_len(self.count),
            Some(LayoutKind::Adaptive) => index_len(self.count),
        }
    }

    /// The room to try first. A code's worst case can be vast, so it gets twice the size of its
    /// values, and a second try if that is too little.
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

/// `bytes` themselves, if they are aligned and on GPU `ordinal`.
pub(super) fn usable<'a>(bytes: Bytes<'a>, alignment: usize, ordinal: usize) -> Option<Span<'a>> {
    let Bytes::Gpu(span) = bytes else { return None };
    (span.ordinal() == ordinal && span.address().is_multiple_of(alignment as u64)).then_some(span)
}

/// `bytes` where a kernel can read them: where they lie if it can, or else copied to `buffer`.
fn stage<'a>(bytes: Bytes<'a>, alignment: usize, buffer: &'a mut Allocation) -> Result<Span<'a>> {
    if let Some(span) = usable(bytes, alignment, buffer.span().ordinal()) {
        return Ok(span);
    }
    let copy = buffer.reserve(bytes.len() as u64)?;
    bytes.copy_to(BytesMut::Gpu(copy)).map(|()| copy)
}

/// The same for a stream, which a kernel reads as whole 32-bit words.
fn stage_words<'a>(bytes: Bytes<'a>, buffer: &'a mut Allocation) -> Result<Span<'a>> {
    if let Some(span) = usable(bytes, 4, buffer.span().ordinal()) {
        return Ok(span);
    }
    let words = buffer.reserve(bytes.len().next_multiple_of(4) as u64)?;
    bytes.copy_to(BytesMut::Gpu(words.slice(0..bytes.len()))).map(|()| words)
}
