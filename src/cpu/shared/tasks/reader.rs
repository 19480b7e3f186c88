//! Reading a stream in parallel tasks, each of which skips the padding between its segments.

use std::ops::Range;

use super::plan::{Plan, Task};
use super::segments::SegmentCursor;
use super::threads;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::{FitResult, to_result};
use crate::{Input, Result};

/// One task's position in the input and among the segments.
pub(crate) struct Reader<'a> {
    pub isa: Isa,
    source: Source<'a>,
    cursor: SegmentCursor<'a>,
}

impl Reader<'_> {
    /// Reads the next `len` items, and skips any padding among them.
    ///
    /// It calls `get` for each stretch that lies within one segment, with the stretch's range among
    /// the `len` items. `get` returns whether its values fit, and this returns whether all did.
    #[inline]
    pub(crate) fn read(
        &mut self,
        len: usize,
        mut get: impl FnMut(&mut Source<'_>, Range<usize>) -> bool,
    ) -> bool {
        let mut fits = true;
        for (stretch, padding) in self.cursor.take(len) {
            fits &= get(&mut self.source, stretch);
            let width = padding.map_or(0, |padding| padding.bits_after(self.source.bit_offset));
            self.source.bit_offset += u64::from(width);
        }
        fits
    }
}

/// Runs `work` on each of the plan's tasks, and returns the bit at which the last one ends.
///
/// `split(len)` is called for each task in order, and returns the destination of its `len` items.
/// The caller must have checked that the input is long enough.
pub(crate) fn read_tasks<Place>(
    plan: &Plan,
    input: Input<'_>,
    mut split: impl FnMut(usize) -> Place + Send,
    work: impl Fn(&mut Reader<'_>, Range<usize>, Place) -> FitResult + Sync,
) -> Result<u64> {
    let mut fits = Ok(());
    threads::map(
        plan.tasks().map(|task| (split(task.items.len()), task)),
        |(place, Task { items, bits })| {
            let source = Source { bytes: input.bytes, order: plan.order, bit_offset: bits.start };
            let cursor = SegmentCursor::new(input.segments, plan.item_count, items.start);
            work(&mut Reader { isa: plan.isa, source, cursor }, items, place)
        },
        |task_fits| fits = fits.and(task_fits),
    );
    to_result(fits).map(|()| plan.end_bit)
}
