//! The table of GPU architectures, and the shapes for those with little shared memory.

use super::codes::Scheme;
use super::{Direction, Family, Kernel, Shape};

/// Which set of shapes a GPU runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shapes {
    /// The shapes that were tuned on an H100, in which a block takes up to 36 KiB of shared memory.
    Full,
    /// For a multiprocessor with 64 or 100 KiB, which would hold only one or two such blocks. Most
    /// blocks take at most 21 KiB, so that three fit on a T4.
    Reduced,
}

/// The compute capabilities that a build precompiles for, each with its shapes. A row also serves
/// the capabilities between it and the next.
pub const ARCHITECTURES: [(i32, Shapes); 6] = [
    (75, Shapes::Reduced),
    (80, Shapes::Full),
    (86, Shapes::Reduced),
    (90, Shapes::Full),
    (100, Shapes::Full),
    (120, Shapes::Reduced),
];

impl Shapes {
    /// Returns the shapes for a compute capability, such as 89.
    pub fn of(sm: i32) -> Self {
        let row = ARCHITECTURES.iter().rfind(|&&(first, _)| first <= sm);
        row.map_or(Self::Reduced, |&(_, shapes)| shapes)
    }
}

impl Kernel {
    /// Returns the kernel's shape in one of the sets.
    pub fn shape_in(&self, shapes: Shapes) -> Shape {
        match shapes {
            Shapes::Full => self.shape(),
            Shapes::Reduced => self.reduced(self.shape()),
        }
    }

    /// Returns the shape for a GPU that runs the full shapes and has fast memory, if it has its own.
    /// The tile is the same.
    ///
    /// More blocks keep more loads in flight. On an H200 that makes the adaptive reader a tenth
    /// faster, though it spills a few registers. On an H100 it would be up to 5% slower.
    pub fn crowded_shape(&self) -> Option<Shape> {
        let is_reader =
            matches!(self.family, Family::Adaptive { .. }) && self.direction == Direction::Unpack;
        (is_reader && self.element_bytes == 4).then(|| Shape { min_blocks: 12, ..self.shape() })
    }

    fn reduced(&self, full: Shape) -> Shape {
        let Shape { threads, thread_items, queue_bytes, min_blocks } = full;
        let has_large_tile = threads * thread_items * self.element_bytes >= 32 << 10;
        // Half the items need fewer registers too, so three blocks can be asked for.
        let fewer_items = Shape {
            thread_items: thread_items / 2,
            queue_bytes: (queue_bytes / 2).next_multiple_of(128),
            min_blocks: min_blocks.max(3),
            ..full
        };
        match (&self.family, self.direction) {
            // A histogram's shared memory is its counts.
            (Family::Codes(coded), _) if coded.scheme == Scheme::Histogram => full,
            (Family::Fixed(_), _) | (Family::Codes(_), Direction::Pack) if has_large_tile => {
                fewer_items
            }
            // This is still as large as the tile's elements.
            (Family::Codes(_), Direction::Pack) => Shape { queue_bytes: 16 << 10, ..full },
            // The index fixes a reader's items at 64 for each thread, so only its queue can shrink.
            // This one holds 12 bits for each item.
            (Family::Codes(_), Direction::Unpack) if self.element_bytes > 1 => {
                Shape { queue_bytes: threads * thread_items * 12 / 8, min_blocks: 4, ..full }
            }
            // A frame fixes a thread's items at 32, so a block takes fewer frames.
            (Family::Adaptive { .. }, Direction::Pack) if has_large_tile => {
                Shape { threads: threads / 2, queue_bytes: queue_bytes / 2, min_blocks: 5, ..full }
            }
            _ => full,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capability_takes_the_row_at_or_below_it() {
        let is_full = |sm| Shapes::of(sm) == Shapes::Full;
        assert_eq!([80, 90, 100, 103, 110].map(is_full), [true; 5]);
        assert_eq!([75, 86, 87, 89, 120, 121].map(is_full), [false; 6]);
    }

    /// The precompiled kernels are found by name, so a shape must never pass for another.
    #[test]
    fn a_reduced_shape_has_a_name_of_its_own() {
        for kernel in Kernel::all() {
            let [full, reduced] =
                [Shapes::Full, Shapes::Reduced].map(|shapes| kernel.entry(kernel.shape_in(shapes)));
            assert_eq!(full.name == reduced.name, full.class == reduced.class, "{kernel:?}");
        }
    }
}
