//! [`Grouping`], which says where the codes and the scales of a group layout lie in its stream.

use std::ops::Range;

use crate::error::zeroed_vec;
use crate::{ElementType, Error, Input, Output, Result, Stream};

pub(crate) const START_INSIDE_WORD: &str =
    "groups and compact tiles must start on a multiple of 32 bits";
pub(crate) const STREAM_TOO_LONG: &str = "the stream is longer than these groups: their scales \
    follow all their codes, so give the whole count and the stream's own length";

/// The sizes of a [group layout](crate::Layout::groups). Its stream has two parts: the codes of all
/// the values and then, from the next multiple of 4 bytes, a plain array of all the scales.
///
/// ```
/// let layout: warpbits::Layout = "mxfp4".parse()?;
/// let (stream, grouping) = (warpbits::pack(&[6.0f32, -1.0], &layout)?, layout.grouping().unwrap());
/// let (codes, scales) = grouping.split(&stream, 2)?;
/// assert_eq!((codes, scales), (&[0xa7][..], &[127][..]));
/// assert_eq!(grouping.join(codes, scales, 2)?, stream);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grouping {
    pub(crate) group_len: usize,
    pub(crate) field_width: u32,
    pub(crate) scale_element: ElementType,
    pub(crate) has_minimum: bool,
}

impl Grouping {
    /// The number of values in each group but the last.
    pub fn group_len(&self) -> usize {
        self.group_len
    }

    /// The bits of each value's code.
    pub fn field_width(&self) -> u32 {
        self.field_width
    }

    /// The element type of the scales. It is `u8` for the 8-bit floats.
    pub fn scale_element(&self) -> ElementType {
        self.scale_element
    }

    /// Whether each scale is followed by the group's minimum, of the same type.
    pub fn has_minimum(&self) -> bool {
        self.has_minimum
    }

    /// The bytes that hold the codes, in the stream of `item_count` values.
    pub fn codes(&self, item_count: u64) -> Range<u64> {
        0..item_count.saturating_mul(self.field_width.into()).div_ceil(8)
    }

    /// The bytes that hold the scales. The stream ends with them.
    pub fn scales(&self, item_count: u64) -> Range<u64> {
        let start = self.codes(item_count).end.next_multiple_of(4);
        start..start + item_count.div_ceil(self.group_len as u64) * self.group_bytes() as u64
    }

    /// Returns the codes and the scales in the stream of `item_count` values.
    pub fn split<'a>(&self, stream: &'a Stream, item_count: usize) -> Result<(&'a [u8], &'a [u8])> {
        self.parts_of(stream.into(), item_count).map(|(codes, scales, _)| (codes, scales))
    }

    /// Makes the stream of `item_count` values from their codes and their scales.
    pub fn join(&self, codes: &[u8], scales: &[u8], item_count: usize) -> Result<Stream> {
        self.check_lens(codes.len(), scales.len(), item_count as u64)?;
        let place = self.scales(item_count as u64);
        let mut bytes = zeroed_vec(place.end)?;
        bytes[..codes.len()].copy_from_slice(codes);
        bytes[place.start as usize..].copy_from_slice(scales);
        Stream::new(bytes, 8 * place.end)
    }

    /// Fails unless the codes and the scales of `item_count` values have these sizes in bytes.
    pub(crate) fn check_lens(&self, codes: usize, scales: usize, item_count: u64) -> Result<()> {
        let parts = [
            ("bytes of codes", self.codes(item_count), codes as u64),
            ("bytes of scales", self.scales(item_count), scales as u64),
        ];
        parts.into_iter().try_for_each(|(what, place, found)| match place.end - place.start {
            expected if expected != found => Err(Error::LengthMismatch { what, expected, found }),
            _ => Ok(()),
        })
    }

    /// The bytes of one group's scale, with its minimum.
    pub(crate) fn group_bytes(&self) -> usize {
        self.scale_element.byte_len() << u32::from(self.has_minimum)
    }

    pub(crate) fn bit_len(&self, item_count: u64) -> u64 {
        self.scales(item_count).end.saturating_mul(8)
    }

    /// The bytes that hold the codes and the scales of `items`, in the stream of `item_count`
    /// values. `items` must start a group.
    pub(crate) fn ranges_of(&self, item_count: usize, items: Range<usize>) -> [Range<usize>; 2] {
        let first_scale = self.scales(item_count as u64).start as usize;
        let code = |item: usize| self.codes(item as u64).end as usize;
        let scale = |item: usize| first_scale + item.div_ceil(self.group_len) * self.group_bytes();
        [code(items.start)..code(items.end), scale(items.start)..scale(items.end)]
    }

    /// Checks an input, and returns its codes, its scales and the bit at which they end.
    pub(crate) fn parts_of<'a>(
        &self,
        input: Input<'a>,
        item_count: usize,
    ) -> Result<(&'a [u8], &'a [u8], u64)> {
        let end_bit = self.end_bit(input.bit_offset, input.segments.is_some(), item_count)?;
        input.check_end(end_bit)?;
        // With too low a count, the scales would be looked for among the codes.
        if input.bit_len - end_bit >= 32 {
            return Err(Error::misuse(STREAM_TOO_LONG));
        }
        let bytes = &input.bytes[(input.bit_offset / 8) as usize..];
        let [codes, scales] = self.ranges_of(item_count, 0..item_count);
        Ok((&bytes[codes], &bytes[scales], end_bit))
    }

    /// The same for an output. It zeroes the bytes between the two parts.
    pub(crate) fn parts_to_write<'a>(
        &self,
        output: Output<'a>,
        item_count: usize,
    ) -> Result<(&'a mut [u8], &'a mut [u8], u64)> {
        let end_bit = self.end_bit(output.bit_offset, output.segments.is_some(), item_count)?;
        output.check_segments(item_count)?;
        output.check_end(end_bit)?;
        let bytes = &mut output.bytes[(output.bit_offset / 8) as usize..(end_bit / 8) as usize];
        let [codes, scales] = self.ranges_of(item_count, 0..item_count);
        let (padded_codes, scales) = bytes.split_at_mut(scales.start);
        let (codes, padding) = padded_codes.split_at_mut(codes.end);
        padding.fill(0);
        Ok((codes, scales, end_bit))
    }

    fn end_bit(&self, start_bit: u64, has_segments: bool, item_count: usize) -> Result<u64> {
        refuse_segments(has_segments)?;
        if !start_bit.is_multiple_of(32) {
            return Err(Error::misuse(START_INSIDE_WORD));
        }
        Ok(start_bit.saturating_add(self.bit_len(item_count as u64)))
    }
}

pub(crate) fn refuse_segments(has_segments: bool) -> Result<()> {
    if has_segments { Err(Error::misuse("a group layout cannot have segments")) } else { Ok(()) }
}
