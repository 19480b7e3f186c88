//! Moving bits with AVX2.
//!
//! Each loop does as many whole groups of values as its slices have room for, and says how many
//! values that was. The portable code does the rest.
//!
//! All of the host path's `unsafe` is in this file. The loops load and store through slices, with
//! their bounds checks, so the one thing left to prove is that the processor has the instructions.

mod get_fixed;
mod given;
mod put_fixed;
mod vector;

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

use super::given::Meaning;
use super::sink::{Sink, with_order};
use super::tuning::PREFETCH_BYTES;
use super::words::Source;
use crate::layout::masks::Masks;

/// Holding one proves that the processor has AVX2, BMI1, BMI2 and LZCNT.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt");
        present.then_some(Self(()))
    }

    #[inline(always)]
    pub(super) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the function needs only its target features, and `self` proves them.
        unsafe { enabled(work) }
    }

    /// Also tells whether the values that it wrote fit.
    pub(super) fn put_fixed(
        self,
        sink: &mut Sink<'_>,
        patterns: &[u32],
        masks: &Masks,
    ) -> (usize, bool) {
        // SAFETY: the function needs only its target features, and `self` proves them.
        unsafe { with_order!(sink.order, MSB => put_fixed::put::<MSB>(sink, patterns, masks)) }
    }

    /// Also tells whether the values that it read fit.
    pub(super) fn get_fixed(
        self,
        source: &mut Source<'_>,
        patterns: &mut [u32],
        masks: &Masks,
    ) -> (usize, bool) {
        // SAFETY: the function needs only its target features, and `self` proves them.
        unsafe { with_order!(source.order, MSB => get_fixed::get::<MSB>(source, patterns, masks)) }
    }

    /// Also tells whether the values that it wrote fit.
    pub(super) fn put_given(
        self,
        sink: &mut Sink<'_>,
        patterns: &[u32],
        widths: &[u8],
        meaning: Meaning,
    ) -> (usize, bool) {
        // SAFETY: the function needs only its target features, and `self` proves them.
        unsafe {
            with_order!(sink.order, MSB => given::put::<MSB>(sink, patterns, widths, meaning))
        }
    }

    pub(super) fn get_given(
        self,
        source: &mut Source<'_>,
        patterns: &mut [u32],
        widths: &[u8],
        meaning: Meaning,
    ) -> usize {
        // SAFETY: the function needs only its target features, and `self` proves them.
        unsafe {
            with_order!(source.order, MSB => given::get::<MSB>(source, patterns, widths, meaning))
        }
    }
}

/// Asks for the cache line that lies some way past `place`.
#[inline(always)]
pub(super) fn prefetch<T>(place: *const T) {
    // SAFETY: every x86-64 processor has SSE, and a prefetch is a hint that no address can fault.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(place.wrapping_byte_add(PREFETCH_BYTES).cast()) }
}
