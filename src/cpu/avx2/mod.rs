//! What takes AVX2's shuffles.
//!
//! A loop that moves bits does whole groups of values, and may stop near the end of the stream. It
//! says how far it got, and the portable code does the rest.
//!
//! All of the host path's `unsafe` is in this file. The loops load and store through slices, with
//! their bounds checks, so the one thing left to prove is that the processor has the instructions.

#[cfg(target_arch = "x86_64")]
mod blocks;
#[cfg(target_arch = "x86_64")]
mod classes;
#[cfg(target_arch = "x86_64")]
mod codes;
#[cfg(target_arch = "x86_64")]
mod get_fixed;
#[cfg(target_arch = "x86_64")]
mod given;
#[cfg(target_arch = "x86_64")]
mod grid;
#[cfg(target_arch = "x86_64")]
mod masks;
#[cfg(target_arch = "x86_64")]
mod put_fixed;
#[cfg(target_arch = "x86_64")]
mod vector;

use super::convert::QuickGrid;
use super::given::Meaning;
use super::sink::Sink;
use super::source::Source;
use crate::layout::adaptive::frame::{BLOCK_VALUES, FRAME_VALUES, GROUPS};
use crate::layout::masks::Masks;

type Frame = [i32; FRAME_VALUES];
type Classes = [u8; FRAME_VALUES / BLOCK_VALUES];

/// Holding one proves that the processor has AVX2, BMI1, BMI2, LZCNT and POPCNT.
#[derive(Clone, Copy)]
pub(super) struct Avx2(Proof);

#[cfg(target_arch = "x86_64")]
type Proof = ();
/// On other processors there can be none.
#[cfg(not(target_arch = "x86_64"))]
type Proof = std::convert::Infallible;

/// Gives [`Avx2`] a safe method for each function that is safe but for its target features.
macro_rules! methods {
    ($(
        $(#[$doc:meta])*
        fn $name:ident $(<$generic:ident>)? ($($argument:ident: $type:ty),*) -> $result:ty
            = $function:path;
    )*) => {
        impl Avx2 {$(
            $(#[$doc])*
            #[inline(always)]
            pub(super) fn $name $(<$generic>)? (self, $($argument: $type),*) -> $result {
                #[cfg(target_arch = "x86_64")]
                // SAFETY: the function needs only its target features, and `self` proves them.
                return unsafe { $function($($argument),*) };
                #[cfg(not(target_arch = "x86_64"))]
                match (self.0, $($argument),*).0 {}
            }
        )*}
    };
}

methods! {
    fn run<R>(work: impl FnOnce() -> R) -> R = run;

    /// Also tells whether the values that it wrote fit.
    fn put_fixed(sink: &mut Sink<'_>, patterns: &[u32], masks: &Masks) -> (usize, bool)
        = put_fixed::put;
    /// Also tells whether the values that it read fit.
    fn get_fixed(source: &mut Source<'_>, patterns: &mut [u32], masks: &Masks) -> (usize, bool)
        = get_fixed::get;
    /// Also tells whether the values that it wrote fit.
    fn put_given(sink: &mut Sink<'_>, patterns: &[u32], widths: &[u8], meaning: Meaning)
        -> (usize, bool) = given::put;
    fn get_given(source: &mut Source<'_>, patterns: &mut [u32], widths: &[u8], meaning: Meaning)
        -> usize = given::get;
    /// Also tells whether it is sure of the codes that it made.
    fn encode_grid(grid: &QuickGrid, floats: &[u32], codes: &mut [u32]) -> (usize, bool)
        = grid::encode;

    fn count_steps(floats: &[f32; FRAME_VALUES], codes: &mut Frame, step: f32, limit: f32)
        -> [u32; GROUPS] = codes::count_steps;
    fn count_steps_without_misses(floats: &[f32; FRAME_VALUES], codes: &mut Frame, step: f32, limit: f32)
        -> Option<[i32; 64]> = codes::count_steps_without_misses;
    fn extremes(codes: &Frame) -> [i32; 64] = codes::extremes;
    fn least_distances(codes: &[i32], above: i32, below: i32) -> [i32; 2] = codes::least_distances;
    fn bridge_holes(leading: i32, codes: &mut Frame, holes: &[u32; GROUPS]) -> ()
        = masks::bridge_holes;
    fn mark_equal(items: &[i32], wanted: i32, words: &mut [u32]) -> () = masks::mark_equal;
    fn fill_marked(items: &mut [i32], fill: i32, words: &[u32]) -> usize = masks::fill_marked;
    fn accumulate(start: i32, numbers: &mut Frame) -> () = codes::accumulate;
    fn sample(codes: &Frame) -> ([u32; 3], i32) = classes::sample;
    fn classify(residuals: &Frame) -> Classes = classes::classify;
    fn put_blocks(sink: &mut Sink<'_>, residuals: &Frame, classes: &Classes, widest: u32) -> usize
        = blocks::put;
    fn get_blocks(source: &mut Source<'_>, residuals: &mut Frame, classes: &Classes, widest: u32)
        -> usize = blocks::get;
}

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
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
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn run<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Asks for the cache line at `address`, whether or not there is one. Other processors go without.
#[inline(always)]
pub(super) fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch is a hint that no address can fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
