//! Streams in host memory: owned, borrowed for reading, and borrowed for writing.

use crate::error::expect_len;
use crate::{Error, Result, Segments};

/// A bit stream: bytes, and a length in bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stream {
    bytes: Vec<u8>,
    bit_len: u64,
}

impl Stream {
    /// The first `bit_len` bits of `bytes`. Whole bytes after them are dropped. The rest of the
    /// last byte is kept as it is: readers ignore it, and `==` does not.
    pub fn new(mut bytes: Vec<u8>, bit_len: u64) -> Result<Self> {
        Input::new(&bytes).check_end(bit_len)?;
        bytes.truncate(bit_len.div_ceil(8) as usize);
        Ok(Self::from_parts(bytes, bit_len))
    }

    /// `bytes` holds `bit_len` bits, to the next whole byte.
    pub(crate) fn from_parts(bytes: Vec<u8>, bit_len: u64) -> Self {
        Self { bytes, bit_len }
    }

    /// The exact length in bits.
    pub fn bit_len(&self) -> u64 {
        self.bit_len
    }

    /// The stream, to the next whole byte.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The stream, to the next whole byte.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

/// Where a read takes its bits from. A `&`[`Stream`] and borrowed bytes convert to it.
///
/// ```
/// use warpbits::{Input, Layout};
///
/// let values: Vec<u16> = warpbits::unpack(Input::new(&[0xfd, 0x0f]).at(3), &Layout::unsigned(9)?, 1)?;
/// assert_eq!(values, [511]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) bit_len: u64,
    pub(crate) bit_offset: u64,
    pub(crate) segments: Option<&'a Segments>,
}

impl<'a> Input<'a> {
    /// All of `bytes`, from bit 0.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, bit_len: bits_in(bytes), bit_offset: 0, segments: None }
    }

    /// Starts reading at `bit_offset`.
    #[must_use]
    pub fn at(self, bit_offset: u64) -> Self {
        Self { bit_offset, ..self }
    }

    /// Ends the stream after `bit_len` bits, if it is longer.
    #[must_use]
    pub fn truncated(self, bit_len: u64) -> Self {
        Self { bit_len: bit_len.min(self.bit_len), ..self }
    }

    /// Skips the padding after each of `segments`.
    #[must_use]
    pub fn segments(self, segments: &'a Segments) -> Self {
        Self { segments: Some(segments), ..self }
    }

    pub(crate) fn check_segments(&self, item_count: usize) -> Result<()> {
        self.segments.map_or(Ok(()), |segments| segments.check(item_count))
    }

    pub(crate) fn check_end(&self, end_bit: u64) -> Result<()> {
        if end_bit > self.bit_len {
            return Err(Error::StreamTooShort { needed_bits: end_bit, present_bits: self.bit_len });
        }
        Ok(())
    }
}

impl<'a> From<&'a Stream> for Input<'a> {
    fn from(stream: &'a Stream) -> Self {
        Self::new(&stream.bytes).truncated(stream.bit_len)
    }
}

impl<'a, B: AsRef<[u8]> + ?Sized> From<&'a B> for Input<'a> {
    fn from(bytes: &'a B) -> Self {
        Self::new(bytes.as_ref())
    }
}

/// Where a write puts its bits. Mutably borrowed bytes convert to it.
///
/// The bytes need no clearing. A write keeps the bits before its start, zeroes the rest of its
/// last byte and touches no later one.
///
/// ```
/// use warpbits::{Layout, Output};
///
/// let mut bytes = [0b101, 0xaa, 0xaa];
/// let end = warpbits::pack_into(&[511u16], &Layout::unsigned(9)?, Output::new(&mut bytes).at(3))?;
/// assert_eq!((bytes, end), ([0xfd, 0x0f, 0xaa], 12));
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct Output<'a> {
    pub(crate) bytes: &'a mut [u8],
    pub(crate) bit_offset: u64,
    pub(crate) segments: Option<&'a Segments>,
    pub(crate) segment_offsets: Option<&'a mut [u64]>,
}

impl<'a> Output<'a> {
    /// All of `bytes`, from bit 0.
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, bit_offset: 0, segments: None, segment_offsets: None }
    }

    /// Starts writing at `bit_offset`.
    #[must_use]
    pub fn at(self, bit_offset: u64) -> Self {
        Self { bit_offset, ..self }
    }

    /// Pads the stream after each of `segments`.
    #[must_use]
    pub fn segments(self, segments: &'a Segments) -> Self {
        Self { segments: Some(segments), ..self }
    }

    /// Stores the bit offset of each segment in `offsets`, and then the end of the last.
    /// It must have one entry more than there are [segments](Self::segments).
    #[must_use]
    pub fn segment_offsets(self, offsets: &'a mut [u64]) -> Self {
        Self { segment_offsets: Some(offsets), ..self }
    }

    pub(crate) fn check_segments(&self, item_count: usize) -> Result<()> {
        if let Some(offsets) = &self.segment_offsets {
            let count =
                self.segments.ok_or_else(Error::offsets_without_segments)?.count(item_count);
            expect_len("segment offsets", count.saturating_add(1), offsets.len())?;
        }
        self.segments.map_or(Ok(()), |segments| segments.check(item_count))
    }

    pub(crate) fn check_end(&self, end_bit: u64) -> Result<()> {
        let capacity_bits = bits_in(self.bytes);
        if end_bit > capacity_bits {
            return Err(Error::OutputTooSmall { needed_bits: end_bit, capacity_bits });
        }
        Ok(())
    }
}

impl<'a, B: AsMut<[u8]> + ?Sized> From<&'a mut B> for Output<'a> {
    fn from(bytes: &'a mut B) -> Self {
        Self::new(bytes.as_mut())
    }
}

fn bits_in(bytes: &[u8]) -> u64 {
    (bytes.len() as u64).saturating_mul(8)
}
