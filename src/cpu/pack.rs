//! Arrays to streams.

use super::adaptive;
use super::array::Coding;
use super::code;
use super::plan::Plan;
use super::records::write_records;
use super::writer::write_tasks;
use crate::error::zeroed_vec;
use crate::float_mode::in_default_mode;
use crate::layout::adaptive::refuse_segments;
use crate::{Element, ElementType, Format, Output, Result, Rows, Segments, Stream};

/// Packs `values` into a new stream. For a record they are its fields, item after item.
///
/// ```
/// let stream = warpbits::pack(&[1.0f32, -2.0], &"bits9".parse()?)?;
/// assert_eq!(stream.bit_len(), 18);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn pack<'a, T: Element>(values: &[T], format: impl Into<Format<'a>>) -> Result<Stream> {
    in_default_mode(|| {
        let format = format.into();
        if let Some(codec) = format.codec(T::TYPE)? {
            return adaptive::pack(codec, bytemuck::cast_slice(values));
        }
        Ok(Values::new(values, format).pack(None)?.0)
    })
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
    in_default_mode(|| {
        let format = format.into();
        refuse_segments(format.codec(T::TYPE)?.is_some())?;
        Values::new(values, format).pack(Some(segments))
    })
}

/// Packs `values` into the caller's bytes, and returns the bit at which they end. On one thread it
/// allocates nothing.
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
    in_default_mode(|| {
        let (format, output) = (format.into(), output.into());
        if let Some(codec) = format.codec(T::TYPE)? {
            return adaptive::pack_into(codec, format.order, bytemuck::cast_slice(values), output);
        }
        Values::new(values, format).pack_into(output)
    })
}

/// An array and its format. With the element type as a value, all that follows is compiled once.
struct Values<'a> {
    bytes: &'a [u8],
    element: ElementType,
    /// The elements of one item.
    row: &'static [ElementType],
    item_count: usize,
    format: Format<'a>,
}

impl<'a> Values<'a> {
    fn new<T: Element>(values: &'a [T], format: Format<'a>) -> Self {
        let row =
            format.record().map_or(const { &[T::TYPE] as &[_] }, |layout| layout.flat_row::<T>());
        let (bytes, item_count) = (bytemuck::cast_slice(values), values.len() / row.len());
        Self { bytes, element: T::TYPE, row, item_count, format }
    }

    fn pack(&self, segments: Option<&Segments>) -> Result<(Stream, Vec<u64>)> {
        self.check()?;
        segments.map_or(Ok(()), |segments| segments.check(self.item_count))?;
        let plan = self.plan(segments, 0)?;
        let mut bytes = zeroed_vec(plan.end_bit.div_ceil(8))?;
        let offset_count =
            segments.map_or(0, |segments| segments.count(self.item_count) as u64 + 1);
        let mut offsets = zeroed_vec(offset_count)?;
        let output = Output { segments, ..Output::new(&mut bytes).segment_offsets(&mut offsets) };
        let bit_len = self.write(&plan, output)?;
        Ok((Stream::new(bytes, bit_len)?, offsets))
    }

    fn pack_into(&self, output: Output<'_>) -> Result<u64> {
        self.check()?;
        output.check_segments(self.item_count)?;
        let Output { segments, bit_offset, .. } = output;
        let plan = self.plan(segments, bit_offset)?;
        self.write(&plan, output)
    }

    fn check(&self) -> Result<()> {
        match self.format.record() {
            Some(layout) => layout.count_items([self.rows().extent()].into_iter()).map(drop),
            None => self.coded().and(self.format.check_arguments(self.element, self.item_count)),
        }
    }

    fn coded(&self) -> Result<Option<code::Values<'a>>> {
        let values = |(layout, coded)| code::Values::new(layout, coded, self.element, self.bytes);
        Ok(self.format.coded(self.element)?.map(values))
    }

    fn plan(&self, segments: Option<&Segments>, start_bit: u64) -> Result<Plan> {
        match self.coded()? {
            Some(values) => values.plan(segments, start_bit),
            None => Plan::new(self.format, self.element, self.item_count, segments, start_bit),
        }
    }

    fn write(&self, plan: &Plan, output: Output<'_>) -> Result<u64> {
        if let Some(values) = self.coded()? {
            return values.write(plan, output);
        }
        if let Some(layout) = self.format.record() {
            return write_records(&[self.rows()], layout, plan, output);
        }
        let coding = Coding::new(self.format, self.element);
        write_tasks(plan, output, &|writer, items| coding.write(writer, items, self.bytes))
    }

    fn rows(&self) -> Rows<'a> {
        Rows::new(self.bytes, self.row)
    }
}
