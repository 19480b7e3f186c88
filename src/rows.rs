//! The arrays that records are packed from and unpacked to.

use bytemuck::Pod;

use crate::layout::element::{read_pattern, write_pattern};
use crate::layout::fixed::record::{Extent, Place};
use crate::{Element, ElementType};

/// An array of records to pack, with one row for each item. A row holds one or more consecutive
/// fields of the record, so a record may lie in one array or be spread over several.
///
/// A `&[T]` converts to rows of one field.
///
/// ```
/// use warpbits::ElementType::{F32, U32};
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Point {
///     height: f32,
///     id: u32,
/// }
///
/// let rows = warpbits::Rows::new(&[Point { height: 1.0, id: 9 }], &[F32, U32]);
/// assert_eq!(warpbits::pack_records(&[rows], &"q4:0..1,u4".parse()?)?.as_bytes(), [0x9f]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) elements: &'a [ElementType],
}

/// [`Rows`] to unpack into. A `&mut [T]` converts to rows of one field.
#[derive(Debug)]
pub struct RowsMut<'a> {
    pub(crate) bytes: &'a mut [u8],
    pub(crate) elements: &'a [ElementType],
}

impl<'a> Rows<'a> {
    /// Views `rows` as rows that each hold values of the types in `elements`, with no padding.
    /// `rows` may be an array of structs, or a flat array of numbers.
    pub fn new<R: Pod>(rows: &'a [R], elements: &'a [ElementType]) -> Self {
        let bytes = bytemuck::try_cast_slice(rows).ok().filter(|bytes| !bytes.is_empty());
        // No bytes must still be aligned for any element, since they are cast to those.
        Self { bytes: bytes.unwrap_or(bytemuck::cast_slice(&[0u64; 0])), elements }
    }

    /// Returns the bit pattern of the value at `place` in one row.
    #[inline]
    pub(crate) fn get(&self, place: Place, row: usize) -> u64 {
        read_pattern(place.element, &self.bytes[row * place.row_bytes + place.byte_offset..])
    }

    /// Returns the array's element types and size, which is all that is needed to check it.
    pub(crate) fn extent(&self) -> Extent<'_> {
        Extent { elements: self.elements, byte_len: self.bytes.len() }
    }
}

impl<'a> RowsMut<'a> {
    /// Views `rows` as rows to unpack into. The arguments are as for [`Rows::new`].
    pub fn new<R: Pod>(rows: &'a mut [R], elements: &'a [ElementType]) -> Self {
        let bytes = bytemuck::try_cast_slice_mut(rows).ok().filter(|bytes| !bytes.is_empty());
        Self { bytes: bytes.unwrap_or(bytemuck::cast_slice_mut(<&mut [u64]>::default())), elements }
    }

    /// Stores a bit pattern as the value at `place` in one row.
    #[inline]
    pub(crate) fn set(&mut self, place: Place, row: usize, pattern: u64) {
        let bytes = &mut self.bytes[row * place.row_bytes + place.byte_offset..];
        write_pattern(place.element, bytes, pattern);
    }

    pub(crate) fn extent(&self) -> Extent<'_> {
        Extent { elements: self.elements, byte_len: self.bytes.len() }
    }
}

impl<'a, T: Element> From<&'a [T]> for Rows<'a> {
    fn from(column: &'a [T]) -> Self {
        Self::new(column, const { &[T::TYPE] })
    }
}

impl<'a, T: Element> From<&'a mut [T]> for RowsMut<'a> {
    fn from(column: &'a mut [T]) -> Self {
        Self::new(column, const { &[T::TYPE] })
    }
}
