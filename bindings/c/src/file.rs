//! `.wb` files, on disk and in memory.

use std::ffi::{OsStr, c_char, c_int, c_void};
use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use warpbits::array::{self, ViewMut};
use warpbits::file::Reader;

use crate::arguments::{Growable, required, slice, slice_mut, store_handle, string, write_struct};
use crate::array::{ordinal, view, warpbits_array};
use crate::layout::{to_size, warpbits_layout};
use crate::status::{Failure, Result, guard, warpbits_status};

trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

/// A `.wb` file that is open for reading. Only one thread may use it at a time.
pub struct warpbits_file {
    reader: Reader<Box<dyn Source>>,
    layout: warpbits_layout,
    shape: Vec<u64>,
    item_count: u64,
}

/// What a file holds. Its pointers are valid for as long as the file is.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct warpbits_file_info {
    /// `sizeof(warpbits_file_info)`
    pub struct_size: usize,
    /// The layout, which has the element types. It belongs to the file, so do not free it.
    pub layout: *const warpbits_layout,
    /// The length of each axis.
    pub shape: *const u64,
    /// The number of axes.
    pub rank: usize,
    /// The number of items.
    pub item_count: u64,
    /// The size of all the values once they are unpacked.
    pub value_bytes: usize,
}

// SAFETY: it starts with its size, ends with no padding, and holds only numbers and pointers.
unsafe impl Growable for warpbits_file_info {}

impl warpbits_file {
    fn new(source: impl Source + 'static) -> Result<Self> {
        let mut reader = Reader::new(Box::new(source) as Box<dyn Source>)?;
        let item_count = reader.read_totals()?.item_count;
        let shape = reader.header().shape().unwrap_or(&[item_count]).to_vec();
        Ok(Self { layout: warpbits_layout::of_header(reader.header())?, reader, shape, item_count })
    }
}

/// # Safety
///
/// As for [`string`].
unsafe fn to_path<'a>(path: *const c_char) -> Result<&'a Path> {
    // SAFETY: the caller vouches for the string.
    Ok(Path::new(OsStr::from_bytes(unsafe { string(path, "path") }?.to_bytes())))
}

/// Fits `layout` to `array`, and saves it as a `.wb` file. A file that has the name already is
/// replaced only once the new one is whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_save(
    layout: Option<&warpbits_layout>,
    array: *const warpbits_array,
    path: *const c_char,
) -> warpbits_status {
    guard(|| {
        let layout = required(layout, "layout")?;
        // SAFETY: the caller vouches for the path and the array.
        let (path, view) = unsafe { (to_path(path)?, view(array, layout)?) };
        Ok(array::save(path, view, layout.for_arrays())?)
    })
}

/// Like `warpbits_save`, but gives the file's bytes in new host memory. Free them with
/// `warpbits_bytes_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_save_bytes(
    layout: Option<&warpbits_layout>,
    array: *const warpbits_array,
    bytes: Option<&mut MaybeUninit<*mut c_void>>,
    size: Option<&mut MaybeUninit<usize>>,
) -> warpbits_status {
    guard(|| {
        let bytes = required(bytes, "bytes")?.write(std::ptr::null_mut());
        let (size, layout) = (required(size, "size")?.write(0), required(layout, "layout")?);
        // SAFETY: the caller vouches for the array.
        let file = array::write(Vec::new(), unsafe { view(array, layout) }?, layout.for_arrays())?;
        (*size, *bytes) = (file.len(), Box::into_raw(file.into_boxed_slice()).cast());
        Ok(())
    })
}

/// Frees what `warpbits_save_bytes` gave. `bytes` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_bytes_free(bytes: *mut c_void, size: usize) {
    if !bytes.is_null() {
        // SAFETY: the caller gives back the pointer and the size of a box.
        drop(unsafe {
            Box::from_raw(std::ptr::slice_from_raw_parts_mut(bytes.cast::<u8>(), size))
        });
    }
}

