//! Packing and unpacking one piece of an array, on any device.

use super::Device;
use super::buffer::Buffer;
use super::bytes::{AnyFormat, Bytes, BytesMut, StreamBytes};
use super::cuda::session::Session;
use super::region::Region;
use crate::cpu::index::index_of;
use crate::cpu::pack::pack_rows;
use crate::cpu::unpack::unpack_rows;
use crate::file::MAX_CHUNK_BITS;
use crate::float_mode::in_default_mode;
use crate::layout::Encoding;
use crate::layout::fixed::record::row_alignment;
use crate::stream::NewStream;
use crate::{ElementType, Format, Input, Layout, Result, Rows, RowsMut, Segments, Stream};

/// Packs and unpacks pieces of an array on one device, for element types chosen at run time.
///
/// The pieces and the streams are in host memory. For a GPU the worker copies them there and back,
/// and keeps its kernels and buffers from one call to the next. In each call, `rows` must have one
/// element type for all of the format's fields, or one for each.
///
/// ```
/// use warpbits::array::{Device, streaming::Worker};
///
/// let (mut worker, layout) = (Worker::new(Device::Cpu)?, "u4".parse()?);
/// let (first, _) = worker.append(&Default::default(), [1u8][..].into(), &layout, None)?;
/// let (both, _) = worker.append(&first, [2u8, 3][..].into(), &layout, None)?;
/// assert_eq!(both.as_bytes(), [0x21, 0x03]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct Worker {
    /// This is `None` if the device is the CPU.
    session: Option<Session>,
    /// Holds an aligned host copy of values that the CPU cannot use in place.
    staging: Buffer,
}

impl Worker {
    /// Creates a worker for `device`, or fails if the device cannot be used.
    pub fn new(device: Device) -> Result<Self> {
        let session = match device {
            Device::Cpu => None,
            Device::Cuda(ordinal) => Some(Session::new(ordinal)?),
        };
        Ok(Self { session, staging: Buffer::default() })
    }

