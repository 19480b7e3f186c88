//! Doing the array layer's GPU work on another library's CUDA stream, and in that library's memory.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;

use cudarc::driver::{result, sys};

use crate::gpu::Gpu;
use crate::{Error, Result};

/// The address of some device memory, and an object that keeps it allocated.
pub type Loan = (u64, Box<dyn Any + Send + Sync>);

/// A library, such as PyTorch, that lends the array layer its CUDA stream and perhaps its allocator,
/// on one GPU. It serves this repository's bindings, and may change in any release.
pub struct Lender {
    /// The GPU's number.
    pub ordinal: usize,
    /// A `CUstream` in that GPU's primary context.
    pub cuda_stream: *mut c_void,
    /// This returns so many bytes, aligned to 256 and ready for use on the stream, or `None` if it
    /// cannot. Without it the array layer allocates for itself.
    pub allocate: Option<Box<dyn Fn(u64) -> Option<Loan>>>,
}

thread_local! {
    static CURRENT: RefCell<Option<Rc<Lender>>> = const { RefCell::new(None) };
}

impl Lender {
    /// Runs `work`. The array layer's calls within it still return when their work is done, but they
    /// are ordered after what the stream holds already. So a view's memory may have work pending
    /// there.
    ///
    /// # Safety
    ///
    /// The stream and the allocator must be as their descriptions say.
    pub unsafe fn run<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<Rc<Lender>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _restore = Restore(CURRENT.replace(Some(Rc::new(self))));
        work()
    }
}

fn lender_for(gpu: &Gpu) -> Option<Rc<Lender>> {
    let ordinal = gpu.cuda_stream().context().ordinal();
    CURRENT.with_borrow(Clone::clone).filter(|lender| lender.ordinal == ordinal)
}

/// Returns memory from this thread's lender, if it has one with an allocator for `gpu`.
pub(super) fn borrow_memory(gpu: &Gpu, byte_len: u64) -> Option<Result<Loan>> {
    let loan = lender_for(gpu)?.allocate.as_ref()?(byte_len);
    Some(loan.ok_or(Error::OutOfMemory { byte_len }))
}

/// Calls `enqueue` with the lender's CUDA stream, or else with the array layer's own, and with the
/// GPU's context current.
pub(super) fn enqueue(gpu: &Gpu, enqueue: impl FnOnce(sys::CUstream) -> Result<()>) -> Result<()> {
    let _saved = gpu.streams.enter()?;
    enqueue(
        lender_for(gpu).map_or(gpu.cuda_stream().cu_stream(), |lender| lender.cuda_stream.cast()),
    )
}

/// Waits for the stream that [`enqueue`] uses.
pub(super) fn wait(gpu: &Gpu) -> Result<()> {
    // SAFETY: the stream is the array layer's own, or one that the caller of `run` vouched for.
    enqueue(gpu, |stream| Ok(unsafe { result::stream::synchronize(stream) }?))
}
