//! Writing a stream in parallel tasks.
//!
//! Each task gets its own slice of the output, pads its segments and records their offsets. Two
//! tasks may meet inside a byte, which is a [`Seam`]. Such bytes are completed after all the tasks
//! have finished.

use std::ops::Range;

use super::plan::{Plan, Task};
use super::segments::{SegmentCursor, segments_ended};
use super::threads;
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::{FitResult, to_result};
use crate::{Order, Output, Result};

/// One task's position in the output and among the segments.
pub(crate) struct Writer<'a> {
    pub isa: Isa,
    sink: Sink<'a>,
    /// The stream's bits before the sink's first byte.
    base_bit: u64,
    cursor: SegmentCursor<'a>,
    segment_offsets: std::slice::IterMut<'a, u64>,
}

impl Writer<'_> {
    /// Writes the next `len` items, and pads each segment that ends among them.
    ///
    /// It calls `put` for each stretch that lies within one segment, with the stretch's range among
    /// the `len` items. `put` returns whether its values fit, and this returns whether all did.
    #[inline]
    pub(crate) fn write(
        &mut self,
        len: usize,
        mut put: impl FnMut(&mut Sink<'_>, Range<usize>) -> bool,
    ) -> bool {
        let mut fits = true;
        for (stretch, padding) in self.cursor.take(len) {
            fits &= put(&mut self.sink, stretch);
            let Some(padding) = padding else { continue };
            let end_bit = self.base_bit + self.sink.bit_offset();
            let width = padding.put_after(end_bit, |field, width| self.sink.put_one(field, width));
            if let Some(slot) = self.segment_offsets.next() {
                *slot = end_bit + u64::from(width);
            }
        }
        fits
    }
}

/// Runs `work` on each of the plan's tasks, joins their seams, and returns the bit at which the
/// last one ends. It fails first if the output is too small.
pub(crate) fn write_tasks(
    plan: &Plan,
    output: Output<'_>,
    work: &(dyn Fn(&mut Writer<'_>, Range<usize>) -> FitResult + Sync),
) -> Result<u64> {
    output.check_end(plan.end_bit)?;
    let Output { bytes, bit_offset, segments, segment_offsets } = output;
    let mut seam = Seam::after(bytes, bit_offset, plan.order);
    let (whole, last) = bytes.split_at_mut((plan.end_bit / 8) as usize);
    let mut rest = &mut whole[(bit_offset / 8) as usize..];
    let mut offsets = segment_offsets.unwrap_or_default();
    if let Some(first) = offsets.split_off_first_mut() {
        *first = bit_offset;
    }

    let mut ended = 0;
    let jobs = plan.tasks().map(|Task { items, bits }| {
        let bytes = rest.split_off_mut(..(bits.end / 8 - bits.start / 8) as usize);
        let now_ended = segments_ended(segments, plan.item_count, items.end);
        let offsets = offsets.split_off_mut(..now_ended - std::mem::replace(&mut ended, now_ended));
        let writer = Writer {
            isa: plan.isa,
            sink: Sink::new(bytes.unwrap_or_default(), plan.order, (bits.start % 8) as u32),
            base_bit: bits.start / 8 * 8,
            cursor: SegmentCursor::new(segments, plan.item_count, items.start),
            segment_offsets: offsets.unwrap_or_default().iter_mut(),
        };
        (writer, items)
    });
    let mut fits = Ok(());
    threads::map(
        jobs,
        |(mut writer, items)| {
            // Even with no items there may be empty segments to pad.
            writer.write(0, |_, _| true);
            (work(&mut writer, items), writer.sink)
        },
        |(task_fits, sink)| {
            fits = fits.and(task_fits);
            seam.join(sink);
        },
    );
    if fits.is_ok() && !plan.end_bit.is_multiple_of(8) {
        last[0] = seam.unfinished_byte;
    }
    to_result(fits).map(|()| plan.end_bit)
}

/// Completes the bytes that are shared by two or more tasks.
///
/// A shared byte lies in the slice of the task that finishes it, and that task writes zeros for the
/// bits before its own. The seam carries those earlier bits from task to task, and ORs them in.
pub(crate) struct Seam {
    /// The bits so far of the byte that no task has finished yet.
    pub unfinished_byte: u8,
}

impl Seam {
    /// The seam of a write that starts at `bit_offset`. It keeps the bits of that byte that come
    /// before the start.
    pub(crate) fn after(bytes: &[u8], bit_offset: u64, order: Order) -> Self {
        let used_bits = bit_offset % 8;
        let later = if order == Order::Msb { 0xff >> used_bits } else { 0xff << used_bits };
        let byte = bytes.get((bit_offset / 8) as usize).copied().unwrap_or(0);
        Self { unfinished_byte: byte & !later }
    }

    /// Takes in the next task's sink. If that finished any byte, the carried bits are ORed into its
    /// first. The sink's own unfinished bits are then carried on.
    pub(crate) fn join(&mut self, sink: Sink<'_>) {
        if let Some(first) = sink.bytes.first_mut() {
            *first |= std::mem::take(&mut self.unfinished_byte);
        }
        self.unfinished_byte |= sink.unfinished_byte();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_byte_gets_the_bits_of_every_task_and_those_before_the_start() {
        // The write starts at bit 2, after two ones.
        let mut bytes = [0xff];
        let mut seam = Seam::after(&bytes, 2, Order::Lsb);

        // The first task ends at bit 5. It finishes no byte, so its slice is empty.
        let mut first = Sink::new(&mut [], Order::Lsb, 2);
        first.put_one(0b010, 3);
        // The second finishes the byte, and writes one bit of the next.
        let mut second = Sink::new(&mut bytes, Order::Lsb, 5);
        second.put_one(0b1100, 4);

        seam.join(first);
        seam.join(second);
        assert_eq!((bytes, seam.unfinished_byte), ([0b100 << 5 | 0b010 << 2 | 0b11], 0b1));
    }
}