    /// Returns a copy of `before` with `rows` packed after its last bit. With segments, it also
    /// returns the bit offset of each segment, followed by the end of the last.
    ///
    /// A variable-length code can be far longer than the values that it encodes. To bound the
    /// memory used, the call fails if the format has such a code and the stream would exceed 64
    /// MiB.
    pub fn append<'a>(
        &mut self,
        before: &Stream,
        rows: Rows<'_>,
        format: impl Into<Format<'a>>,
        segments: Option<&Segments>,
    ) -> Result<(Stream, Vec<u64>)> {
        let format = format.into();
        let target = NewStream { before, segments, max_bits: max_bits(format) };
        let (bytes, (row, _)) =
            (Bytes::Host(rows.bytes), format.match_rows(rows.elements, rows.bytes.len())?);
        let Some(session) = &mut self.session else {
            return pack_on_host(bytes, row, format, target, &mut self.staging);
        };
        let (packed, offsets) = session.pack(bytes, row, format.into(), target)?;
        Ok((packed.to_stream()?, offsets.to_vec()?))
    }

    /// Packs one chunk of a `.wb` file. It returns the stream and the index that
    /// [`Writer::write_packed`](crate::file::Writer::write_packed) takes. Any fill value must have
    /// been [turned into NaN](crate::file::Header::fill_to_nan) already.
    pub fn pack_chunk(
        &mut self,
        rows: Rows<'_>,
        layout: &Layout,
    ) -> Result<(Stream, Option<Vec<u64>>)> {
        self.pack_chunk_bytes(Bytes::Host(rows.bytes), rows.elements, layout)
    }

    /// Fills `rows` from the stream, and returns the bit at which they end.
    ///
    /// `index` is the stream's index, if you have it. With it the CPU reads a variable-length code
    /// on all cores. If a code in segments comes to a GPU without it, the worker builds it on the CPU
    /// first.
    pub fn unpack<'a>(
        &mut self,
        input: Input<'_>,
        format: impl Into<Format<'a>>,
        index: Option<&[u64]>,
        rows: RowsMut<'_>,
    ) -> Result<u64> {
        // A GPU refuses a wrong index, so it is not given the input's, which is only a hint.
        let index = index.or(self.session.is_none().then_some(input.index));
        self.unpack_bytes(input, format.into(), index, BytesMut::Host(rows.bytes), rows.elements)
    }

    /// Like [`unpack`](Self::unpack), but only the items in `region` need be right afterwards. `rows` are the
    /// array's items from `first` on. The CPU then skips any compact tiles that hold none of the region.
    pub fn unpack_region(
        &mut self,
        input: Input<'_>,
        layout: &Layout,
        index: Option<&[u64]>,
        (region, first): (&Region, u64),
        rows: RowsMut<'_>,
    ) -> Result<u64> {
        let (None, Encoding::Compact(own)) = (&self.session, layout.encoding()) else {
            return self.unpack(input, layout, index, rows);
        };
        let (row, _) = Format::from(layout).match_rows(rows.elements, rows.bytes.len())?;
        let codec = in_default_mode(|| own.for_element(row[0]))?;
        BytesMut::Host(rows.bytes).fill_on_host(row_alignment(row), &mut self.staging, |bytes| {
            region.unpack_tiles(codec, input, first, bytes)
        })
    }

    /// Packs a chunk as [`Self::pack_chunk`] does, from values on any device.
    pub(super) fn pack_chunk_bytes(
        &mut self,
        bytes: Bytes<'_>,
        elements: &[ElementType],
        layout: &Layout,
    ) -> Result<(Stream, Option<Vec<u64>>)> {
        let format = Format::from(layout);
        let target = NewStream { max_bits: max_bits(format), ..NewStream::new(None) };
        let (row, count) = format.match_rows(elements, bytes.len())?;
        let Some(session) = &mut self.session else {
            let (stream, _) = pack_on_host(bytes, row, format, target, &mut self.staging)?;
            // Build the index here, in parallel with other chunks. The file's writer could build it
            // too, but it handles only one chunk at a time.
            let index =
                layout.has_code().then(|| index_of((&stream).into(), layout, row[0], count));
            return index.transpose().map(|index| (stream, index));
        };
        let (packed, _) = session.pack(bytes, row, format.into(), target)?;
        Ok((packed.to_stream()?, layout.has_code().then(|| packed.index.to_vec()).transpose()?))
    }

    /// Unpacks as [`Self::unpack`] does, into memory on any device.
    pub(super) fn unpack_bytes(
        &mut self,
        input: Input<'_>,
        format: Format<'_>,
        index: Option<&[u64]>,
        bytes: BytesMut<'_>,
        elements: &[ElementType],
    ) -> Result<u64> {
        let stream = StreamBytes {
            bytes: Bytes::Host(&input.bytes[..input.bit_len.div_ceil(8) as usize]),
            bit_len: input.bit_len,
            index: Bytes::Host(bytemuck::cast_slice(index.unwrap_or_default())),
        };
        self.unpack_stream(
            stream,
            (input.bit_offset, input.segments),
            format.into(),
            bytes,
            elements,
        )
    }

    /// Unpacks a stream that lies on any device, from `bit_offset` on.
    pub(super) fn unpack_stream(
        &mut self,
        stream: StreamBytes<'_>,
        (bit_offset, segments): (u64, Option<&Segments>),
        format: AnyFormat<'_>,
        bytes: BytesMut<'_>,
        elements: &[ElementType],
    ) -> Result<u64> {
        let (row, count) = format.format.match_rows(elements, bytes.as_bytes().len())?;
        let (mut stream_copy, mut widths_copy) = Default::default();
        let on_host = |copy| -> Result<_> {
            let input = Input::new(stream.bytes.to_host(1, copy)?).truncated(stream.bit_len);
            Ok(Input { bit_offset, segments, ..input })
        };
        let Some(session) = &mut self.session else {
            let (input, format) = (on_host(&mut stream_copy)?, format.to_host(&mut widths_copy)?);
            let has_code = format.layout().is_some_and(Layout::has_code);
            let index: Vec<u64> = if has_code { stream.index.to_vec()? } else { Vec::new() };
            let input = input.index(&index);
            let unpack = |bytes: &mut [u8]| unpack_rows(input, format, RowsMut::new(bytes, row));
            return bytes.fill_on_host(row_alignment(row), &mut self.staging, unpack);
        };
        // A GPU builds any other index itself.
        let made = match format.format.layout() {
            Some(layout) if layout.has_code() && stream.index.len() == 0 && segments.is_some() => {
                Some(index_of(on_host(&mut stream_copy)?, layout, row[0], count)?)
            }
            _ => None,
        };
        let index =
            made.as_deref().map_or(stream.index, |made| Bytes::Host(bytemuck::cast_slice(made)));
        session.unpack(StreamBytes { index, ..stream }, (bit_offset, segments), format, bytes, row)
    }
}

/// Packs on the CPU. Values that are on a GPU or misaligned are first copied to `staging`.
pub(super) fn pack_on_host(
    bytes: Bytes<'_>,
    row: &[ElementType],
    format: Format<'_>,
    target: NewStream<'_>,
    staging: &mut Buffer,
) -> Result<(Stream, Vec<u64>)> {
    pack_rows(Rows::new(bytes.to_host(row_alignment(row), staging)?, row), format, target)
}

/// Returns the limit on a stream's length. Only variable-length codes have one.
fn max_bits(format: Format<'_>) -> u64 {
    if format.layout().is_some_and(Layout::has_code) { MAX_CHUNK_BITS } else { u64::MAX }
}