/// Opens a `.wb` file. One that is cut short, or too short for the shape that it claims, is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_file_open(
    path: *const c_char,
    file: Option<&mut MaybeUninit<*mut warpbits_file>>,
) -> warpbits_status {
    let open = || {
        // SAFETY: the caller vouches for the path.
        let path = unsafe { to_path(path) }?;
        let named = |failure: Failure| Failure {
            message: format!("{}: {}", path.display(), failure.message),
            ..failure
        };
        File::open(path)
            .map_err(|error| warpbits::Error::from(error).into())
            .and_then(warpbits_file::new)
            .map_err(named)
    };
    guard(|| store_handle(file, "file", open))
}

/// Opens a `.wb` file that is in host memory. The bytes are not copied, so they must stay as they are
/// until the file is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_file_open_bytes(
    bytes: *const c_void,
    size: usize,
    file: Option<&mut MaybeUninit<*mut warpbits_file>>,
) -> warpbits_status {
    // SAFETY: the caller keeps the bytes for as long as the file.
    let open =
        || warpbits_file::new(Cursor::new(unsafe { slice(bytes.cast::<u8>(), size, "bytes") }?));
    guard(|| store_handle(file, "file", open))
}

/// Closes and frees a file, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_file_free(file: Option<Box<warpbits_file>>) {
    drop(file);
}

/// Fills `info`, whose `struct_size` must be set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_file_describe(
    file: Option<&warpbits_file>,
    info: *mut warpbits_file_info,
) -> warpbits_status {
    guard(|| {
        let warpbits_file { layout, shape, item_count, .. } = required(file, "file")?;
        let value = warpbits_file_info {
            struct_size: 0,
            layout,
            shape: shape.as_ptr(),
            rank: shape.len(),
            item_count: *item_count,
            value_bytes: to_size(item_count.checked_mul(layout.item_bytes() as u64))?,
        };
        // SAFETY: the caller vouches for the struct.
        unsafe { write_struct(info, "info", value) }
    })
}

/// Fills `values` with the file's items from `first_item` on, counted in C order. Only the chunks
/// that hold them are read. After a failure the values are unspecified.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_file_read(
    file: Option<&mut warpbits_file>,
    first_item: u64,
    values: *mut c_void,
    value_bytes: usize,
) -> warpbits_status {
    guard(|| {
        let warpbits_file { reader, layout, .. } = required(file, "file")?;
        // SAFETY: the caller vouches for the memory.
        let bytes = unsafe { slice_mut(values.cast(), value_bytes, "values") }?;
        Ok(array::read_range_into(
            reader,
            first_item,
            ViewMut::from_bytes(bytes, &layout.elements)?,
        )?)
    })
}

/// Fills `values` with a box of the file's array, in C order. Along each of the first `rank` axes it reaches
/// from `starts` up to but not including `ends`, and any other axes are taken whole. Only the chunks that
/// hold it are read and, in a compact layout, only the tiles that hold it are unpacked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_file_read_region(
    file: Option<&mut warpbits_file>,
    starts: *const u64,
    ends: *const u64,
    rank: usize,
    values: *mut c_void,
    value_bytes: usize,
) -> warpbits_status {
    guard(|| {
        let warpbits_file { reader, layout, .. } = required(file, "file")?;
        // SAFETY: the caller vouches for the memory.
        let (starts, ends, bytes) = unsafe {
            (
                slice(starts, rank, "starts")?,
                slice(ends, rank, "ends")?,
                slice_mut(values.cast(), value_bytes, "values")?,
            )
        };
        let ranges = Vec::from_iter(starts.iter().zip(ends).map(|(&start, &end)| start..end));
        Ok(array::read_region_into(reader, &ranges, ViewMut::from_bytes(bytes, &layout.elements)?)?)
    })
}

/// Like `warpbits_file_read`, but unpacks on GPU number `gpu`, into its memory. Any work that uses
/// that memory must have finished, and the call returns when its own work has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_file_read_to_gpu(
    file: Option<&mut warpbits_file>,
    first_item: u64,
    values: *mut c_void,
    value_bytes: usize,
    gpu: c_int,
) -> warpbits_status {
    guard(|| {
        let (warpbits_file { reader, layout, .. }, gpu) = (required(file, "file")?, ordinal(gpu)?);
        // SAFETY: the caller vouches for the memory.
        let view = unsafe {
            ViewMut::from_gpu_address(gpu, values as u64, value_bytes, &layout.elements)
        }?;
        Ok(array::read_range_into(reader, first_item, view)?)
    })
}
