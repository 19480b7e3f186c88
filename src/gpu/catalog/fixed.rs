//! The kernels in `kernels/library/fixed/`, and their tuned shapes.

use super::{Direction, Family, FieldClass, Kernel, Segments, Shape};

/// The threads in a block, the items of each thread, and `min_blocks` for packing and unpacking.
type Tuning = (u32, u32, [u32; 2]);

/// The field classes and element sizes whose kernels for wide padding the tests run without a GPU.
const WIDE_SAMPLES: [(FieldClass, u32); 2] =
    [(FieldClass::Integer, 2), (FieldClass::UnsignedWidths, 8)];

/// Lists the kernels of the fixed format whose items have a single field.
pub(super) fn all() -> Vec<Kernel> {
    use FieldClass::*;
    let plain = [Integer, UnsignedWidths, SignedWidths, FloatWidths, SaturatingInteger];
    let floats = [false, true].map(|is_bf16| [Quantized { is_bf16 }, SmallFloat { is_bf16 }]);
    let mut kernels = Vec::new();
    for &class in plain.iter().chain(floats.as_flattened()) {
        for &element_bytes in class.element_sizes() {
            for direction in [Direction::Pack, Direction::Unpack] {
                if (class, direction) == (SaturatingInteger, Direction::Unpack) {
                    continue;
                }
                for segments in [Segments::None, Segments::Narrow, Segments::Wide] {
                    if segments == Segments::Wide && !WIDE_SAMPLES.contains(&(class, element_bytes))
                    {
                        continue;
                    }
                    kernels.extend([false, true].map(|msb| Kernel {
                        direction,
                        msb,
                        family: Family::Fixed(class),
                        element_bytes,
                        segments,
                    }));
                }
            }
        }
    }
    kernels
}

impl Kernel {
    /// Whether it is a "halves" kernel, which converts the two f16 or bf16 elements of a word at
    /// once. Its threads must each have a multiple of four items.
    pub fn takes_pairs(&self) -> bool {
        use FieldClass::{Quantized, SmallFloat};
        matches!(self.family, Family::Fixed(Quantized { .. } | SmallFloat { .. }))
            && self.element_bytes == 2
            && !self.is_segmented()
    }

    /// Lists the sample of kernels for records that the tests run without a GPU.
    pub fn sample_records() -> Vec<Self> {
        use FieldClass::{Integer, Quantized, SmallFloat};
        let quantized = |bytes| (Quantized { is_bf16: false }, bytes);
        let small = |bytes| (SmallFloat { is_bf16: false }, bytes);
        let point = vec![vec![quantized(4), small(4), (Integer, 4)], vec![(Integer, 4)]];
        let mixed = vec![
            vec![(Integer, 1), quantized(8), small(2)],
            vec![(Integer, 2)],
            vec![(Quantized { is_bf16: true }, 2)],
        ];
        let samples = [
            (vec![vec![quantized(4); 2]], false, Segments::None),
            (vec![vec![quantized(4); 2]], true, Segments::Narrow),
            (point, true, Segments::None),
            (mixed, false, Segments::Narrow),
            (vec![vec![(Integer, 8); 4]; 16], false, Segments::None),
        ];
        let both_ways = |(arrays, msb, segments): (Vec<Vec<(FieldClass, u32)>>, _, _)| {
            let element_bytes = arrays.iter().flatten().map(|&(_, bytes)| bytes).sum();
            [Direction::Pack, Direction::Unpack].map(|direction| {
                let family = Family::Records(arrays.clone());
                Self { direction, msb, family, element_bytes, segments }
            })
        };
        samples.into_iter().flat_map(both_ways).collect()
    }
}

/// Returns the C++ class that implements a kernel whose items have a single field.
pub(super) fn class(kernel: &Kernel, class: FieldClass, shape: Shape) -> String {
    let (Kernel { direction, segments, .. }, order) = (kernel, kernel.order());
    if takes_quads(kernel, class) {
        return format!("{direction:?}Quads<{order}, {shape}>");
    }
    let fields = class.class(kernel.bits(), shape.thread_items);
    if kernel.takes_pairs() {
        let fields = fields.replace("Field", "Halves");
        return format!("{direction:?}Halves<{order}, {fields}, {shape}>");
    }
    format!("{direction:?}<{order}, {fields}, {segments}, {shape}>")
}

/// Whether a "quads" kernel can be used, which converts the four 8-bit elements of a word at once.
fn takes_quads(kernel: &Kernel, class: FieldClass) -> bool {
    class == FieldClass::Integer && kernel.element_bytes == 1 && !kernel.is_segmented()
}

/// Returns the C++ class that implements a kernel for records.
pub(super) fn record_class(
    kernel: &Kernel,
    arrays: &[Vec<(FieldClass, u32)>],
    shape: Shape,
) -> String {
    let (Kernel { direction, segments, .. }, order) = (kernel, kernel.order());
    let rows = record_classes(arrays, shape.thread_items);
    format!("{direction:?}Records<{order}, {segments}, {shape}, {rows}>")
}

