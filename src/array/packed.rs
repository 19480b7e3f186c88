//! An array that is kept packed in memory.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use super::Device;
use super::buffer::Buffer;
use super::bytes::{Bytes, BytesMut, Memory, StreamBytes};
use super::fitting::fit_view;
use super::options::Options;
use super::owned::Array;
use super::storage::Storage;
use super::view::{Form, View, ViewMut};
use super::worker::Worker;
use crate::cpu::index::index_of;
use crate::error::expect_len;
use crate::file::{Header, Writer, staged};
use crate::{ElementType, Format, Layout, Result, RowsMut, Stream};

/// Returns the most bytes that the stream of `item_count` items can take, whatever their values. It
/// is a whole number of 32-bit words, so a buffer of this size works on the CPU and on a GPU.
///
/// ```
/// # use warpbits::{ElementType, array};
/// assert_eq!(array::max_stream_bytes(&"u9".parse()?, ElementType::U16, 100), 116);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn max_stream_bytes(layout: &Layout, element: ElementType, item_count: usize) -> u64 {
    layout.max_bits(element, item_count).div_ceil(32) * 4
}

/// [Fits](super::fit) a layout to an array, and packs it. The result lies on the device that did
/// the work, and takes no more memory than its stream and its index need.
///
/// On a GPU each call allocates room for the worst case, which for a large array can take longer than
/// the packing. To pack repeatedly, keep a `gpu::Packer` or a `gpu::Launcher`, which never allocate in
/// a call.
///
/// ```
/// use warpbits::array;
///
/// let packed = array::pack(&vec![3u16, 500, 7], &"u9".parse()?)?;
/// assert_eq!((packed.bit_len(), packed.stream()?.as_bytes().len()), (27, 4));
/// assert_eq!(packed.unpack()?.values::<u16>()?, [3, 500, 7]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn pack<'a>(array: impl Into<View<'a>>, options: impl Into<Options>) -> Result<Packed> {
    pack_view(&array.into(), &options.into())
}

fn pack_view(array: &View<'_>, options: &Options) -> Result<Packed> {
    let (header, mut with_nans) = (fit_view(array, options)?, Buffer::default());
    let (row, format) = (header.elements(), Format::from(header.layout()).into());
    let values = fill_to_nan(&header, array.bytes, &mut with_nans)?;
    let device = options.device.unwrap_or(array.device());
    let (storage, _) = Storage::pack(device, values, row, format, None)?;
    Ok(Packed { header, storage })
}

/// Prepares `values` for packing. A field with `+nan` stores the fill value as its code for NaN. If
/// the header has such a fill, this returns a host copy in `buffer` with each fill replaced by NaN.
/// Otherwise it returns `values` unchanged.
pub(super) fn fill_to_nan<'a>(
    header: &Header,
    values: Bytes<'a>,
    buffer: &'a mut Buffer,
) -> Result<Bytes<'a>> {
    if header.fill_as_nan().is_none() {
        return Ok(values);
    }
    values.copy_to_buffer(buffer)?;
    header.fill_to_nan(RowsMut::new(buffer, header.elements()))?;
    Ok(Bytes::Host(buffer))
}

