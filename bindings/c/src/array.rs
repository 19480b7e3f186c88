//! Whole arrays on either kind of device, and fitting a layout to one.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

use warpbits::array::{self, View};

use crate::arguments::{Growable, read_struct, required, slice, store_handle};
use crate::layout::warpbits_layout;
use crate::status::{Failure, Result, guard, warpbits_status};

/// An array to fit a layout to, or to store as a `.wb` file. Its values lie in C order, with no gaps.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct warpbits_array {
    /// `sizeof(warpbits_array)`
    pub struct_size: usize,
    /// The values.
    pub values: *const c_void,
    /// Their size.
    pub value_bytes: usize,
    /// The length of each axis, in host memory, or null for a flat array. The fields of a record are
    /// not an axis.
    pub shape: *const u64,
    /// The number of axes.
    pub rank: usize,
    /// Whether the values are in a GPU's memory, where the work is then done. Any work that writes
    /// them must have finished.
    pub is_on_gpu: u32,
    /// That GPU's number, as `cudaGetDevice` gives it.
    pub gpu: c_int,
}

// SAFETY: it starts with its size, ends with no padding, and holds only numbers and pointers.
unsafe impl Growable for warpbits_array {}

pub(crate) fn ordinal(gpu: c_int) -> Result<usize> {
    usize::try_from(gpu).map_err(|_| Failure::invalid(format!("`gpu` cannot be {gpu}")))
}

/// # Safety
///
/// `array`, and the pointers in it, must be null or valid for `'a`.
pub(crate) unsafe fn view<'a>(
    array: *const warpbits_array,
    layout: &warpbits_layout,
) -> Result<View<'a>> {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        let warpbits_array { values, value_bytes, shape, rank, is_on_gpu, gpu, .. } =
            read_struct(array, "array")?;
        let view = if is_on_gpu == 0 {
            View::from_bytes(slice(values.cast(), value_bytes, "values")?, &layout.elements)
        } else {
            View::from_gpu_address(ordinal(gpu)?, values as u64, value_bytes, &layout.elements)
        }?;
        if shape.is_null() && rank == 0 {
            return Ok(view);
        }
        Ok(view.with_shape(slice(shape, rank, "shape")?)?)
    }
}

/// Makes a new layout in which whatever `layout` leaves to the data has been found from `array`: the
/// range of a bare `qN` or of `rel:E`, the code of a bare `/huffman`, and the shape for `/compact`. It
/// returns when it is done.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_layout_fit(
    layout: Option<&warpbits_layout>,
    array: *const warpbits_array,
    fitted: Option<&mut MaybeUninit<*mut warpbits_layout>>,
) -> warpbits_status {
    let fit = || {
        let layout = required(layout, "layout")?;
        // SAFETY: the caller vouches for the array.
        let view = unsafe { view(array, layout) }?;
        layout.fitted_as(&array::fit(view, layout.for_arrays())?)
    };
    guard(|| store_handle(fitted, "fitted", fit))
}