/// Returns the template arguments that describe a record's arrays: a `Rows` class for each, as
/// declared in `kernels/library/fixed/record.cuh`.
fn record_classes(arrays: &[Vec<(FieldClass, u32)>], thread_items: u32) -> String {
    let (mut classes, mut index) = (Vec::new(), 0);
    for columns in arrays {
        let unit_bytes = columns.iter().map(|&(_, bytes)| bytes).min().unwrap_or(1);
        let (mut class, mut byte_offset) =
            (format!("Rows<{index}, {unit_bytes}, {thread_items}"), 0);
        for (field, bytes) in columns {
            let field = field.class(bytes * 8, thread_items);
            class += &format!(", Column<{index}, {byte_offset}, {field}, {thread_items}>");
            (index, byte_offset) = (index + 1, byte_offset + bytes);
        }
        classes.push(class + ">");
    }
    classes.join(", ")
}

/// Returns the tuned shape of a kernel whose items have a single field. The queue is as large as
/// the tile's elements, so that even a tile of full-width fields is written in one round.
pub(super) fn shape(kernel: &Kernel, class: FieldClass) -> Shape {
    let (threads, thread_items, min_blocks) = match kernel.segments {
        Segments::None => plain_tuning(kernel, class),
        Segments::Narrow => segmented_tuning(kernel, class),
        Segments::Wide => (256, 16, [3, 4]),
    };
    let padding_bytes = if kernel.is_segmented() { 128 } else { 0 };
    // Wide padding is often a good share of a tile.
    let item_bytes = if kernel.segments == Segments::Wide {
        kernel.element_bytes.max(4)
    } else {
        kernel.element_bytes
    };
    let queue_bytes = threads * thread_items * item_bytes + padding_bytes;
    Shape { threads, thread_items, queue_bytes, min_blocks: kernel.by_direction(min_blocks) }
}

/// Returns the tuning for calls without segments.
///
/// With a fixed width, a thread typically takes 64 bytes, which it can load straight into
/// registers. A thread that converts f32 takes twice that, so that the work which is done once for
/// each tile counts for less. A tile that looks back makes four trips to memory one after another,
/// so it is usually twice as large, to keep enough loads in flight. Every tile is large enough that
/// its scratch is at most 0.1% of the size of its values.
fn plain_tuning(kernel: &Kernel, class: FieldClass) -> Tuning {
    use FieldClass::{Quantized, SmallFloat};
    let chained = kernel.is_chained();
    match (class, kernel.element_bytes) {
        (Quantized { .. }, 2) => (128, 64, [7, 6]),
        (SmallFloat { .. }, 2) => (128, 64, [7, 8]),
        (Quantized { .. } | SmallFloat { .. }, 4) => (128, 32, [8, 8]),
        (Quantized { .. }, _) => (256, 8, [5, 5]),
        (SmallFloat { .. }, _) => (256, 8, [6, 5]),

        (_, 1) if chained => (512, 32, [2, 2]),
        (_, 2) if chained => (256, 32, [4, 4]),
        // A reader needs registers for its values only near its end, so one more block fits.
        (_, 4) if chained => (256, 32, [4, 5]),
        (_, _) if chained => (256, 16, [3, 3]),

        _ if takes_quads(kernel, class) => (256, 64, [5, 6]),
        (_, 1 | 2) => (256, 32, [5, 5]),
        (_, 4) => (256, 16, [6, 6]),
        (_, _) => (256, 8, [5, 5]),
    }
}

/// Returns the tuning for calls with segments. Padding can make a tile of narrow elements outgrow
/// the queue, and the code that writes it in several rounds takes twice the registers.
fn segmented_tuning(kernel: &Kernel, class: FieldClass) -> Tuning {
    use FieldClass::{Integer, Quantized, SaturatingInteger, SmallFloat, UnsignedWidths};
    match (class, kernel.element_bytes) {
        (Quantized { .. } | SmallFloat { .. }, 2) => (512, 16, [1, 1]),
        (Quantized { .. } | SmallFloat { .. }, 4) => (256, 32, [2, 2]),
        (Quantized { .. } | SmallFloat { .. }, _) => (256, 16, [2, 3]),

        (SaturatingInteger, 1 | 2) => (256, 32, [1, 1]),
        (SaturatingInteger, 4) => (256, 32, [2, 2]),

        (_, 1) => (512, 32, [1, 2]),
        (_, 2) => (256, 32, [2, 4]),
        // In MSB order a reader has bytes to swap, and a fifth block would make it spill registers.
        // With given widths, which also take registers, the fifth block pays even so.
        (Integer | UnsignedWidths, 4) if !kernel.msb => (256, 32, [4, 5]),
        (_, 4) => (256, 32, [4, 4]),
        (_, _) => (256, 16, [3, 3]),
    }
}

/// Returns the shape of a kernel for records. Each thread takes up to 64 bytes of rows, or 128 if
/// they are short and have no segments, but always at least one row.
pub(super) fn record_shape(kernel: &Kernel) -> Shape {
    let (threads, thread_bytes, min_blocks) = match kernel.element_bytes {
        8..=16 if !kernel.is_segmented() => (128, 128, 7),
        ..=16 if !kernel.is_segmented() => (256, 64, 4),
        ..=128 => (256, 64, 1),
        _ => (64, 64, 1),
    };
    let thread_items = 1 << (thread_bytes / kernel.element_bytes).clamp(1, 16).ilog2();
    let queue_bytes = (threads * thread_items * kernel.element_bytes).next_multiple_of(128);
    Shape { threads, thread_items, queue_bytes, min_blocks }
}
