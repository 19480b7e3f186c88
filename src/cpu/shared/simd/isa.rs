//! The instruction set that a call uses, chosen at run time.

use bytemuck::Pod;

use super::avx2::Avx2;
use crate::cpu::shared::overrides::Overrides;

/// AVX2, or only what the crate was compiled for.
#[derive(Clone, Copy)]
pub(crate) struct Isa(Option<Avx2>);

impl Isa {
    pub(crate) fn detect() -> Self {
        Self(Avx2::detect().filter(|_| !Overrides::current().portable))
    }

    #[inline(always)]
    pub(crate) fn avx2(self) -> Option<Avx2> {
        self.0
    }

    /// AVX2 and `items` as 32-bit numbers, if there is the one and they are the other.
    #[inline(always)]
    pub(crate) fn with_32_bits<T: Pod, const LEN: usize>(
        self,
        items: &[T; LEN],
    ) -> Option<(Avx2, &[i32; LEN])> {
        self.0.zip(bytemuck::try_cast_ref(items).ok())
    }

    /// SegmentCursor `work` as compiled for this instruction set. That reaches only what is inlined, so the
    /// closure and the functions in its loops must be `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        match self.0 {
            Some(avx2) => avx2.run(work),
            None => work(),
        }
    }
}
