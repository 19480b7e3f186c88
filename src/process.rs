//! Detecting that this process is a child made by `fork`.
//!
//! Such a child inherits its parent's memory and none of its other threads. So it cannot use a
//! thread pool or a CUDA driver that the parent started.

use std::sync::atomic::{AtomicU32, Ordering};

/// Records which process first used a resource that does not survive a `fork`. It uses no lock,
/// because a child could inherit one in the locked state, with no thread left to release it.
pub(crate) struct FirstUser(AtomicU32);

impl FirstUser {
    pub(crate) const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// Whether this process is the first user. The first process to ask is recorded as such.
    pub(crate) fn is_this_process(&self) -> bool {
        let own = std::process::id();
        let claim = self.0.compare_exchange(0, own, Ordering::Relaxed, Ordering::Relaxed);
        claim.err().is_none_or(|first| first == own)
    }
}
