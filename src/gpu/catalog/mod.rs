//! The library's own kernels: their tuned shapes, their names and their source.
//!
//! The build scripts include this module, so it uses nothing else from the crate.

pub mod codes;
mod field_class;
mod shape;
pub mod stuffing;

pub use field_class::FieldClass;
pub use shape::Shape;

/// The kernel that runs before each launch.
pub const BEGIN: Entry<&str> = Entry { name: "begin", class: "detail::Begin" };

pub const RANGE_THREADS: u32 = 256;
pub const RANGE_THREAD_BYTES: u32 = 32;

/// The kernel that finds the range of floats of 16, 32 or 64 bits.
pub fn find_range(bits: u32) -> Entry {
    let items = RANGE_THREAD_BYTES * 8 / bits;
    Entry {
        name: format!("find_range{bits}"),
        class: format!("FindRange<u{bits}, {RANGE_THREADS}, {items}>"),
    }
}

/// A `__global__` function, and the C++ class that it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<S = String> {
    pub name: S,
    pub class: S,
}

impl<S: std::fmt::Display> Entry<S> {
    pub fn source(&self) -> String {
        format!("#include <library/entry.cuh>\nWARPBITS_ENTRY({}, {})\n", self.name, self.class)
    }
}

/// Which way a kernel works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// Values to bits.
    Pack,
    /// Bits to values.
    Unpack,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub direction: Direction,
    pub msb: bool,
    pub fields: FieldClass,
    /// For a record, the bytes of all its elements.
    pub element_bytes: u32,
    pub segmented: bool,
}

impl Kernel {
    /// Every kernel whose source does not depend on a layout.
    pub fn all() -> Vec<Self> {
        use FieldClass::*;
        let plain = [Integer, UnsignedWidths, SignedWidths, FloatWidths, SaturatingInteger];
        let floats = [false, true].map(|brain| [Quantized { brain }, SmallFloat { brain }]);
        let mut kernels = Vec::new();
        for fields in plain.iter().chain(floats.as_flattened()) {
            for &element_bytes in fields.element_sizes() {
                for direction in [Direction::Pack, Direction::Unpack] {
                    if (fields, direction) == (&SaturatingInteger, Direction::Unpack) {
                        continue;
                    }
                    for (msb, segmented) in
                        [(false, false), (true, false), (false, true), (true, true)]
                    {
                        let fields = fields.clone();
                        kernels.push(Self { direction, msb, fields, element_bytes, segmented });
                    }
                }
            }
        }
        for &element_bytes in Adaptive.element_sizes() {
            let (direction, msb, segmented) = (Direction::Unpack, false, false);
            let unpack = Self { direction, msb, fields: Adaptive, element_bytes, segmented };
            kernels.extend([Self { direction: Direction::Pack, ..unpack.clone() }, unpack.clone()]);
            kernels.extend(unpack.frame_finder());
        }
        kernels
    }

    /// The kernel that makes an index for this one, if it cannot read without.
    pub fn frame_finder(&self) -> Option<Self> {
        let needs_index =
            self.fields == FieldClass::Adaptive && self.direction == Direction::Unpack;
        needs_index.then_some(Self { fields: FieldClass::FrameFinder, ..*self })
    }

    /// The kernels for records that the tests run with no GPU.
    pub fn sample_records() -> Vec<Self> {
        use FieldClass::{Integer, Quantized, SmallFloat};
        let quantized = |bytes| (Quantized { brain: false }, bytes);
        let small = |bytes| (SmallFloat { brain: false }, bytes);
        let point = vec![vec![quantized(4), small(4), (Integer, 4)], vec![(Integer, 4)]];
        let mixed = vec![
            vec![(Integer, 1), quantized(8), small(2)],
            vec![(Integer, 2)],
            vec![(Quantized { brain: true }, 2)],
        ];
        let samples = [
            (vec![vec![quantized(4); 2]], false, false),
            (vec![vec![quantized(4); 2]], true, true),
            (point, true, false),
            (mixed, false, true),
            (vec![vec![(Integer, 8); 4]; 16], false, false),
        ];
        let both_ways = |(arrays, msb, segmented): (Vec<Vec<(FieldClass, u32)>>, _, _)| {
            let element_bytes = arrays.iter().flatten().map(|&(_, bytes)| bytes).sum();
            [Direction::Pack, Direction::Unpack].map(|direction| {
                let fields = FieldClass::Record(arrays.clone());
                Self { direction, msb, fields, element_bytes, segmented }
            })
        };
        samples.into_iter().flat_map(both_ways).collect()
    }

    /// Whether it is compiled ahead of time, where there is an nvcc.
    pub fn is_everyday(&self) -> bool {
        self.element_bytes == 4
            && !self.segmented
            && !matches!(self.fields, FieldClass::Record(_) | FieldClass::Coded(_))
    }

    /// Whether its tiles take tickets and look back.
    pub fn is_chained(&self) -> bool {
        let sizes_itself = self.fields == FieldClass::Adaptive || self.fields.is_coded();
        self.segmented
            || self.fields.takes_widths()
            || (sizes_itself && self.direction == Direction::Pack)
    }

    /// Whether it converts the four elements of a word together.
    fn takes_quads(&self) -> bool {
        self.fields == FieldClass::Integer && self.element_bytes == 1 && !self.segmented
    }

    pub fn entry(&self, shape: Shape) -> Entry {
        let whole @ Shape { threads, thread_items, queue_bytes, min_blocks } = shape;
        let Self { direction, segmented, .. } = self;
        let order = if self.msb { "Msb" } else { "Lsb" };
        let bits = self.element_bytes * 8;
        let (kind, fields) = self.fields.name_and_class(bits, thread_items);
        let shape = format!("{segmented}, {threads}, {thread_items}, {queue_bytes}, {min_blocks}");
        let suffix = if *segmented { "_segments" } else { "" };
        Entry {
            name: format!("{direction:?}_{order}_{kind}{bits}{suffix}").to_lowercase(),
            class: match self.fields {
                FieldClass::Coded(ref coded) => coded.class(self, &fields, order, whole),
                FieldClass::Record(_) => {
                    format!("{direction:?}Records<{order}, {shape}, {fields}>")
                }
                FieldClass::Adaptive => {
                    format!("adaptive::{direction:?}<{fields}, {threads}, {min_blocks}>")
                }
                FieldClass::FrameFinder => format!("adaptive::FindFrames<{fields}>"),
                _ if self.takes_quads() => format!(
                    "{direction:?}Quads<{order}, {threads}, {thread_items}, {queue_bytes}, {min_blocks}>"
                ),
                _ => format!("{direction:?}<{order}, {fields}, {shape}>"),
            },
        }
    }
}
