//! The kernels in `kernels/library/adaptive/`, and their tuned shapes.

use super::{Direction, Family, Kernel, Segments, Shape};

/// Lists every kernel of the adaptive format.
pub(super) fn all() -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for element_bytes in [1, 2, 4, 8] {
        let (direction, msb, segments) = (Direction::Unpack, false, Segments::None);
        let family = Family::Adaptive { is_bounded: false };
        let unpack = Kernel { direction, msb, family, element_bytes, segments };
        let pack = Kernel { direction: Direction::Pack, ..unpack.clone() };
        let bounded = Kernel { family: Family::Adaptive { is_bounded: true }, ..pack.clone() };
        kernels.extend([pack, unpack.clone()]);
        kernels.extend((element_bytes >= 2).then_some(bounded));
        kernels.extend(unpack.finder());
    }
    kernels
}

/// Returns the C++ class that implements `kernel`.
pub(super) fn class(kernel: &Kernel, is_bounded: bool, shape: Shape) -> String {
    let (bits, Shape { threads, min_blocks, .. }) = (kernel.bits(), shape);
    match kernel.direction {
        Direction::Pack => {
            format!("adaptive::Pack<u{bits}, {is_bounded}, {threads}, {min_blocks}>")
        }
        Direction::Unpack => format!("adaptive::Unpack<u{bits}, {threads}, {min_blocks}>"),
    }
}

/// Returns the tuned shape of `kernel`. The format fixes the values of each thread at 32. A reader
/// has 128 threads, so that its tile is the 4,096 values between two entries of the index.
pub(super) fn shape(kernel: &Kernel) -> Shape {
    let (threads, min_blocks) = match (kernel.element_bytes, kernel.direction) {
        (8, _) => (128, 4),
        (_, Direction::Pack) => (256, 4),
        (_, Direction::Unpack) => (128, 8),
    };
    Shape {
        threads,
        thread_items: 32,
        queue_bytes: threads * 32 * kernel.element_bytes,
        min_blocks,
    }
}

/// The shape of the frame finder, each block of which takes about 512 frames.
pub(super) const FINDER_SHAPE: Shape =
    Shape { threads: 256, thread_items: 2048, queue_bytes: 0, min_blocks: 4 };
