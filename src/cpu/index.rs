//! Finding where items lie in a stream that came with no index.

use super::adaptive::walk;
use super::code;
use crate::error::zeroed_vec;
use crate::layout::index::INDEX_SHIFT;
use crate::{Element, Error, Input, Layout, Result, index_len};

/// The index of `count` items of type `T`: the bit offset of every 4,096th, and then the end. For a
/// variable-length code, the length of each run of 64 follows.
///
/// A GPU needs one to read a code, and reads an adaptive stream much faster with one. A read can
/// also start at any of its offsets, though on a GPU that takes an index of its own. Streams with
/// segments have their offsets instead.
///
/// ```
/// use warpbits::{Input, Layout};
///
/// let (values, layout): (Vec<u32>, _) = ((0..10_000).collect(), Layout::lossless());
/// let stream = warpbits::pack(&values, &layout)?;
/// let index = warpbits::build_index::<u32>(&stream, &layout, values.len())?;
/// let range: Vec<u32> = warpbits::unpack(Input::from(&stream).at(index[2]), &layout, 3)?;
/// assert_eq!(range, [8192, 8193, 8194]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn build_index<'a, T: Element>(
    input: impl Into<Input<'a>>,
    layout: &Layout,
    count: usize,
) -> Result<Vec<u64>> {
    const STRIDE: usize = 1 << INDEX_SHIFT;
    let input = input.into();
    if input.segments.is_some() {
        return Err(Error::misuse("an index is built only for a stream with no segments"));
    }
    if let Some(coded) = layout.coded(T::TYPE)? {
        return code::build_index(coded, layout.order(), input, count);
    }
    let codec = layout.codec(T::TYPE)?;
    let fixed_offset = |item| input.bit_offset.saturating_add(layout.max_bits(T::TYPE, item));
    let end_bit = match codec {
        Some(codec) => walk(codec, input, count, |_, _| ())?,
        None => input.check_end(fixed_offset(count)).map(|()| fixed_offset(count))?,
    };
    let mut index: Vec<u64> = zeroed_vec(index_len(count) as u64)?;
    index[count.div_ceil(STRIDE)] = end_bit;
    let mut note = |item: usize, bit_offset| {
        if item.is_multiple_of(STRIDE) {
            index[item / STRIDE] = bit_offset;
        }
    };
    match codec {
        Some(codec) => drop(walk(codec, input, count, note)?),
        None => (0..count).step_by(STRIDE).for_each(|item| note(item, fixed_offset(item))),
    }
    Ok(index)
}
