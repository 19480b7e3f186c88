//! The library's own kernels: their tuned shapes, their names and their source.
//!
//! The build scripts include this file, so it uses nothing else from the crate.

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
    /// Only for packing.
    SaturatingInteger,
    /// `brain` tells bf16 elements from f16.
    Quantized {
        brain: bool,
    },
    SmallFloat {
        brain: bool,
    },
    /// For each array, the class and the element's bytes of each field in its rows.
    Record(Vec<Vec<(FieldClass, u32)>>),
}

impl FieldClass {
    pub fn takes_widths(&self) -> bool {
        matches!(self, Self::UnsignedWidths | Self::SignedWidths | Self::FloatWidths)
    }

    fn converts_floats(&self) -> bool {
        matches!(self, Self::Quantized { .. } | Self::SmallFloat { .. })
    }

    /// A part of the kernel's name, and the C++ class for elements of `bits` bits.
    fn name_and_class(&self, bits: u32, thread_items: u32) -> (&'static str, String) {
        let widths = |class| format!("GivenWidths<u{bits}, ElementClass::{class}, {thread_items}>");
        match self {
            Self::Integer => ("integers", format!("IntegerField<u{bits}>")),
            Self::UnsignedWidths => ("widths_u", widths("kUnsigned")),
            Self::SignedWidths => ("widths_i", widths("kSigned")),
            Self::FloatWidths => ("widths_f", widths("kFloat")),
            Self::SaturatingInteger => ("saturating", format!("SaturatingField<u{bits}>")),
            Self::Quantized { brain: true } => ("quantized_bf", "QuantizedField<BFloat16>".into()),
            Self::Quantized { .. } => ("quantized_f", format!("QuantizedField<Float{bits}>")),
            Self::SmallFloat { brain: true } => ("small_bf", "SmallFloatField<BFloat16>".into()),
            Self::SmallFloat { .. } => ("small_f", format!("SmallFloatField<Float{bits}>")),
            Self::Record(arrays) => ("records", record_classes(arrays, thread_items)),
        }
    }

    fn element_sizes(&self) -> &'static [u32] {
        match self {
            Self::Quantized { brain: true } | Self::SmallFloat { brain: true } => &[2],
            Self::Quantized { .. } | Self::SmallFloat { .. } | Self::FloatWidths => &[2, 4, 8],
            _ => &[1, 2, 4, 8],
        }
    }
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
        kernels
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
        self.element_bytes == 4 && !self.segmented && !matches!(self.fields, FieldClass::Record(_))
    }

    /// Whether its tiles take tickets and look back.
    pub fn is_chained(&self) -> bool {
        self.segmented || self.fields.takes_widths()
    }

    /// The fastest shape on an H100.
    ///
    /// With a fixed width a thread takes 64 bytes, which it can load straight into registers. A
    /// chained tile makes four trips to memory one after another, so it takes twice that to keep
    /// enough in flight. The queue holds the largest tile, so that none drains in rounds. No tile
    /// is so small that its scratch passes 0.1% of its values. Converting floats takes a register
    /// for each item, however narrow, and several more.
    pub fn shape(&self) -> Shape {
        if let FieldClass::Record(_) = self.fields {
            return self.record_shape();
        }
        let converts = self.fields.converts_floats();
        let quantizes = self.direction == Direction::Pack
            && matches!(self.fields, FieldClass::Quantized { .. });
        let (threads, thread_items, min_blocks) = match (self.is_chained(), self.element_bytes) {
            (false, 2) if converts => (256, 16, 3),
            (false, 4 | 8) if quantizes => (256, 64 / self.element_bytes, 4),
            (false, 4) if converts && self.direction == Direction::Pack => (256, 16, 5),
            (false, 8) if converts && self.direction == Direction::Pack => (256, 8, 4),
            (true, 2) if converts => (512, 16, 1),
            (true, 4) if converts => (256, 32, 2),
            (true, 8) if converts && self.direction == Direction::Pack => (256, 16, 2),
            (true, 1 | 2 | 4) if self.fields == FieldClass::SaturatingInteger => (256, 32, 2),
            (false, 1 | 2) => (256, 32, 5),
            (false, 4) => (256, 16, 6),
            (false, _) => (256, 8, 5),
            (true, 1) => (512, 32, 2),
            (true, 2 | 4) => (256, 32, 4),
            (true, _) => (256, 16, 3),
        };
        // Padding can make narrow elements outgrow the queue, and rounds take twice the registers.
        let min_blocks = match self.direction {
            _ if converts && self.element_bytes < 8 => min_blocks,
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

    /// A thread takes up to 64 bytes of rows, and at least one row.
    fn record_shape(&self) -> Shape {
        let thread_items = 1 << (64 / self.element_bytes).clamp(1, 16).ilog2();
        let (threads, min_blocks) = match self.element_bytes {
            ..=16 if !self.segmented => (256, 4),
            ..=128 => (256, 1),
            _ => (64, 1),
        };
        let queue_bytes = (threads * thread_items * self.element_bytes).next_multiple_of(128);
        Shape { threads, thread_items, queue_bytes, min_blocks }
    }

    pub fn entry(&self, shape: Shape) -> Entry {
        let Shape { threads, thread_items, queue_bytes, min_blocks } = shape;
        let Self { direction, segmented, .. } = self;
        let order = if self.msb { "Msb" } else { "Lsb" };
        let bits = self.element_bytes * 8;
        let (kind, fields) = self.fields.name_and_class(bits, thread_items);
        let shape = format!("{segmented}, {threads}, {thread_items}, {queue_bytes}, {min_blocks}");
        let suffix = if *segmented { "_segments" } else { "" };
        Entry {
            name: format!("{direction:?}_{order}_{kind}{bits}{suffix}").to_lowercase(),
            class: match self.fields {
                FieldClass::Record(_) => {
                    format!("{direction:?}Records<{order}, {shape}, {fields}>")
                }
                _ => format!("{direction:?}<{order}, {fields}, {shape}>"),
            },
        }
    }
}

/// The `Rows` class of each array, as `kernels/record.cuh` declares it.
fn record_classes(arrays: &[Vec<(FieldClass, u32)>], thread_items: u32) -> String {
    let (mut classes, mut index) = (Vec::new(), 0);
    for columns in arrays {
        let unit_bytes = columns.iter().map(|&(_, bytes)| bytes).min().unwrap_or(1);
        let (mut class, mut byte_offset) =
            (format!("Rows<{index}, {unit_bytes}, {thread_items}"), 0);
        for (field, bytes) in columns {
            let (_, field) = field.name_and_class(bytes * 8, thread_items);
            class += &format!(", Column<{index}, {byte_offset}, {field}, {thread_items}>");
            (index, byte_offset) = (index + 1, byte_offset + bytes);
        }
        classes.push(class + ">");
    }
    classes.join(", ")
}
