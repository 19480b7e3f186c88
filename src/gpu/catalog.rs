//! The library's own kernels: their tuned shapes, their names and their source.
//!
//! The build scripts include this file, so it uses nothing else from the crate.

/// The kernel that runs before each launch.
pub const BEGIN: Entry<&str> = Entry { name: "begin", class: "detail::Begin" };

/// A `__global__` function, and the C++ class that it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<S = String> {
    pub name: S,
    pub class: S,
}

impl<S: std::fmt::Display> Entry<S> {
    pub fn source(&self) -> String {
        format!("#include \"entry.cuh\"\nWARPBITS_ENTRY({}, {})\n", self.name, self.class)
    }
}

/// Which way a kernel works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// Values to bits.
    Pack,
    /// Bits to values.
    Unpack,
}

/// Which class in `kernels/fields/` turns values into fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FieldClass {
    Integer,
    UnsignedWidths,
    SignedWidths,
    FloatWidths,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub threads: u32,
    pub thread_items: u32,
    pub queue_bytes: u32,
    /// The blocks that should fit on a multiprocessor, which caps the registers.
    pub min_blocks: u32,
}

impl Shape {
    /// Even no items make one tile, which finishes the stream.
    pub fn tile_count(self, item_count: usize) -> usize {
        item_count.div_ceil((self.threads * self.thread_items) as usize).max(1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub direction: Direction,
    pub msb: bool,
    pub fields: FieldClass,
    pub element_bytes: u32,
    pub segmented: bool,
}

impl Kernel {
    /// Every kernel whose source does not depend on a layout.
    pub fn all() -> Vec<Self> {
        use FieldClass::{FloatWidths, Integer, SignedWidths, UnsignedWidths};
        let mut kernels = Vec::new();
        for fields in [Integer, UnsignedWidths, SignedWidths, FloatWidths] {
            for element_bytes in [1, 2, 4, 8] {
                if fields == FloatWidths && element_bytes == 1 {
                    continue;
                }
                for direction in [Direction::Pack, Direction::Unpack] {
                    for (msb, segmented) in
                        [(false, false), (true, false), (false, true), (true, true)]
                    {
                        let fields = fields.clone();
                        kernels.push(Self { direction, msb, fields, element_bytes, segmented });
                    }
                }
            }
        }
        kernels
    }

    /// Whether it is compiled ahead of time, where there is an nvcc.
    pub fn is_everyday(&self) -> bool {
        self.element_bytes == 4 && !self.segmented
    }

    /// Whether its tiles take tickets and look back.
    pub fn is_chained(&self) -> bool {
        self.segmented || self.fields != FieldClass::Integer
    }

    /// The fastest shape on an H100.
    ///
    /// With a fixed width a thread takes 64 bytes, which it can load straight into registers. A
    /// chained tile makes four trips to memory one after another, so it takes twice that to keep
    /// enough in flight. The queue holds the largest tile, so that none drains in rounds. No tile
    /// is so small that its scratch passes 0.1% of its values.
    pub fn shape(&self) -> Shape {
        let (threads, thread_items, min_blocks) = match (self.is_chained(), self.element_bytes) {
            (false, 1 | 2) => (256, 32, 5),
            (false, 4) => (256, 16, 6),
            (false, _) => (256, 8, 5),
            (true, 1) => (512, 32, 2),
            (true, 2 | 4) => (256, 32, 4),
            (true, _) => (256, 16, 3),
        };
        // Padding can make narrow elements outgrow the queue, and rounds take twice the registers.
        let min_blocks = match self.direction {
            Direction::Pack if self.segmented && self.element_bytes < 4 => min_blocks / 2,
            _ if self.segmented && self.fields != FieldClass::Integer => min_blocks,
            // A reader holds no values until late, so one more block fits. Swapping bytes as well
            // as skipping padding would spill.
            Direction::Unpack if self.is_chained() && self.element_bytes == 4 => {
                min_blocks + u32::from(!(self.segmented && self.msb))
            }
            _ => min_blocks,
        };
        let padding_bytes = if self.segmented { 128 } else { 0 };
        let queue_bytes = threads * thread_items * self.element_bytes + padding_bytes;
        Shape { threads, thread_items, queue_bytes, min_blocks }
    }

    pub fn entry(&self, shape: Shape) -> Entry {
        let Shape { threads, thread_items, queue_bytes, min_blocks } = shape;
        let Self { direction, segmented, .. } = self;
        let order = if self.msb { "Msb" } else { "Lsb" };
        let bits = self.element_bytes * 8;
        let widths = |class| format!("GivenWidths<u{bits}, ElementClass::{class}, {thread_items}>");
        let (kind, fields) = match self.fields {
            FieldClass::Integer => ("integers", format!("IntegerField<u{bits}>")),
            FieldClass::UnsignedWidths => ("widths_u", widths("kUnsigned")),
            FieldClass::SignedWidths => ("widths_i", widths("kSigned")),
            FieldClass::FloatWidths => ("widths_f", widths("kFloat")),
        };
        let suffix = if *segmented { "_segments" } else { "" };
        Entry {
            name: format!("{direction:?}_{order}_{kind}{bits}{suffix}").to_lowercase(),
            class: format!(
                "{direction:?}<{order}, {fields}, {segmented}, {threads}, {thread_items}, \
                 {queue_bytes}, {min_blocks}>"
            ),
        }
    }
}
