//! Streams to arrays.

use super::adaptive;
use super::array::Coding;
use super::code;
use super::plan::Plan;
use super::reader::read_tasks;
use super::records::{read_records, unpack_records_into};
use crate::error::zeroed_vec;
use crate::float_mode::in_default_mode;
use crate::{Element, ElementType, Format, Input, Result, RowsMut};

/// Unpacks `count` items into a new vector, with a value for each field of each.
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
    in_default_mode(|| {
        let (input, format) = (input.into(), format.into());
        if let Some(codec) = format.codec(T::TYPE)? {
            return adaptive::unpack(codec, input, count);
        }
        if format.coded(T::TYPE)?.is_some() {
            code::check_input(input, count)?;
            let mut values = zeroed_vec(count as u64)?;
            return unpack_into(input, format, &mut values).map(|_| values);
        }
        // A count that the stream cannot hold is refused before it is allocated.
        let plan = plan(input, format, T::TYPE, count)?;
        let mut values = zeroed_vec((count as u64).saturating_mul(format.field_count() as u64))?;
        match format.record() {
            Some(layout) => {
                let rows = RowsMut::new(&mut values, layout.flat_row::<T>());
                read_records(input, layout, &plan, &mut [rows])
            }
            None => read(input, format, T::TYPE, &plan, bytemuck::cast_slice_mut(&mut values)),
        }?;
        Ok(values)
    })
}

/// Fills `values` from the stream, and returns the bit at which they end. On one thread it
/// allocates nothing.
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
    in_default_mode(|| {
        let (input, format) = (input.into(), format.into());
        if let Some(codec) = format.codec(T::TYPE)? {
            return adaptive::unpack_into(codec, input, bytemuck::cast_slice_mut(values));
        }
        if let Some((layout, coded)) = format.coded(T::TYPE)? {
            return code::read(layout, coded, T::TYPE, input, bytemuck::cast_slice_mut(values));
        }
        if let Some(layout) = format.record() {
            let rows = RowsMut::new(values, layout.flat_row::<T>());
            return unpack_records_into(input, layout, &mut [rows]);
        }
        let plan = plan(input, format, T::TYPE, values.len())?;
        read(input, format, T::TYPE, &plan, bytemuck::cast_slice_mut(values))
    })
}

fn plan(input: Input<'_>, format: Format<'_>, element: ElementType, count: usize) -> Result<Plan> {
    format.check_arguments(element, count)?;
    Plan::for_input(input, format, element, count)
}

fn read(
    input: Input<'_>,
    format: Format<'_>,
    element: ElementType,
    plan: &Plan,
    mut array: &mut [u8],
) -> Result<u64> {
    let coding = Coding::new(format, element);
    let split = |len| array.split_off_mut(..len * coding.stride.row_bytes).unwrap_or_default();
    read_tasks(plan, input, split, |reader, items, rows| coding.read(reader, items, rows))
}
