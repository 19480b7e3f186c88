//! The calls that unpack a stream. Each hands the work to the layout's format.

use super::{adaptive, codes, compact, fixed, groups};
use crate::error::zeroed_vec;
use crate::float_mode::in_default_mode;
use crate::layout::Encoding;
use crate::{Element, ElementType, Format, Input, Result, RowsMut};

/// Unpacks `count` items into a new vector. For a record layout, the vector holds all the fields of
/// the first item, then those of the second, and so on.
///
/// ```
/// let layout = "bits9".parse()?;
/// let stream = warpbits::pack(&[1.0f32, -2.5], &layout)?;
/// assert_eq!(warpbits::unpack::<f32>(&stream, &layout, 2)?, [1.0, -2.0]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn unpack<'a, T: Element>(
    input: impl Into<Input<'a>>,
    format: impl Into<Format<'a>>,
    count: usize,
) -> Result<Vec<T>> {
    let (input, format) = (input.into(), format.into());
    check_input(input, format, T::TYPE, count)?;
    let mut values = zeroed_vec((count as u64).saturating_mul(format.field_count() as u64))?;
    unpack_into(input, format, &mut values)?;
    Ok(values)
}

/// Fills `values` from the stream, and returns the bit at which they end. On one thread it
/// allocates nothing, except for a compact layout's working memory.
///
/// After an error the contents of `values` are unspecified.
///
/// ```
/// let mut values = [0u8; 3];
/// assert_eq!(warpbits::unpack_into(&[0x21, 0x03], &"u4".parse()?, &mut values)?, 12);
/// assert_eq!(values, [1, 2, 3]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn unpack_into<'a, T: Element>(
    input: impl Into<Input<'a>>,
    format: impl Into<Format<'a>>,
    values: &mut [T],
) -> Result<u64> {
    let format = format.into();
    unpack_rows(input.into(), format, RowsMut::new(values, format.flat_row(T::TYPE)))
}

/// Like [`unpack_into`], but for element types that are chosen at run time. `rows` must be aligned,
/// and have an element type for each of the format's fields.
pub(crate) fn unpack_rows(input: Input<'_>, format: Format<'_>, rows: RowsMut<'_>) -> Result<u64> {
    let element = rows.elements[0];
    in_default_mode(|| match format.encoding() {
        Encoding::Fixed(_) => fixed::unpack_into(format, input, rows),
        Encoding::Codes(field) => {
            codes::unpack_into(field.for_element(element, format.options)?, input, rows.bytes)
        }
        Encoding::Adaptive(bound) => {
            adaptive::unpack_into(bound.for_element(element)?, input, rows.bytes)
        }
        Encoding::Compact(own) => {
            compact::unpack_into(own.for_element(element)?, input, rows.bytes, &|_| true)
        }
        Encoding::Groups(own) => groups::unpack_into(
            groups::Coder::new(*own, element, format.order())?,
            input,
            rows.bytes,
        ),
    })
}

/// Refuses a count that the stream cannot hold, before any memory is taken for it.
fn check_input(
    input: Input<'_>,
    format: Format<'_>,
    element: ElementType,
    count: usize,
) -> Result<()> {
    in_default_mode(|| match format.encoding() {
        Encoding::Fixed(_) => fixed::check_input(format, element, input, count),
        Encoding::Codes(_) => {
            format.check_arguments(element, count).and_then(|()| codes::check_input(input, count))
        }
        Encoding::Adaptive(bound) => {
            adaptive::check_input(bound.for_element(element)?, input, count)
        }
        Encoding::Compact(own) => {
            compact::build_index(own.for_element(element)?, input, count).map(drop)
        }
        Encoding::Groups(own) => {
            own.for_element(element)?.grouping().parts_of(input, count).map(drop)
        }
    })
}
