//! Finding where each of a call's tasks starts and ends in the stream, before anything is written
//! or read.

use std::ops::Range;

use super::threads::{self, Tasks};
use crate::cpu::shared::simd::isa::Isa;
use crate::{Order, Padding, Result, Segments};

/// A call's tasks, and the bits that each of them takes.
pub(crate) struct Plan {
    pub isa: Isa,
    pub order: Order,
    pub item_count: usize,
    /// The bit at which the last task ends. It saturates at `u64::MAX`.
    pub end_bit: u64,
    tasks: Tasks,
    start_bit: u64,
    /// The bit at which each task starts. The first is left out, so that a call with one task
    /// allocates nothing.
    task_starts: Vec<u64>,
}

/// One task's items, and the bits that they and their padding take.
pub(crate) struct Task {
    pub items: Range<usize>,
    pub bits: Range<u64>,
}

impl Plan {
    /// Makes a plan on the calling thread. Use it when `measure` needs only arithmetic on the item
    /// count, which is too little work to share.
    pub(crate) fn computed(
        order: Order,
        item_count: usize,
        segments: Option<&Segments>,
        start_bit: u64,
        measure: impl Fn(Range<usize>) -> Span,
    ) -> Self {
        let mut plan = Self::empty(order, item_count, start_bit);
        for items in plan.tasks.ranges() {
            plan.add_task(items.start, &measure(items), segments);
        }
        plan
    }

    /// Makes a plan with the tasks measured in parallel. Use it when `measure` must pass over an
    /// array. If several tasks fail, it returns the earliest one's error.
    pub(crate) fn measured(
        order: Order,
        item_count: usize,
        segments: Option<&Segments>,
        start_bit: u64,
        measure: &(dyn Fn(Range<usize>) -> Result<Span> + Sync),
    ) -> Result<Self> {
        let (mut plan, mut error) = (Self::empty(order, item_count, start_bit), None);
        threads::map(
            plan.tasks.ranges(),
            |items| (items.start, measure(items)),
            |(first_item, span)| match span {
                Ok(span) => plan.add_task(first_item, &span, segments),
                Err(fault) => _ = error.get_or_insert(fault),
            },
        );
        error.map_or(Ok(plan), Err)
    }

    fn empty(order: Order, item_count: usize, start_bit: u64) -> Self {
        let (isa, tasks) = (Isa::detect(), Tasks::new(item_count));
        Self {
            isa,
            order,
            item_count,
            end_bit: start_bit,
            tasks,
            start_bit,
            task_starts: Vec::new(),
        }
    }

    fn add_task(&mut self, first_item: usize, span: &Span, segments: Option<&Segments>) {
        self.task_starts.extend((first_item > 0).then_some(self.end_bit));
        self.end_bit =
            span.end_bit(self.end_bit, segments.map_or(Padding::NONE, Segments::padding));
    }

    pub(crate) fn tasks(&self) -> impl ExactSizeIterator<Item = Task> {
        let mut start_bit = self.start_bit;
        self.tasks.ranges().enumerate().map(move |(task, items)| {
            let end_bit = self.task_starts.get(task).copied().unwrap_or(self.end_bit);
            Task { items, bits: std::mem::replace(&mut start_bit, end_bit)..end_bit }
        })
    }
}

/// The length of a task's items and padding, in a form that does not depend on where the task
/// starts. Tasks can therefore be measured in parallel.
///
/// Only the first padding depends on the start, because everything after it begins on a boundary.
/// So a span keeps the bits before that padding apart from the bits after it.
#[derive(Default)]
pub(crate) struct Span {
    /// The bits before the first padding.
    head: u64,
    /// The bits after the first padding, with any later padding. It is `None` if no segment ends
    /// here.
    tail: Option<u64>,
}

impl Span {
    /// The bit at which the span ends, if it starts at `start_bit`.
    fn end_bit(&self, start_bit: u64, padding: Padding) -> u64 {
        let head_end = start_bit.saturating_add(self.head);
        self.tail.map_or(head_end, |tail| padded(head_end, padding).saturating_add(tail))
    }

    /// Appends `bit_count` bits, and then `padding` if a segment ends there.
    pub(crate) fn push(&mut self, bit_count: u64, padding: Option<Padding>) {
        let part = self.tail.as_mut().unwrap_or(&mut self.head);
        *part = part.saturating_add(bit_count);
        if let Some(padding) = padding {
            self.tail = Some(self.tail.map_or(0, |tail| padded(tail, padding)));
        }
    }
}

/// Rounds `end_bit` up to the padding's next boundary.
pub(crate) fn padded(end_bit: u64, padding: Padding) -> u64 {
    end_bit.saturating_add(padding.bits_after(end_bit).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_padding_depends_on_where_a_span_starts() {
        let mut span = Span::default();
        span.push(5, Some(Padding::BYTE));
        span.push(9, Some(Padding::BYTE));
        span.push(3, None);
        // From bit 0 or 3 the first segment is padded to bit 8, and from bit 4 to bit 16. Then
        // come 16 bits for the second segment, and 3 more.
        assert_eq!([0, 3, 4].map(|start| span.end_bit(start, Padding::BYTE)), [27, 27, 35]);
    }
}
