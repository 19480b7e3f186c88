//! Noticing that the process is a child of `fork`.
//!
//! Such a child inherits its parent's memory and none of its other threads. So it cannot use a
//! thread pool or a CUDA driver that the parent started.

use std::sync::atomic::{AtomicU32, Ordering};

/// The process that first used something which does not survive a `fork`. It takes no lock, since
/// a child would inherit one that another thread held.
pub(crate) struct FirstUser(AtomicU32);

impl FirstUser {
    pub(crate) const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// Whether that is this process. The first process to ask becomes it.
    pub(crate) fn is_this_process(&self) -> bool {
        let own = std::process::id();
        let claim = self.0.compare_exchange(0, own, Ordering::Relaxed, Ordering::Relaxed);
        claim.err().is_none_or(|first| first == own)
    }
}
