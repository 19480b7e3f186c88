//! Bare streams on any device. They have no header, and may have segments or a width for each value.

use super::bytes::{AnyFormat, Bytes, StreamBytes};
use super::storage::Storage;
use super::view::{View, ViewMut};
use super::worker::Worker;
use crate::{ElementType, Error, Format, Layout, Order, Result, Segments};

/// Writes and reads bare streams. The work is done on the device that holds the values.
///
/// ```
/// use warpbits::array::Bare;
/// use warpbits::{Order, Padding, Segments};
///
/// let (widths, rows) = (vec![3u8, 1, 9], Segments::equal(2, Padding::BYTE)?);
/// let bare = Bare::widths(&widths, Order::Msb)?.segments(&rows);
/// let stream = bare.pack(&vec![5u16, 1, 511])?;
/// assert_eq!(stream.offsets(), [0, 8, 24]);
///
/// let mut values = vec![0u16; 3];
/// assert_eq!(bare.unpack_into(stream.view(), 0, &mut values)?, 24);
/// assert_eq!(values, [5, 1, 511]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Bare<'a> {
    format: AnyFormat<'a>,
    segments: Option<&'a Segments>,
}

/// A stream that [`Bare::pack`] wrote.
#[derive(Debug)]
pub struct BareStream {
    storage: Storage,
    offsets: Vec<u64>,
}

fn bytes_of<'a>(view: View<'a>, what: &str) -> Result<Bytes<'a>> {
    match view.elements() {
        [ElementType::U8] => Ok(view.bytes),
        _ => Err(Error::misuse(format!("the {what} must be an array of u8"))),
    }
}

impl<'a> Bare<'a> {
    /// Uses `layout`, which must already have any range or Huffman table that it needs.
    pub fn new(layout: &'a Layout) -> Self {
        Self { format: Format::from(layout).into(), segments: None }
    }

    /// Uses [a width for each value](Format::widths), from an array of `u8` on any device.
    pub fn widths(widths: impl Into<View<'a>>, order: Order) -> Result<Self> {
        let widths = bytes_of(widths.into(), "widths")?;
        Ok(Self {
            format: AnyFormat { format: Format::widths(&[], order), widths },
            segments: None,
        })
    }

    /// Pads the stream after each of `segments` or, when reading, skips that padding.
    #[must_use]
    pub fn segments(self, segments: &'a Segments) -> Self {
        Self { segments: Some(segments), ..self }
    }

    /// Packs `array` into a new stream on the same device. Its shape matters only to a layout that
    /// [needs one](Layout::needs_shape), which must be given the same shape to unpack into.
    pub fn pack<'v>(&self, array: impl Into<View<'v>>) -> Result<BareStream> {
        let array = array.into();
        let (row, _) = self.format.format.match_rows(array.elements(), array.bytes.len())?;
        let shaped = self.shaped_layout(array.shape())?;
        let format = shaped.as_ref().map_or(self.format, |layout| Format::from(layout).into());
        let (storage, offsets) =
            Storage::pack(array.device(), array.bytes, row, format, self.segments)?;
        Ok(BareStream { storage, offsets })
    }

    /// Fills `array` from `stream`, an array of `u8`, and returns the bit at which its items end.
    pub fn unpack_into<'s, 'v>(
        &self,
        stream: impl Into<View<'s>>,
        bit_offset: u64,
        array: impl Into<ViewMut<'v>>,
    ) -> Result<u64> {
        let (bytes, array) = (bytes_of(stream.into(), "stream")?, array.into());
        let stream =
            StreamBytes { bytes, bit_len: 8 * bytes.len() as u64, index: Bytes::Host(&[]) };
        let (mut worker, ViewMut { bytes, form }) = (Worker::new(array.device())?, array);
        let shaped = self.shaped_layout(&form.shape)?;
        let format = shaped.as_ref().map_or(self.format, |layout| Format::from(layout).into());
        worker.unpack_stream(stream, (bit_offset, self.segments), format, bytes, &form.elements)
    }

    /// Returns the layout with `shape`, if it needs one.
    fn shaped_layout(&self, shape: &[u64]) -> Result<Option<Layout>> {
        let layout = self.format.format.layout().filter(|layout| layout.needs_shape());
        layout.map(|layout| layout.clone().with_shape(shape)).transpose()
    }
}

impl BareStream {
    /// Returns the exact length of the stream in bits.
    pub fn bit_len(&self) -> u64 {
        self.storage.bytes().bit_len
    }

    /// Returns the stream's bytes where they lie, as a flat array of `u8`.
    pub fn view(&self) -> View<'_> {
        self.storage.view()
    }

    /// Returns the bit offset of each segment and then the end, or nothing if there are no segments.
    pub fn offsets(&self) -> &[u64] {
        &self.offsets
    }
}
