//! The instruction set that a call uses, chosen at run time.

#[cfg(target_arch = "x86_64")]
use super::avx2::Avx2;
use super::internals::Overrides;

#[derive(Clone, Copy)]
pub(super) enum Isa {
    /// What the crate was compiled for.
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
}

impl Isa {
    pub(super) fn detect() -> Self {
        if Overrides::current().portable {
            return Self::Portable;
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = Avx2::detect() {
            return Self::Avx2(avx2);
        }
        Self::Portable
    }

    /// Runs `work` as compiled for this instruction set. That reaches only what is inlined, so the
    /// closure and the functions in its loops must be `#[inline(always)]`.
    #[inline(always)]
    pub(super) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        match self {
            Self::Portable => work(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) => avx2.run(work),
        }
    }
}

/// Asks for the memory some way past the start of `items`, whether or not there is any.
#[inline(always)]
pub(super) fn prefetch_after<T>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for line in (0..size_of_val(items)).step_by(64) {
        super::avx2::prefetch(items.as_ptr().wrapping_byte_add(line));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, super::tuning::PREFETCH_BYTES);
}
