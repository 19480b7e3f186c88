//! Turns the caller's pointers into references, with every check that can be made on them. Each
//! function takes the name of its argument, for the message.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::status::{Failure, Result};

/// No version of any struct is larger, so a larger `struct_size` was never set.
const MAX_STRUCT_BYTES: usize = 4096;

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Failure::invalid(format!("`{name}` is null")))
}

/// Stores what `make` returns in a result argument, which is checked before `make` runs.
pub(crate) fn store<T>(
    place: Option<&mut MaybeUninit<T>>,
    name: &str,
    make: impl FnOnce() -> Result<T>,
) -> Result {
    required(place, name)?.write(make()?);
    Ok(())
}

/// Like [`store`], for a new handle. After a failure the handle is null, and so is safe to free.
pub(crate) fn store_handle<T>(
    place: Option<&mut MaybeUninit<*mut T>>,
    name: &str,
    make: impl FnOnce() -> Result<T>,
) -> Result {
    let handle = required(place, name)?.write(std::ptr::null_mut());
    *handle = Box::into_raw(Box::new(make()?));
    Ok(())
}

/// Chooses among `choices` by the number that stands for one in C.
pub(crate) fn choose<T: Copy>(choices: &[(u32, T)], number: u32, name: &str) -> Result<T> {
    let choice = choices.iter().find(|choice| choice.0 == number).map(|choice| choice.1);
    choice.ok_or_else(|| Failure::invalid(format!("`{name}` cannot be {number}")))
}

/// Fails unless `len` values can start at `pointer`.
pub(crate) fn check<T>(pointer: *const T, len: usize, name: &str) -> Result {
    let fault = if len == 0 {
        return Ok(());
    } else if pointer.is_null() {
        "is null"
    } else if !pointer.is_aligned() {
        "is misaligned"
    } else if len > isize::MAX as usize / size_of::<T>() {
        "cannot be as long as its size says"
    } else {
        return Ok(());
    };
    Err(Failure::invalid(format!("`{name}` {fault}")))
}

/// # Safety
///
/// Unless it is null, `pointer` must be readable for `len` values, which nothing changes during `'a`.
pub(crate) unsafe fn slice<'a, T>(pointer: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    check(pointer, len, name)?;
    // SAFETY: the caller vouches for the memory, and `check` for the rest.
    Ok(if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(pointer, len) } })
}

/// # Safety
///
/// Unless it is null, `pointer` must be writable for `len` values, which nothing else uses during
/// `'a`.
pub(crate) unsafe fn slice_mut<'a, T>(
    pointer: *mut T,
    len: usize,
    name: &str,
) -> Result<&'a mut [T]> {
    check(pointer, len, name)?;
    // SAFETY: the caller vouches for the memory, and `check` for the rest.
    Ok(if len == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(pointer, len) } })
}

/// # Safety
///
/// Unless it is null, `pointer` must start a string that ends with a zero and lasts for `'a`.
pub(crate) unsafe fn string<'a>(pointer: *const c_char, name: &str) -> Result<&'a CStr> {
    check(pointer, 1, name)?;
    // SAFETY: the caller vouches for the string.
    Ok(unsafe { CStr::from_ptr(pointer) })
}

/// A struct that starts with its size, so that it can grow.
///
/// # Safety
///
/// Its first member must be a `usize`, and any bytes must be a valid value of it. It must have no
/// padding at its end, or a member that was added there would not change its size.
pub(crate) unsafe trait Growable: Copy {}

/// Returns the size of the caller's version of a struct.
///
/// # Safety
///
/// Unless it is null, `pointer` must be readable for a `usize`.
unsafe fn struct_size<T: Growable>(pointer: *const T, name: &str) -> Result<usize> {
    check(pointer, 1, name)?;
    // SAFETY: the caller vouches for the memory, and the struct starts with its size.
    let size = unsafe { pointer.cast::<usize>().read() };
    if size > size_of::<usize>() && size <= MAX_STRUCT_BYTES && size % size_of::<usize>() == 0 {
        return Ok(size);
    }
    Err(Failure::invalid(format!("set `{name}->struct_size` to the size of its struct")))
}

/// Copies the caller's struct. Members that an older caller lacks are zero, and members that only a
/// newer caller has must be zero.
///
/// # Safety
///
/// Unless it is null, `pointer` must be readable for as many bytes as the struct says that it has.
pub(crate) unsafe fn read_struct<T: Growable>(pointer: *const T, name: &str) -> Result<T> {
    // SAFETY: the caller vouches for the memory.
    let bytes = unsafe { slice(pointer.cast::<u8>(), struct_size(pointer, name)?, name) }?;
    let (known, newer) = bytes.split_at(bytes.len().min(size_of::<T>()));
    if newer.iter().any(|&byte| byte != 0) {
        return Err(Failure::invalid(format!(
            "`{name}` uses a member that needs a newer warpbits"
        )));
    }
    let mut copy = MaybeUninit::<T>::zeroed();
    // SAFETY: `known` is no larger than the copy, and any bytes are a valid `Growable`.
    unsafe {
        copy.as_mut_ptr().cast::<u8>().copy_from(known.as_ptr(), known.len());
        Ok(copy.assume_init())
    }
}

/// Fills the members of the caller's struct that both sides know, apart from its size.
///
/// # Safety
///
/// Unless it is null, `pointer` must be writable for as many bytes as the struct says that it has.
pub(crate) unsafe fn write_struct<T: Growable>(pointer: *mut T, name: &str, value: T) -> Result {
    // SAFETY: the caller vouches for the memory, and no more is copied than either side has.
    unsafe {
        let size = struct_size(pointer, name)?;
        pointer.cast::<u8>().copy_from((&raw const value).cast(), size.min(size_of::<T>()));
        pointer.cast::<usize>().write(size);
    }
    Ok(())
}
