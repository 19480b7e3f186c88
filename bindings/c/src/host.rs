//! Packing and unpacking one bare stream on the CPU.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use warpbits::array;

use crate::arguments::{required, slice, slice_mut, store};
use crate::layout::warpbits_layout;
use crate::status::{Failure, guard, warpbits_status};

/// Packs `values` into `stream` on the CPU, and gives the stream's length in bits. The stream takes
/// `(*bit_len + 7) / 8` of the `stream_bytes` that it has room for. The values must be aligned for
/// their type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_pack(
    layout: Option<&warpbits_layout>,
    values: *const c_void,
    value_bytes: usize,
    stream: *mut c_void,
    stream_bytes: usize,
    bit_len: Option<&mut MaybeUninit<u64>>,
) -> warpbits_status {
    let pack = || {
        // SAFETY: the caller vouches for the memory.
        let (values, stream) = unsafe {
            (
                slice(values.cast(), value_bytes, "values")?,
                slice_mut(stream.cast(), stream_bytes, "stream")?,
            )
        };
        Ok(required(layout, "layout")?.batch()?.pack_into(&[values], vec![stream])?.remove(0)?)
    };
    guard(|| store(bit_len, "bit_len", pack))
}

/// Fills `values` from `stream` on the CPU, and gives the bit at which they ended. `end_bit` may be
/// null. After a failure the values are unspecified.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_unpack(
    layout: Option<&warpbits_layout>,
    stream: *const c_void,
    stream_bytes: usize,
    values: *mut c_void,
    value_bytes: usize,
    end_bit: Option<&mut MaybeUninit<u64>>,
) -> warpbits_status {
    let unpack = || {
        // SAFETY: the caller vouches for the memory.
        let (stream, values) = unsafe {
            (
                slice(stream.cast(), stream_bytes, "stream")?,
                slice_mut(values.cast(), value_bytes, "values")?,
            )
        };
        Ok(required(layout, "layout")?.batch()?.unpack_into(&[stream], vec![values])?.remove(0)?)
    };
    guard(|| store(end_bit.or(Some(&mut MaybeUninit::uninit())), "end_bit", unpack))
}

/// Builds the index of a stream that holds `value_bytes` of values, so that a GPU can read it. All
/// the memory is the host's. `index_bytes` must be at least what `warpbits_index_bytes` gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_build_index(
    layout: Option<&warpbits_layout>,
    stream: *const c_void,
    stream_bytes: usize,
    value_bytes: usize,
    index: *mut u64,
    index_bytes: usize,
) -> warpbits_status {
    guard(|| {
        let handle = required(layout, "layout")?;
        let (layout, count) = (handle.for_streams()?, handle.item_count(value_bytes)?);
        // SAFETY: the caller vouches for the memory.
        let (stream, index) = unsafe {
            let index = slice_mut(index, index_bytes / size_of::<u64>(), "index")?;
            (slice(stream.cast::<u8>(), stream_bytes, "stream")?, index)
        };
        let len = array::index_len(layout, count);
        let index = index.get_mut(..len).ok_or_else(|| {
            Failure::too_small(format!(
                "the index has {index_bytes} bytes, but needs {}",
                len.saturating_mul(8)
            ))
        })?;
        index.copy_from_slice(&array::build_index(stream, layout, handle.elements[0], count)?);
        Ok(())
    })
}
