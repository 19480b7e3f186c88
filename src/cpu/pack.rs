//! The calls that pack an array. Each hands the work to the layout's format.
//!
//! The generic functions pass the element type on as a run-time value, so the code below them is
//! compiled only once.

use super::{adaptive, codes, compact, fixed, groups};
use crate::float_mode::in_default_mode;
use crate::layout::Encoding;
use crate::stream::NewStream;
use crate::{Element, Format, Output, Result, Rows, Segments, Stream};

/// Packs `values` into a new stream. For a record layout, `values` holds all the fields of the
/// first item, then those of the second, and so on.
///
/// ```
/// let stream = warpbits::pack(&[1.0f32, -2.0], &"bits9".parse()?)?;
/// assert_eq!(stream.bit_len(), 18);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn pack<'a, T: Element>(values: &[T], format: impl Into<Format<'a>>) -> Result<Stream> {
    let format = format.into();
    Ok(pack_rows(Rows::new(values, format.flat_row(T::TYPE)), format, NewStream::new(None))?.0)
}

/// Packs `values` into a new stream of padded [`Segments`]. Also returns the bit offset of each
/// segment, followed by the end of the last.
///
/// ```
/// use warpbits::{Padding, Segments};
///
/// let rows = Segments::equal(2, Padding::BYTE)?;
/// let (stream, offsets) = warpbits::pack_segments(&[1u8, 2, 3], &"u3".parse()?, &rows)?;
/// assert_eq!((stream.as_bytes(), offsets), (&[0b010_001, 0b011][..], vec![0, 8, 16]));
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn pack_segments<'a, T: Element>(
    values: &[T],
    format: impl Into<Format<'a>>,
    segments: &Segments,
) -> Result<(Stream, Vec<u64>)> {
    let format = format.into();
    pack_rows(Rows::new(values, format.flat_row(T::TYPE)), format, NewStream::new(Some(segments)))
}

/// Packs `values` into the caller's bytes, and returns the bit at which they end. On one thread it
/// allocates nothing, except for a compact layout's working memory.
///
/// After an error the bits before the start are as they were; those after it are unspecified.
///
/// ```
/// let mut bytes = [0; 2];
/// assert_eq!(warpbits::pack_into(&[1u8, 2, 3], &"u4".parse()?, &mut bytes)?, 12);
/// assert_eq!(bytes, [0x21, 0x03]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn pack_into<'a, T: Element>(
    values: &[T],
    format: impl Into<Format<'a>>,
    output: impl Into<Output<'a>>,
) -> Result<u64> {
    let format = format.into();
    pack_rows_into(Rows::new(values, format.flat_row(T::TYPE)), format, output.into())
}

/// Like [`pack_segments`], but for element types that are chosen at run time, and with optional
/// segments. `rows` must be aligned, and have an element type for each of the format's fields.
pub(crate) fn pack_rows(
    rows: Rows<'_>,
    format: Format<'_>,
    target: NewStream<'_>,
) -> Result<(Stream, Vec<u64>)> {
    let (element, array) = (rows.elements[0], rows.bytes);
    in_default_mode(|| match format.encoding() {
        Encoding::Fixed(_) => fixed::pack(format, rows, target),
        Encoding::Codes(field) => {
            codes::pack(field.for_element(element, format.options)?, array, target)
        }
        Encoding::Adaptive(bound) => {
            adaptive::pack(bound.for_element(element)?, format.order(), array, target)
        }
        Encoding::Compact(own) => compact::pack(own.for_element(element)?, array, target),
        Encoding::Groups(own) => {
            groups::pack(groups::Coder::new(*own, element, format.order())?, array, target)
        }
    })
}

/// Like [`pack_into`], but for element types that are chosen at run time. `rows` must be as for
/// [`pack_rows`].
pub(crate) fn pack_rows_into(
    rows: Rows<'_>,
    format: Format<'_>,
    output: Output<'_>,
) -> Result<u64> {
    let (element, array) = (rows.elements[0], rows.bytes);
    in_default_mode(|| match format.encoding() {
        Encoding::Fixed(_) => fixed::pack_into(format, rows, output),
        Encoding::Codes(field) => {
            codes::pack_into(field.for_element(element, format.options)?, array, output)
        }
        Encoding::Adaptive(bound) => {
            adaptive::pack_into(bound.for_element(element)?, format.order(), array, output)
        }
        Encoding::Compact(own) => compact::pack_into(own.for_element(element)?, array, output),
        Encoding::Groups(own) => {
            groups::pack_into(groups::Coder::new(*own, element, format.order())?, array, output)
        }
    })
}
