//! Listing where each value's bits lie in a stream, for programs that show or compare streams.

use super::{adaptive, codes, compact, fixed, groups};
use crate::float_mode::in_default_mode;
use crate::layout::Encoding;
use crate::{ElementType, Format, Input, Result};

/// The bits that one value takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldBits {
    /// Where they start, from the stream's bit 0.
    pub bit_offset: u64,
    /// How many there are.
    pub width: u32,
    /// The bits, as an unsigned number.
    pub code: u64,
}

/// Calls `visit` for each field of `count` items, in the order of their values. `element` is their
/// type, which matters only for widths given value by value and for adaptive layouts.
///
/// In an adaptive layout, a value's bits are its residual plus a bias, or else the element itself.
/// A fill has no bits of its own, and nor do the values of a constant frame, so their width is 0.
/// In a variable-length code, `width` is the length of the whole code, and `code` is the field that
/// it decodes to. In a group layout only the values' codes are listed, and not the scales. In a
/// compact layout no value has bits of its own: the offset is that of its tile, the width is 0, and `code`
/// is its decoded bit pattern.
///
/// ```
/// use warpbits::{ElementType, reference};
///
/// let (layout, mut fields) = ("u3,u9".parse()?, Vec::new());
/// reference::for_each_field(&[0xfd, 0x0f], &layout, ElementType::U16, 1, |field| {
///     fields.push((field.bit_offset, field.width, field.code));
/// })?;
/// assert_eq!(fields, [(0, 3, 5), (3, 9, 511)]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn for_each_field<'a>(
    input: impl Into<Input<'a>>,
    format: impl Into<Format<'a>>,
    element: ElementType,
    count: usize,
    mut visit: impl FnMut(FieldBits),
) -> Result<()> {
    let (input, format) = (input.into(), format.into());
    let mut visit = |bit_offset, width, code| visit(FieldBits { bit_offset, width, code });
    match format.encoding() {
        Encoding::Fixed(_) => fixed::list(input, format, element, count, &mut visit),
        Encoding::Codes(field) => {
            let mut keep = |_, read: codes::DecodedCode| {
                visit(read.bit_offset, read.bit_count, read.field);
                Some(())
            };
            codes::read(field.for_element(element, format.options)?, input, count, &mut keep)
                .map(drop)
        }
        Encoding::Adaptive(bound) => {
            let mut keep =
                |_, value: adaptive::Decoded| visit(value.bit_offset, value.width, value.field);
            adaptive::read(bound.for_element(element)?, input, count, &mut keep).map(drop)
        }
        Encoding::Compact(own) => {
            // Tiles do not hold consecutive values, so each band is sorted before it is listed.
            let codec = own.for_element(element)?;
            let (band_len, mut band, mut done) = (codec.tiling.band_len(), Vec::new(), 0);
            let mut keep = |item: usize, pattern, tile_start| {
                band.resize(band_len.min(count - item / band_len * band_len), (0, 0));
                (band[item % band_len], done) = ((tile_start, pattern), done + 1);
                if done % band_len == 0 || done == count {
                    band.iter().for_each(|&(tile_start, pattern)| visit(tile_start, 0, pattern));
                }
            };
            in_default_mode(|| compact::read(codec, input, count, &mut keep)).map(drop)
        }
        Encoding::Groups(groups) => {
            let (groups, width) = (groups.for_element(element)?, groups.field.width());
            let mut keep = |item: usize, code, _| {
                visit(input.bit_offset + item as u64 * u64::from(width), width, code);
            };
            in_default_mode(|| {
                groups::read(groups, element, format.order(), (input, count), &mut keep)
            })
            .map(drop)
        }
    }
}