/// Calls `unpack` to write `values`, and then reverses [`fill_to_nan`]. That step runs on the host,
/// so values for a GPU pass through `buffer` if the header stores its fill as NaN.
pub(super) fn nan_to_fill(
    header: &Header,
    values: BytesMut<'_>,
    buffer: &mut Buffer,
    unpack: impl FnOnce(BytesMut<'_>) -> Result<()>,
) -> Result<()> {
    if header.fill_as_nan().is_none() {
        return unpack(values);
    }
    values.fill_on_host(1, buffer, |rows| {
        unpack(BytesMut::Host(rows))?;
        header.nan_to_fill(RowsMut::new(rows, header.elements()))
    })
}

/// An array as one stream, on any device, with the header that describes it. [`pack`] makes one.
#[derive(Debug)]
pub struct Packed {
    /// This header always has a shape, so it also gives the number of items.
    pub(super) header: Header,
    pub(super) storage: Storage,
}

impl Packed {
    /// Returns the header, which has the fitted layout, the element types, the shape and the fill
    /// value.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Returns the exact length of the stream in bits.
    pub fn bit_len(&self) -> u64 {
        self.storage.bytes().bit_len
    }

    /// Returns the device that holds the stream.
    pub fn device(&self) -> Device {
        self.storage.bytes().bytes.device()
    }

    /// Returns the stream, with no header. If it is on a GPU, this copies it to the host.
    pub fn stream(&self) -> Result<Cow<'_, Stream>> {
        match &self.storage {
            Storage::Host(stream) => Ok(Cow::Borrowed(stream)),
            Storage::Gpu { .. } => self.storage.bytes().to_stream().map(Cow::Owned),
        }
    }

    /// Returns the stream's bytes where they lie, as a flat array of `u8`.
    pub fn stream_view(&self) -> View<'_> {
        self.storage.view()
    }

    /// Copies the array to `device` without unpacking it.
    pub fn to_device(&self, device: Device) -> Result<Self> {
        let (layout, stream) = (self.header.layout(), self.storage.bytes());
        let storage = match (&self.storage, device) {
            (_, Device::Cpu) => Storage::Host(stream.to_stream()?),
            // A stream on the host has no index, so build one, with which a GPU reads it faster.
            (Storage::Host(own), _) if layout.has_code() || layout.is_adaptive() => {
                let index =
                    index_of(own.into(), layout, self.header.elements()[0], self.item_count())?;
                Storage::on_gpu(
                    StreamBytes { index: Bytes::Host(bytemuck::cast_slice(&index)), ..stream },
                    device,
                )?
            }
            _ => Storage::on_gpu(stream, device)?,
        };
        Ok(Self { header: self.header.clone(), storage })
    }

    /// Unpacks into a new array, on the device that holds the stream.
    pub fn unpack(&self) -> Result<Array> {
        let form = self.form();
        let mut array = Array { memory: Memory::to_fill(self.device(), form.byte_len())?, form };
        self.unpack_into(&mut array).map(|()| array)
    }

    /// Unpacks into `array`, which may be on any device. It must have the same element types and
    /// the same number of values, in any shape. After an error its contents are unspecified.
    pub fn unpack_into<'a>(&self, array: impl Into<ViewMut<'a>>) -> Result<()> {
        self.unpack_to_view(array.into())
    }

    fn unpack_to_view(&self, array: ViewMut<'_>) -> Result<()> {
        expect_len("items", self.item_count(), array.count_items(&self.header)?)?;
        self.unpack_from(self.storage.bytes(), 0, array.bytes)
    }

    /// Fills `values` from `bit_offset` on. `stream` is this array's, with an index for that read.
    pub(super) fn unpack_from(
        &self,
        stream: StreamBytes<'_>,
        bit_offset: u64,
        values: BytesMut<'_>,
    ) -> Result<()> {
        let (row, format) = (self.header.elements(), Format::from(self.header.layout()).into());
        nan_to_fill(&self.header, values, &mut Buffer::default(), |values| {
            let mut worker = Worker::new(self.device())?;
            worker.unpack_stream(stream, (bit_offset, None), format, values, row).map(drop)
        })
    }

    /// Writes the array as a `.wb` file without unpacking it, and returns `output`. The file is the
    /// one that [`write()`](super::write()) makes of the same array.
    pub fn write<W: Write>(&self, output: W) -> Result<W> {
        let index: Vec<u64> = self.storage.bytes().index.to_vec()?;
        let mut writer = Writer::new(output, self.header.clone())?;
        writer.write_packed(
            &*self.stream()?,
            self.item_count(),
            (!index.is_empty()).then_some(&index),
        )?;
        writer.finish()
    }

    /// Saves what [`write`](Self::write) would. An existing file is replaced only once the new one
    /// is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        staged::replace(path.as_ref(), &mut |file| self.write(file).map(drop))
    }

    /// Returns the element types and the shape that the unpacked array has.
    pub(super) fn form(&self) -> Form {
        Form::of_items(&self.header, self.header.shape().unwrap_or_default())
    }

    pub(super) fn item_count(&self) -> usize {
        self.header.item_count().unwrap_or_default() as usize
    }
}
