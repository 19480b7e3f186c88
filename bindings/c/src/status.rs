//! Status codes, and the record of each thread's last failure.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use warpbits::{Error, ErrorKind};

/// The result of a call. A later release may add codes, and all but `WARPBITS_OK` are failures.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum warpbits_status {
    /// The call succeeded.
    WARPBITS_OK = 0,
    /// A layout or some other argument is wrong, whatever the data.
    WARPBITS_INVALID_ARGUMENT = 1,
    /// The layout cannot be used with this element type.
    WARPBITS_UNSUITABLE_ELEMENT = 2,
    /// A value cannot be written in the layout, or a field does not fit the element type.
    WARPBITS_INVALID_VALUE = 3,
    /// The output has too little room.
    WARPBITS_OUTPUT_TOO_SMALL = 4,
    /// A stream or a file is damaged or cut short, or needs a newer release.
    WARPBITS_INVALID_DATA = 5,
    /// Reading or writing a file failed.
    WARPBITS_IO_ERROR = 6,
    /// The host or the GPU has too little memory.
    WARPBITS_OUT_OF_MEMORY = 7,
    /// There is no usable GPU or compiler, or CUDA has failed.
    WARPBITS_GPU_ERROR = 8,
    /// A batch ran, but at least one of its arrays failed. Each array's outcome has been written.
    WARPBITS_ARRAY_FAILED = 9,
    /// The library has a bug. Please report it, with the message.
    WARPBITS_INTERNAL_ERROR = 10,
}

use warpbits_status::*;

/// The result of `warpbits_last_error_index` for a failure that concerns no single item.
pub const WARPBITS_NO_INDEX: u64 = 0xffff_ffff_ffff_ffff;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

pub(crate) struct Failure {
    pub status: warpbits_status,
    pub message: String,
    pub index: Option<u64>,
}

impl Failure {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self { status: WARPBITS_INVALID_ARGUMENT, message: message.into(), index: None }
    }

    pub fn too_small(message: impl Into<String>) -> Self {
        Self { status: WARPBITS_OUTPUT_TOO_SMALL, ..Self::invalid(message) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidArgument => WARPBITS_INVALID_ARGUMENT,
            ErrorKind::UnsuitableElement => WARPBITS_UNSUITABLE_ELEMENT,
            ErrorKind::InvalidValue => WARPBITS_INVALID_VALUE,
            ErrorKind::OutputTooSmall => WARPBITS_OUTPUT_TOO_SMALL,
            ErrorKind::InvalidData => WARPBITS_INVALID_DATA,
            ErrorKind::Io => WARPBITS_IO_ERROR,
            ErrorKind::OutOfMemory => WARPBITS_OUT_OF_MEMORY,
            ErrorKind::Gpu => WARPBITS_GPU_ERROR,
            _ => WARPBITS_INTERNAL_ERROR,
        };
        Self { status, message: error.to_string(), index: error.index() }
    }
}

thread_local! {
    static LAST_FAILURE: RefCell<(CString, Option<u64>)> = RefCell::default();
}

/// Runs the body of an exported function. It records a failure, and stops a panic from reaching C.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> warpbits_status {
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return WARPBITS_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            Failure {
                status: WARPBITS_INTERNAL_ERROR,
                ..Failure::invalid(format!("a bug: {text}"))
            }
        }
    };
    let message = CString::new(failure.message.replace('\0', "\\0")).unwrap_or_default();
    // The record no longer exists if the call comes from a destructor, as its thread exits.
    let _ = LAST_FAILURE.try_with(|last| last.replace((message, failure.index)));
    failure.status
}

/// Returns the message of this thread's last failure, or "" if it has had none. The text is UTF-8,
/// and is valid until another call fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_last_error() -> *const c_char {
    LAST_FAILURE.try_with(|last| last.borrow().0.as_ptr()).unwrap_or(c"".as_ptr())
}

/// Returns the index of the item that caused this thread's last failure, or `WARPBITS_NO_INDEX`.
/// For a damaged frame or chunk it is the first item there.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_last_error_index() -> u64 {
    LAST_FAILURE.try_with(|last| last.borrow().1).ok().flatten().unwrap_or(WARPBITS_NO_INDEX)
}
