//! One task's part of an input, with its padding.

use std::ops::Range;

use super::plan::{Plan, Task};
use super::segments::SegmentCursor;
use super::threads;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::{FitResult, to_result};
use crate::{Input, Result};

pub(crate) struct Reader<'a> {
    pub isa: Isa,
    source: Source<'a>,
    cursor: SegmentCursor<'a>,
}

impl Reader<'_> {
    /// Has `get` read the next `len` items, a run at a time, and skips the padding between the
    /// runs. Tells whether it found that all of them fit.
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

/// Has `work` read the items of each task, and gives the end. `split` hands out the place for the
/// next so many items. The input is long enough.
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
