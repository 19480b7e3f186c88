//! AVX2 versions of the passes over a frame that the compiler cannot vectorise, because they mix
//! neighbouring values. They take 32-bit codes.

#[cfg(target_arch = "x86_64")]
mod blocks;
#[cfg(target_arch = "x86_64")]
mod classes;
#[cfg(target_arch = "x86_64")]
mod codes;
#[cfg(target_arch = "x86_64")]
mod masks;

use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::avx2::methods;
use crate::layout::adaptive::frame::{BLOCK_VALUES, FRAME_VALUES, GROUPS};

type Frame = [i32; FRAME_VALUES];
type Classes = [u8; FRAME_VALUES / BLOCK_VALUES];

methods! {
    fn count_steps(floats: &[f32; FRAME_VALUES], codes: &mut Frame, step: f32, limit: f32)
        -> [u32; GROUPS] = codes::count_steps;
    fn count_steps_without_misses(floats: &[f32; FRAME_VALUES], codes: &mut Frame, step: f32,
        limit: f32) -> Option<[i32; 64]> = codes::count_steps_without_misses;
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
