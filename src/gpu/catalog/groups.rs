//! The kernels in `kernels/library/groups/`. One is generated for each layout.

use super::{Direction, Family, Kernel, Segments, Shape};

/// A thread takes one strip, which is 32 values. With 16-bit elements it loads half as much, so more
/// threads are needed to keep the memory busy.
pub(super) fn shape(kernel: &Kernel) -> Shape {
    let min_blocks = if kernel.element_bytes == 2 { 8 } else { 6 };
    Shape { threads: 128, thread_items: 32, queue_bytes: 0, min_blocks }
}

/// What a kernel for groups is compiled for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grouped {
    /// The layout, as one of the C++ types in `kernels/warpbits/groups.cuh`.
    pub format: String,
    /// Tells bf16 elements from f16 ones, which are as large.
    pub is_bf16: bool,
}

impl Grouped {
    /// Returns the C++ class that implements `kernel`.
    pub(super) fn class(&self, kernel: &Kernel, shape: Shape) -> String {
        let element = match (kernel.element_bytes, self.is_bf16) {
            (4, _) => "float",
            (_, true) => "Bf16Bits",
            (_, false) => "F16Bits",
        };
        let (Kernel { direction, .. }, order, format) = (kernel, kernel.order(), &self.format);
        let Shape { threads, min_blocks, .. } = shape;
        format!("{direction:?}Groups<{order}, {format}, {element}, {threads}, {min_blocks}>")
    }
}

impl Kernel {
    /// Lists the kernels for groups that the tests run without a GPU. `SAMPLES`, in
    /// `tests/suite/src/groups/generate.rs`, has their layouts.
    pub fn sample_groups() -> Vec<Self> {
        let samples = [
            ("FiniteFloatGroups<32, 2, 1, ScaleType::kPowerOfTwo>", 2, true, false),
            ("FiniteFloatGroups<32, 4, 3, ScaleType::kPowerOfTwo>", 4, false, false),
            ("FiniteFloatGroups<16, 2, 1, ScaleType::kE4m3>", 2, false, false),
            ("FloatGroups<64, 5, 2, ScaleType::kBf16>", 2, false, true),
            ("SignedGroups<128, 3, ScaleType::kF32>", 4, false, true),
            ("UnsignedGroups<16, 5, ScaleType::kF16>", 2, true, false),
            ("UnsignedGroups<1024, 24, ScaleType::kF32>", 4, false, false),
        ];
        let both = |(format, element_bytes, is_bf16, msb): (&'static str, _, _, _)| {
            [Direction::Pack, Direction::Unpack].map(|direction| {
                let family = Family::Groups(Grouped { format: format.into(), is_bf16 });
                Self { direction, msb, family, element_bytes, segments: Segments::None }
            })
        };
        samples.into_iter().flat_map(both).collect()
    }
}
