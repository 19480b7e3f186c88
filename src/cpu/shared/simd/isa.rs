//! The instruction set that a call uses, chosen at run time.

use bytemuck::Pod;

use super::avx2::Avx2;
use crate::cpu::shared::overrides::Overrides;

/// An instruction set: either AVX2, or only the instructions that the crate was compiled for.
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

    /// Returns the [`Avx2`] proof and `items` viewed as `i32`, if AVX2 is in use and `T` has 32
    /// bits.
    #[inline(always)]
    pub(crate) fn with_32_bits<T: Pod, const LEN: usize>(
        self,
        items: &[T; LEN],
    ) -> Option<(Avx2, &[i32; LEN])> {
        self.0.zip(bytemuck::try_cast_ref(items).ok())
    }

    /// Runs `work`, compiled for this instruction set. Only inlined code is compiled that way, so
    /// the closure and the functions in its loops must be `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        match self.0 {
            Some(avx2) => avx2.run(work),
            None => work(),
        }
    }
}
