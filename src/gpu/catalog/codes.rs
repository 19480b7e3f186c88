//! The kernels in `kernels/library/codes/`, which write and read fields in a variable-length code.
//!
//! There is one for each combination of field class, element size, fold, scheme and bit order. That
//! is too many to precompile, so NVRTC compiles each when it is first needed.

use super::{Direction, Family, FieldClass, Kernel, Segments, Shape};

/// The shape of the kernel that builds an index. Its threads take about this many codes each.
pub(super) const FINDER_SHAPE: Shape =
    Shape { threads: 128, thread_items: 512, queue_bytes: 0, min_blocks: 8 };

/// How a field becomes the number that is coded: `Fold` in `kernels/library/codes/coded.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    None,
    Zigzag,
    Signed,
}

/// How a kernel writes or reads the numbers. `kernels/library/codes/` has a class for each scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Rice,
    ExpGolomb,
    SignedExpGolomb,
    /// Writes 8-bit elements in a prefix code with codewords of up to 16 bits. It is the fastest of
    /// the three schemes that write a prefix code.
    Bytes,
    /// Writes a prefix code with up to 1,024 symbols and codewords of up to 26 bits.
    ShortCodewords,
    /// Writes any prefix code. It is the slowest of the three.
    Codewords,
    /// Reads any prefix code.
    Lookup,
    /// Counts how often each number occurs, and writes no codes.
    Histogram,
}

impl Scheme {
    /// Returns the C++ class of a scheme that `PackCodes` or `UnpackCodes` takes.
    pub(super) fn class(self, kernel: &Kernel, Shape { threads, .. }: Shape) -> String {
        match self {
            Self::ShortCodewords => format!("ShortCodewords<{threads}>"),
            Self::Codewords => "Codewords".into(),
            Self::Lookup => format!("Lookup<{}, {threads}>", kernel.order()),
            golomb => format!("{golomb:?}<u{}>", kernel.bits().max(32)),
        }
    }
}

/// The choices that identify a kernel for codes, besides those that every [`Kernel`] has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coded {
    pub field: FieldClass,
    pub fold: Fold,
    pub scheme: Scheme,
}

impl Coded {
    /// Returns the tuned shape of `kernel`.
    ///
    /// A writer's queue is at least as large as the tile's elements, but that of a reader of 32- or
    /// 64-bit elements is smaller. Codes are meant to be shorter than the elements, and a tile that
    /// outgrows the queue takes a slower path.
    pub(super) fn shape(&self, kernel: &Kernel) -> Shape {
        let is_integer = self.field == FieldClass::Integer;
        let (threads, thread_items, queue_kib, min_blocks) =
            match (kernel.direction, kernel.element_bytes) {
                _ if self.scheme == Scheme::Histogram => (256, 1024, 0, 4),
                _ if self.scheme == Scheme::Bytes => (256, 64, 16, 5),
                (Direction::Pack, 8) => (256, 16, 32, 3),
                (Direction::Pack, _) if kernel.is_segmented() || !is_integer => (256, 32, 32, 2),
                (Direction::Pack, 1) if self.scheme == Scheme::ShortCodewords => (256, 64, 16, 4),
                (Direction::Pack, _) => (256, 32, 32, 4),
                (Direction::Unpack, 1) => (256, 64, 16, 5),
                (Direction::Unpack, 8) => (128, 64, 24, 5),
                (Direction::Unpack, 4) if is_integer && !kernel.is_segmented() => (128, 64, 16, 8),
                (Direction::Unpack, _) => (128, 64, 16, 7),
            };
        Shape { threads, thread_items, queue_bytes: queue_kib << 10, min_blocks }
    }

    /// Returns the C++ class that implements `kernel` in `shape`.
    pub(super) fn class(&self, kernel: &Kernel, shape: Shape) -> String {
        let Shape { threads, thread_items, .. } = shape;
        let (Kernel { direction, segments, .. }, order) = (kernel, kernel.order());
        let (field, fold) =
            (self.field.class(kernel.bits(), thread_items), format!("Fold::k{:?}", self.fold));
        match self.scheme {
            Scheme::Histogram => format!("Histogram<{field}, {fold}, {threads}, {thread_items}>"),
            Scheme::Bytes => format!("PackBytes<{order}, {shape}>"),
            scheme => {
                let scheme = scheme.class(kernel, shape);
                format!(
                    "{direction:?}Codes<{order}, {field}, {fold}, {scheme}, {segments}, {shape}>"
                )
            }
        }
    }
}

impl Kernel {
    /// Lists the sample of kernels for codes that the tests run without a GPU.
    /// `tests/suite/src/codes/generate.rs` has layouts that use them.
    pub fn sample_codes() -> Vec<Self> {
        use Direction::{Pack, Unpack};
        use Scheme::*;
        let (integer, quantized) = (FieldClass::Integer, FieldClass::Quantized { is_bf16: false });
        let kernel = |direction, field, element_bytes, fold, scheme, msb| {
            let family = Family::Codes(Coded { field, fold, scheme });
            Self { direction, msb, family, element_bytes, segments: Segments::None }
        };
        let mut kernels = vec![
            kernel(Pack, integer, 1, Fold::None, Bytes, false),
            kernel(Pack, integer, 1, Fold::None, Bytes, true),
            kernel(Pack, integer, 2, Fold::Zigzag, Histogram, false),
            kernel(Pack, quantized, 4, Fold::None, Histogram, false),
            kernel(Unpack, integer, 1, Fold::Zigzag, Lookup, true),
        ];
        for (direction, segments) in
            [(Pack, Segments::Narrow), (Pack, Segments::Wide), (Unpack, Segments::Wide)]
        {
            kernels
                .push(Self { segments, ..kernel(direction, integer, 2, Fold::Zigzag, Rice, true) });
        }
        for (field, element_bytes, fold, scheme, msb) in [
            (integer, 1, Fold::None, ShortCodewords, false),
            (integer, 2, Fold::Zigzag, ShortCodewords, true),
            (integer, 2, Fold::None, Codewords, true),
            (quantized, 4, Fold::None, Codewords, false),
            (integer, 4, Fold::None, Rice, false),
            (integer, 2, Fold::Zigzag, Rice, true),
            (integer, 8, Fold::None, Rice, true),
            (integer, 4, Fold::None, ExpGolomb, true),
            (integer, 4, Fold::Signed, SignedExpGolomb, false),
            (integer, 8, Fold::Signed, SignedExpGolomb, false),
        ] {
            let reading =
                if matches!(scheme, ShortCodewords | Codewords) { Lookup } else { scheme };
            kernels.push(kernel(Pack, field, element_bytes, fold, scheme, msb));
            kernels.push(kernel(Unpack, field, element_bytes, fold, reading, msb));
        }
        for finder in kernels.clone().iter().filter_map(Self::finder) {
            if !kernels.contains(&finder) {
                kernels.push(finder);
            }
        }
        kernels
    }
}
