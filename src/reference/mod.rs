//! The slow, plain definition of the stream, one field at a time on [`mod@bitvec`].
//!
//! Every other back end is tested against these functions. They take the same arguments as the
//! functions of the same names at the crate's root, and give the same results.
//!
//! The reference writes and reads bits with its own code. It shares the definitions of layouts with
//! the CPU path, and also two heuristics of the adaptive encoder: `Plan`, which chooses a frame's
//! map, step and first fill, and `Ends`, which decides which codes are outliers. For the compact
//! layouts it shares the tiling, the order of the passes, and the choices of step and predictor.
//! Comparing those two back ends therefore cannot reveal a mistake in the shared parts. The CUDA kernels
//! have their own versions of them, apart from the shape of a tile.
//!
//! ```
//! let (values, layout) = ([0.25f32, 1.0], "q9:0..1".parse()?);
//! assert_eq!(warpbits::reference::pack(&values, &layout)?, warpbits::pack(&values, &layout)?);
//! # Ok::<(), warpbits::Error>(())
//! ```

mod adaptive;
mod bits;
mod codes;
mod compact;
mod fields;
mod fixed;
mod floats;
mod groups;
mod listing;
mod stuffing;

pub use listing::{FieldBits, for_each_field};
pub use stuffing::stuff_jpeg;

use crate::error::zeroed_vec;
use crate::float_mode::in_default_mode;
use crate::layout::Encoding;
use crate::layout::element::{pattern, read_pattern, write_pattern};
use crate::{
    Element, ElementType, Error, Format, Input, Layout, Output, Result, Rows, RowsMut, Stream,
};

/// The reference for [`crate::pack`].
pub fn pack<'a, T: Element>(values: &[T], format: impl Into<Format<'a>>) -> Result<Stream> {
    let format = format.into();
    let room_bits = match format.encoding() {
        // To measure the stream, pack into an empty output. The error says how many bits it needs.
        Encoding::Fixed(_) | Encoding::Codes(_) => match pack_into(values, format, &mut []) {
            Err(Error::OutputTooSmall { needed_bits, .. }) => needed_bits,
            outcome => outcome?,
        },
        Encoding::Adaptive(_) => crate::layout::adaptive::max_bits(T::TYPE, values.len()),
        Encoding::Compact(own) => own.for_element(T::TYPE)?.tiling.max_bits(T::TYPE, values.len()),
        Encoding::Groups(groups) => groups.grouping().bit_len(values.len() as u64),
    };
    let mut bytes = zeroed_vec(room_bits.div_ceil(8))?;
    let bit_len = pack_into(values, format, &mut bytes)?;
    Stream::new(bytes, bit_len)
}

/// The reference for [`crate::pack_into`].
pub fn pack_into<'a, T: Element>(
    values: &[T],
    format: impl Into<Format<'a>>,
    output: impl Into<Output<'a>>,
) -> Result<u64> {
    write(T::TYPE, bytemuck::cast_slice(values), format.into(), output.into())
}

fn write(
    element: ElementType,
    array: &[u8],
    format: Format<'_>,
    output: Output<'_>,
) -> Result<u64> {
    if let Some(layout) = format.record() {
        return pack_records_into(&[Rows::new(array, format.flat_row(element))], layout, output);
    }
    let count = array.len() / element.byte_len();
    let value = |index: usize| read_pattern(element, &array[index * element.byte_len()..]);
    let patterns = || (0..count).map(value).collect::<Vec<u64>>();
    in_default_mode(|| match format.encoding() {
        Encoding::Fixed(_) => {
            format.check_arguments(element, count)?;
            fixed::write(format, element, count, output, &|item, _| (element, value(item)))
        }
        Encoding::Codes(field) => {
            codes::write(field.for_element(element, format.options)?, &patterns(), output)
        }
        Encoding::Adaptive(bound) => {
            adaptive::write(bound.for_element(element)?, format.order(), &patterns(), output)
        }
        Encoding::Compact(own) => compact::write(own.for_element(element)?, &patterns(), output),
        Encoding::Groups(groups) => groups::write(
            groups.for_element(element)?,
            element,
            format.order(),
            &patterns(),
            output,
        ),
    })
}

