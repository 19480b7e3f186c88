//! Dropping cudarc's objects without disturbing the rest of the process.
//!
//! A garbage collector can drop an object at any time. That must not change the thread's current
//! context or spoil a graph that is being captured, and cudarc's own destructors do both.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
use cudarc::driver::sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
use cudarc::driver::{CudaSlice, CudaStream, sys};

use super::current::SavedContext;
use super::driver;

/// Memory that was dropped while its stream was being captured. A later drop frees it.
static WAITING: Mutex<Vec<(Arc<CudaStream>, Boxed)>> = Mutex::new(Vec::new());

/// Owns a cudarc object like a `Box`, and drops it without changing the current context or spoiling
/// a capture.
///
/// The destructor is on the untyped part, so the drop checker does not see it use `T`. As with a
/// `Box`, the borrow of a view inside it then need not last until it goes out of scope.
pub(crate) struct Owned<T>(Untyped, PhantomData<T>);

struct Untyped {
    value: Boxed,
    /// For device memory, the stream on which it is freed. Its drop is put off for as long as that
    /// stream is being captured.
    freed_on: Option<Arc<CudaStream>>,
}

/// A `Box` of any type, and the function that drops it.
#[derive(Clone, Copy)]
struct Boxed(NonNull<()>, unsafe fn(NonNull<()>));

// SAFETY: `Owned<T>` is `Send` or `Sync` only if `T` is, through its `PhantomData`. The only values
// that go into `WAITING` are cudarc's slices, which are both.
unsafe impl Send for Boxed {}
// SAFETY: as above.
unsafe impl Sync for Boxed {}

impl<T> Owned<T> {
    /// Takes ownership of `value`. The driver must be present, because the drop calls it.
    pub(crate) fn new(value: T) -> Self {
        unsafe fn drop_box<T>(address: NonNull<()>) {
            // SAFETY: the address is that of a leaked `Box<T>`, which is dropped once.
            drop(unsafe { Box::from_raw(address.cast::<T>().as_ptr()) });
        }
        let value = Boxed(NonNull::from(Box::leak(Box::new(value))).cast(), drop_box::<T>);
        Self(Untyped { value, freed_on: None }, PhantomData)
    }

    pub(crate) fn into_inner(self) -> T {
        let mut untyped = ManuallyDrop::new(self.0);
        let _saved = SavedContext::save();
        untyped.freed_on = None;
        // SAFETY: it is the leaked `Box<T>`, and its destructor will not run.
        *unsafe { Box::from_raw(untyped.value.0.cast::<T>().as_ptr()) }
    }
}

impl<T: 'static> Owned<CudaSlice<T>> {
    /// Takes ownership of device memory. If it is dropped while its stream is being captured, it
    /// stays allocated, and a later drop frees it.
    pub(crate) fn memory(slice: CudaSlice<T>) -> Self {
        let stream = Arc::clone(slice.stream());
        let mut owned = Self::new(slice);
        owned.0.freed_on = Some(stream);
        owned
    }
}

impl Drop for Untyped {
    fn drop(&mut self) {
        if driver::check_not_forked().is_err() {
            // The objects belong to the parent process, so a forked child leaks them.
            return std::mem::forget(self.freed_on.take());
        }
        let _saved = SavedContext::save();
        let _relaxed = RelaxedCapture::enter();
        let ready: Vec<_> = {
            let mut waiting = WAITING.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.extend(self.freed_on.clone().map(|stream| (stream, self.value)));
            waiting.extract_if(.., |(stream, _)| !is_capturing(stream)).collect()
        };
        let own = self.freed_on.take().is_none().then_some(self.value);
        for Boxed(address, drop_box) in ready.iter().map(|&(_, value)| value).chain(own) {
            // SAFETY: nothing else points to the value, and `drop_box` was made for its type.
            unsafe { drop_box(address) };
        }
    }
}

/// Whether `stream` is being captured. The default stream also counts as captured while any stream
/// that synchronises with it is.
fn is_capturing(stream: &CudaStream) -> bool {
    match stream.capture_status() {
        Ok(status) => status != CU_STREAM_CAPTURE_STATUS_NONE,
        Err(error) => error.0 == sys::CUresult::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
    }
}

/// A guard that puts this thread in CUDA's relaxed capture mode, in which it may free memory while
/// some other stream is being captured.
struct RelaxedCapture(sys::CUstreamCaptureMode);

impl RelaxedCapture {
    fn enter() -> Self {
        let mut relaxed = Self(CU_STREAM_CAPTURE_MODE_RELAXED);
        relaxed.exchange();
        relaxed
    }

    fn exchange(&mut self) {
        // SAFETY: the pointer is to a live mode.
        let _ = unsafe { sys::cuThreadExchangeStreamCaptureMode(&raw mut self.0) };
    }
}

impl Drop for RelaxedCapture {
    fn drop(&mut self) {
        self.exchange();
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: it is the leaked `Box<T>`, which `self` owns.
        unsafe { self.0.value.0.cast().as_ref() }
    }
}

impl<T> DerefMut for Owned<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as above.
        unsafe { self.0.value.0.cast().as_mut() }
    }
}

impl<T: fmt::Debug> fmt::Debug for Owned<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, formatter)
    }
}
