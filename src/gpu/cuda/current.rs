//! Leaving the calling thread's current CUDA context as it was found.
//!
//! cudarc makes its context current in every call and in every destructor, and leaves it so. In a
//! process that also uses the CUDA runtime, that would change the caller's device.

use cudarc::driver::{CudaContext, result, sys};

use super::driver;
use crate::Result;

/// Remembers which context was current, if any, and makes it current again when it is dropped.
#[must_use]
pub(crate) struct SavedContext(Option<usize>);

impl SavedContext {
    /// Saves the current context without changing it. The driver must be present.
    pub(crate) fn save() -> Self {
        let current = result::ctx::get_current().ok();
        Self(current.map(|context| context.map_or(0, |context| context.expose_provenance())))
    }

    /// Makes `context` current until the result is dropped.
    pub(crate) fn enter(context: &CudaContext) -> Result<Self> {
        driver::check_not_forked()?;
        let saved = Self::save();
        context.bind_to_thread()?;
        Ok(saved)
    }
}

impl Drop for SavedContext {
    fn drop(&mut self) {
        let saved = self.0.map(std::ptr::with_exposed_provenance_mut);
        // Setting a null context pops the thread's stack of contexts, so nothing is set if the
        // right one is current already.
        let current = result::ctx::get_current().ok().map(Option::unwrap_or_default);
        if let Some(context) = saved.filter(|_| saved != current) {
            // SAFETY: the handle is null, or was this thread's current context earlier in the call.
            let _ = unsafe { sys::cuCtxSetCurrent(context) };
        }
    }
}
