//! AVX2 versions of the loops that move fields, which the compiler cannot vectorise because they
//! need byte shuffles.
//!
//! Each loop takes whole groups of values, and may stop near the end of the stream. It returns how
//! many values it took, and the portable code does the rest.

#[cfg(target_arch = "x86_64")]
mod get_narrow;
#[cfg(target_arch = "x86_64")]
mod given;
#[cfg(target_arch = "x86_64")]
pub(crate) mod put_narrow;

use super::given_masks::GivenMasks;
use super::sink::Sink;
use super::source::Source;
use crate::cpu::shared::simd::avx2::methods;
use crate::layout::fields::masks::Masks;

methods! {
    /// Also tells whether the values that it wrote fit.
    fn put_narrow(sink: &mut Sink<'_>, patterns: &[u32], masks: &Masks) -> (usize, bool)
        = put_narrow::put;
    /// Also tells whether the values that it read fit.
    fn get_narrow(source: &mut Source<'_>, patterns: &mut [u32], masks: &Masks) -> (usize, bool)
        = get_narrow::get;
    /// Also tells whether the values that it wrote fit.
    fn put_given(sink: &mut Sink<'_>, patterns: &[u32], widths: &[u8], masks: GivenMasks)
        -> (usize, bool) = given::put;
    fn get_given(source: &mut Source<'_>, patterns: &mut [u32], widths: &[u8], masks: GivenMasks)
        -> usize = given::get;
}
