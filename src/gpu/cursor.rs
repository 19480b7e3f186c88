//! [`Cursor`], which says where in a device stream a call starts, and which segments or index it
//! uses.

use std::fmt;

use cudarc::driver::{CudaSlice, DevicePtr, DevicePtrMut};

use super::call::{Array, Call};
use super::cuda::borrow::Borrows;
use super::status::Status;
use super::{DeviceSegments, DeviceStream};
use crate::error::expect_len;
use crate::{Error, Result, index_len};

/// A place in a [`DeviceStream`] for one call to write or read. `&mut stream` converts to one at
/// bit 0.
pub struct Cursor<'a, W = CudaSlice<u32>> {
    stream: &'a mut DeviceStream<W>,
    start_bit: Option<u64>,
    attachments: Attachments<'a>,
}

/// What a call reads or writes besides the stream and the values.
#[derive(Default)]
struct Attachments<'a> {
    segments: Option<&'a DeviceSegments>,
    segment_offsets: Option<&'a mut dyn DevicePtrMut<u64>>,
    index: Option<&'a mut dyn DevicePtrMut<u64>>,
}

impl<W> fmt::Debug for Cursor<'_, W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Cursor").field("start_bit", &self.start_bit).finish_non_exhaustive()
    }
}

impl<'a, W> From<&'a mut DeviceStream<W>> for Cursor<'a, W> {
    fn from(stream: &'a mut DeviceStream<W>) -> Self {
        Self::new(stream, Some(0))
    }
}

impl<W: DevicePtr<u32>> DeviceStream<W> {
    /// Starts a call at `bit_offset`. A write clears the error of earlier writes, and a read that
    /// of earlier reads. A write keeps the bits before its start.
    pub fn at(&mut self, bit_offset: u64) -> Cursor<'_, W> {
        Cursor::new(self, Some(bit_offset))
    }

    /// Starts a write where the stream ends, or a read where the last read ended. The position is
    /// found on the device, so the host does not wait. If an earlier call failed, this one does
    /// nothing, and the error stays.
    pub fn resume(&mut self) -> Cursor<'_, W> {
        Cursor::new(self, None)
    }
}

impl<'a, W> Cursor<'a, W> {
    fn new(stream: &'a mut DeviceStream<W>, start_bit: Option<u64>) -> Self {
        Self { stream, start_bit, attachments: Attachments::default() }
    }

    /// Pads the stream after each of `segments` or, when reading, skips that padding.
    #[must_use]
    pub fn segments(mut self, segments: &'a DeviceSegments) -> Self {
        self.attachments.segments = Some(segments);
        self
    }

    /// Makes a write store the bit offset of each segment in `offsets`, followed by the end of the
    /// last. `offsets` must have one entry more than there are [segments](Self::segments).
    #[must_use]
    pub fn segment_offsets(mut self, offsets: &'a mut impl DevicePtrMut<u64>) -> Self {
        self.attachments.segment_offsets = Some(offsets);
        self
    }

    /// Gives the call an index. A write fills it in the same pass as the stream. A read of the same
    /// items from the same start takes its offsets from the index and checks them, which is faster
    /// when widths vary.
    ///
    /// The index needs at least [`index_len`] entries. For a variable-length code it needs
    /// [`code_index_len`](crate::code_index_len), and for a compact layout
    /// [`array::index_len`](crate::array::index_len). A read of a code or of an adaptive stream that has
    /// no index first builds one, unless it has segments.
    ///
    /// ```no_run
    /// # let gpu = warpbits::gpu::Gpu::new(0)?;
    /// let (cuda, layout) = (gpu.cuda_stream(), "u32/rice2".parse()?);
    /// let (values, mut back) = (cuda.clone_htod(&[9u32, 3])?, cuda.alloc_zeros::<u32>(2)?);
    /// let (mut stream, mut index) = (gpu.alloc(8)?, cuda.alloc_zeros(warpbits::code_index_len(2))?);
    /// gpu.packer(&layout, 2)?.pack(&values, stream.at(0).index(&mut index))?;
    /// gpu.unpacker(&layout, 2)?.unpack(stream.at(0).index(&mut index), &mut back)?;
    /// assert_eq!((stream.read_end()?, cuda.clone_dtoh(&back)?), (8, vec![9, 3]));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    #[must_use]
    pub fn index(mut self, index: &'a mut impl DevicePtrMut<u64>) -> Self {
        self.attachments.index = Some(index);
        self
    }

    /// Checks that the segments, the segment offsets and the index suit a call of `item_count`
    /// items, as far as the host can tell. The index is for `indexed_count` items.
    pub(super) fn check(&self, item_count: usize, indexed_count: usize) -> Result<()> {
        let Attachments { segments, segment_offsets, index } = &self.attachments;
        if let Some(offsets) = segment_offsets {
            let count = segments.ok_or_else(Error::offsets_without_segments)?.count(item_count);
            expect_len("segment offsets", count + 1, offsets.len())?;
        }
        if let Some(index) = index.as_ref().filter(|index| index.len() < index_len(indexed_count)) {
            expect_len("index entries", index_len(indexed_count), index.len())?;
        }
        segments.map_or(Ok(()), |segments| segments.check(item_count))
    }

    /// Borrows the stream and its attachments for a write, and returns their addresses.
    pub(super) fn lend_to_write(self, borrows: &mut Borrows<'a>) -> Result<Call>
    where
        W: DevicePtrMut<u32>,
    {
        let words = borrows.write(&mut *self.stream.words)?;
        let status = borrows.write(&mut *self.stream.statuses)?.address;
        self.attachments.lend(
            borrows,
            words,
            Call { status, start_bit: self.start_bit, ..Call::default() },
        )
    }

    /// Borrows the stream and its attachments for a read, and returns their addresses.
    pub(super) fn lend_to_read(self, borrows: &mut Borrows<'a>) -> Result<Call>
    where
        W: DevicePtr<u32>,
    {
        if self.attachments.segment_offsets.is_some() {
            return Err(Error::misuse("only a write stores segment offsets"));
        }
        let words = borrows.read(&*self.stream.words)?;
        let writer_status = borrows.write(&mut *self.stream.statuses)?.address;
        let status = writer_status + size_of::<Status>() as u64;
        let call = Call { status, writer_status, start_bit: self.start_bit, ..Call::default() };
        self.attachments.lend(borrows, words, call)
    }
}

impl<'a> Attachments<'a> {
    fn lend(self, borrows: &mut Borrows<'a>, words: Array, mut call: Call) -> Result<Call> {
        call.words = words.address;
        call.capacity_bits = words.len as u64 * 32;
        if let Some(segments) = self.segments {
            segments.lend(borrows, &mut call)?;
        }
        if let Some(offsets) = self.segment_offsets {
            if self.segments.is_none() {
                return Err(Error::offsets_without_segments());
            }
            call.segment_offsets = borrows.write(offsets)?;
        }
        if let Some(index) = self.index {
            call.index = borrows.write(index)?;
        }
        Ok(call)
    }
}
