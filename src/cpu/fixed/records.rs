//! The calls that pack and unpack records, whose fields may lie in several arrays.

use super::measure::{plan, plan_input};
use super::record::Record;
use crate::cpu::shared::tasks::plan::Plan;
use crate::cpu::shared::tasks::reader::read_tasks;
use crate::cpu::shared::tasks::writer::write_tasks;
use crate::error::zeroed_vec;
use crate::float_mode::in_default_mode;
use crate::layout::fixed::record::{MAX_FIELDS, row_bytes};
use crate::{ElementType, Input, Layout, Output, Result, Rows, RowsMut, Stream};

/// A placeholder for functions that take an element type. They use it only for given widths and
/// adaptive layouts, and a record has neither.
const ANY_ELEMENT: ElementType = ElementType::U64;

/// Packs records into a new stream. Between them, the arrays hold the layout's fields in order.
///
/// ```
/// use warpbits::{ElementType::F32, Rows};
///
/// let (points, ids) = ([[0.0f32, 1.0], [0.2, 0.4]], [7u32, 9]);
/// let layout = "q8:0..1,q8:0..1,u8".parse()?;
/// let stream = warpbits::pack_records(&[Rows::new(&points, &[F32; 2]), ids[..].into()], &layout)?;
/// assert_eq!(stream.as_bytes(), [0, 255, 7, 51, 102, 9]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn pack_records(arrays: &[Rows<'_>], layout: &Layout) -> Result<Stream> {
    let count = layout.count_items(arrays.iter().map(Rows::extent))?;
    let mut bytes = zeroed_vec(layout.max_bits(ANY_ELEMENT, count).div_ceil(8))?;
    let bit_len = pack_records_into(arrays, layout, &mut bytes)?;
    Stream::new(bytes, bit_len)
}

/// Packs records into the caller's bytes, as [`pack_into`](crate::pack_into) does values.
///
/// ```
/// let (heights, ids, mut bytes) = ([0.0f32, 1.0], [7u32, 9], [0; 2]);
/// let columns = [heights[..].into(), ids[..].into()];
/// warpbits::pack_records_into(&columns, &"q4:0..1,u4".parse()?, &mut bytes)?;
/// assert_eq!(bytes, [0x70, 0x9f]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn pack_records_into<'a>(
    arrays: &[Rows<'_>],
    layout: &Layout,
    output: impl Into<Output<'a>>,
) -> Result<u64> {
    in_default_mode(|| {
        let (count, output) = (layout.count_items(arrays.iter().map(Rows::extent))?, output.into());
        output.check_segments(count)?;
        let plan = plan(layout.into(), ANY_ELEMENT, count, output.segments, output.bit_offset)?;
        write_records(arrays, layout, &plan, output)
    })
}

/// Unpacks records into the caller's arrays, as [`unpack_into`](crate::unpack_into) does values.
///
/// ```
/// let (mut heights, mut ids) = ([0f32; 2], [0u32; 2]);
/// let mut columns = [heights.as_mut_slice().into(), ids.as_mut_slice().into()];
/// warpbits::unpack_records_into(&[0x70, 0x9f], &"q4:0..1,u4".parse()?, &mut columns)?;
/// assert_eq!((heights, ids), ([0.0, 1.0], [7, 9]));
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn unpack_records_into<'a>(
    input: impl Into<Input<'a>>,
    layout: &Layout,
    arrays: &mut [RowsMut<'_>],
) -> Result<u64> {
    in_default_mode(|| {
        let (count, input) =
            (layout.count_items(arrays.iter().map(RowsMut::extent))?, input.into());
        read_records(input, layout, &plan_input(input, layout.into(), ANY_ELEMENT, count)?, arrays)
    })
}

/// Writes the records in the plan's tasks. The caller must have checked the arrays against the
/// layout, so there are at most [`MAX_FIELDS`] of them.
pub(super) fn write_records(
    arrays: &[Rows<'_>],
    layout: &Layout,
    plan: &Plan,
    output: Output<'_>,
) -> Result<u64> {
    let record = Record::new(layout, layout.each_place(arrays.iter().map(|rows| rows.elements)));
    let arrays: [_; MAX_FIELDS] =
        std::array::from_fn(|array| arrays.get(array).map_or(&[][..], |rows| rows.bytes));
    write_tasks(plan, output, &|writer, items| record.write(writer, items, &arrays))
}

/// Reads the records in the plan's tasks. The arrays must have been checked as for
/// [`write_records`].
pub(super) fn read_records(
    input: Input<'_>,
    layout: &Layout,
    plan: &Plan,
    arrays: &mut [RowsMut<'_>],
) -> Result<u64> {
    let record = Record::new(layout, layout.each_place(arrays.iter().map(|rows| rows.elements)));
    let mut arrays = arrays.iter_mut().map(|rows| (&mut *rows.bytes, row_bytes(rows.elements)));
    let mut rests: [_; MAX_FIELDS] = std::array::from_fn(|_| arrays.next().unwrap_or_default());
    let split = |len: usize| {
        rests
            .each_mut()
            .map(|(rest, row_bytes)| rest.split_off_mut(..len * *row_bytes).unwrap_or_default())
    };
    read_tasks(plan, input, split, |reader, items, mut arrays| {
        record.read(reader, items, &mut arrays)
    })
}
