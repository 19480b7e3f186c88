//! The index of a bare stream, for a layout and an element type that are chosen at run time.

use crate::cpu::index::index_of;
use crate::{ElementType, Input, Layout, Result};

/// Returns the number of 64-bit entries in the index of `item_count` items in `layout`.
pub fn index_len(layout: &Layout, item_count: usize) -> usize {
    layout.index_len(item_count)
}

/// Does what [`crate::build_index`] does, for elements of type `element`.
///
/// ```
/// use warpbits::{ElementType, array};
///
/// let layout = "u8/rice2".parse()?;
/// let stream = warpbits::pack(&[1u8; 5000], &layout)?;
/// let index = array::build_index(&stream, &layout, ElementType::U8, 5000)?;
/// assert_eq!((index[1], index.len()), (3 * 4096, array::index_len(&layout, 5000)));
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn build_index<'a>(
    input: impl Into<Input<'a>>,
    layout: &Layout,
    element: ElementType,
    item_count: usize,
) -> Result<Vec<u64>> {
    index_of(input.into(), layout, element, item_count)
}
