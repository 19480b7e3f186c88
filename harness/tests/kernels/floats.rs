//! Tests the headers' conversions, compiled as host code, and the kernel that finds an array's
//! range.

use libtest_mimic::Trial;
use warpbits::Element;
use warpbits::gpu::internals::{find_range, range_by};
use warpbits_harness::{Harness, Shapes};

use warpbits_suite::headers::conversions::{self, Conversion};
use warpbits_suite::ranges::{self, Finder, Range};

unsafe extern "C" {
    safe fn harness_convert(layout: u32, pattern: u32) -> Conversion;
}

/// Finds a range by launching the kernel with three blocks.
struct ThreeBlocks;

impl<T: Element> Finder<T> for ThreeBlocks {
    fn find(&self, values: &[T], skew: usize, fill: Option<T>) -> Range {
        let class = find_range(T::TYPE.bits()).class;
        range_by(&values[skew..], fill, |job| {
            // SAFETY: this is the kernel's argument, and its addresses outlive the launch.
            unsafe { Harness::new(4, Shapes::Tuned).launch(&class, 3, None, job) }
        })
    }
}

pub fn trials() -> [Trial; 2] {
    [
        Trial::test("floats::conversions_on_the_host", || {
            conversions::check(|layout, patterns| {
                patterns.iter().map(|&pattern| harness_convert(layout, pattern)).collect()
            });
            Ok(())
        }),
        Trial::test("floats::ranges", || {
            ranges::check(&ThreeBlocks, 30_000);
            Ok(())
        }),
    ]
}