/// The reference for [`crate::pack_records_into`].
pub fn pack_records_into<'a>(
    arrays: &[Rows<'_>],
    layout: &Layout,
    output: impl Into<Output<'a>>,
) -> Result<u64> {
    in_default_mode(|| {
        let (places, count) = layout.match_arrays(arrays.iter().map(Rows::extent))?;
        fixed::write(layout.into(), places[0].element, count, output.into(), &|item, column| {
            let place = places[column];
            (place.element, arrays[place.array].get(place, item))
        })
    })
}

/// The reference for [`crate::unpack`].
pub fn unpack<'a, T: Element>(
    input: impl Into<Input<'a>>,
    format: impl Into<Format<'a>>,
    count: usize,
) -> Result<Vec<T>> {
    let format = format.into();
    let mut values = zeroed_vec((count as u64).saturating_mul(format.field_count() as u64))?;
    unpack_into(input, format, &mut values)?;
    Ok(values)
}

/// The reference for [`crate::unpack_into`].
pub fn unpack_into<'a, T: Element>(
    input: impl Into<Input<'a>>,
    format: impl Into<Format<'a>>,
    values: &mut [T],
) -> Result<u64> {
    unpack_rows(input.into(), format.into(), values.into())
}

/// [`unpack_into`] for element types that are chosen at run time. `rows` have one type for all of
/// the format's fields, or one for each. It serves this repository's utility, and may change in any
/// release.
#[doc(hidden)]
pub fn unpack_rows(input: Input<'_>, format: Format<'_>, rows: RowsMut<'_>) -> Result<u64> {
    let (row, count) = format.match_rows(rows.elements, rows.bytes.len())?;
    let (element, array) = (row[0], rows.bytes);
    if let Some(layout) = format.record() {
        return unpack_records_into(input, layout, &mut [RowsMut::new(array, row)]);
    }
    let mut keep = |index: usize, pattern| {
        write_pattern(element, &mut array[index * element.byte_len()..], pattern)
    };
    in_default_mode(|| match format.encoding() {
        Encoding::Fixed(_) => {
            format.check_arguments(element, count)?;
            fixed::read(input, format, element, count, &mut |item, _, field, code| {
                fields::decode(field, element, code).map(|pattern| keep(item, pattern))
            })
        }
        Encoding::Codes(field) => {
            let coded = field.for_element(element, format.options)?;
            codes::read(coded, input, count, &mut |item, read| {
                fields::decode(field.field, element, read.field).map(|pattern| keep(item, pattern))
            })
        }
        Encoding::Adaptive(bound) => {
            adaptive::read(bound.for_element(element)?, input, count, &mut |item, value| {
                keep(item, value.pattern)
            })
        }
        Encoding::Compact(own) => {
            compact::read(own.for_element(element)?, input, count, &mut |item, pattern, _| {
                keep(item, pattern)
            })
        }
        Encoding::Groups(groups) => groups::read(
            groups.for_element(element)?,
            element,
            format.order(),
            (input, count),
            &mut |item, _, pattern| keep(item, pattern),
        ),
    })
}

/// The reference for [`crate::unpack_records_into`].
pub fn unpack_records_into<'a>(
    input: impl Into<Input<'a>>,
    layout: &Layout,
    arrays: &mut [RowsMut<'_>],
) -> Result<u64> {
    in_default_mode(|| {
        let (places, count) = layout.match_arrays(arrays.iter().map(RowsMut::extent))?;
        fixed::read(
            input.into(),
            layout.into(),
            places[0].element,
            count,
            &mut |item, column, field, code| {
                let place = places[column];
                arrays[place.array].set(place, item, fields::decode(field, place.element, code)?);
                Some(())
            },
        )
    })
}

/// The reference for [`crate::histogram`].
pub fn histogram<T: Element>(values: &[T], layout: &Layout) -> Result<Vec<u64>> {
    let patterns: Vec<u64> = values.iter().copied().map(pattern).collect();
    in_default_mode(|| codes::histogram(layout.symbols(T::TYPE)?, &patterns))
}
