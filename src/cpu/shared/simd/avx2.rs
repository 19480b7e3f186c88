//! Calling AVX2 code safely.
//!
//! All of the CPU path's `unsafe` is in this file. The AVX2 loops load and store through slices,
//! with bounds checks, so the only thing left to prove is that the processor has the instructions.
//! A value of type [`Avx2`] is that proof.

/// Holding one proves that the processor has AVX2, BMI1, BMI2, LZCNT and POPCNT.
#[derive(Clone, Copy)]
pub(crate) struct Avx2(Proof);

#[cfg(target_arch = "x86_64")]
type Proof = ();
/// On other architectures the type has no values, so no `Avx2` can exist.
#[cfg(not(target_arch = "x86_64"))]
type Proof = std::convert::Infallible;

/// Gives [`Avx2`] a safe method for each function that is listed. Each must be a safe function
/// whose only requirement is a `target_feature` that `Avx2` proves.
macro_rules! methods {
    ($(
        $(#[$doc:meta])*
        fn $name:ident $(<$generic:ident>)? ($($argument:ident: $type:ty),*) -> $result:ty
            = $function:path;
    )*) => {
        impl $crate::cpu::shared::simd::avx2::Avx2 {$(
            $(#[$doc])*
            #[inline(always)]
            pub(crate) fn $name $(<$generic>)? (self, $($argument: $type),*) -> $result {
                #[cfg(target_arch = "x86_64")]
                // SAFETY: the function needs only its target features, and `self` proves them.
                return unsafe { $function($($argument),*) };
                #[cfg(not(target_arch = "x86_64"))]
                (self, $($argument),*).0.unreachable()
            }
        )*}
    };
}
pub(crate) use methods;

methods! {
    /// Runs `work`, and compiles whatever is inlined into it with these instructions.
    fn run<R>(work: impl FnOnce() -> R) -> R = run;
}

impl Avx2 {
    pub(crate) fn detect() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
        {
            return Some(Self(()));
        }
        None
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub(crate) fn unreachable(self) -> ! {
        match self.0 {}
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn run<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Prefetches the cache line at `address`, which need not be valid. It does nothing on other
/// architectures.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch is a hint that no address can fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
