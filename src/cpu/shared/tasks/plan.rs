//! Where each of a call's tasks starts and ends in the stream, found before any bit is touched.

use std::ops::Range;

use super::threads::{self, Tasks};
use crate::cpu::shared::simd::isa::Isa;
use crate::{Order, Padding, Result, Segments};

pub(crate) struct Plan {
    pub isa: Isa,
    pub order: Order,
    pub item_count: usize,
    /// The end of the last task, or `u64::MAX` if it is past that.
    pub end_bit: u64,
    tasks: Tasks,
    start_bit: u64,
    /// The start of each task but the first.
    task_starts: Vec<u64>,
}

/// Some items, and the bits that they and their padding take.
pub(crate) struct Task {
    pub items: Range<usize>,
    pub bits: Range<u64>,
}

impl Plan {
    /// For items whose lengths follow from their count, so that there is too little work to share.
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

    /// For items whose lengths take a pass over an array, which the threads share. It fails with
    /// the earliest task's error.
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

/// The length of some items, wherever they start. Only their first padding depends on that, since
/// all that follows it starts on a boundary.
#[derive(Default)]
pub(crate) struct Span {
    /// The bits before the first padding.
    head: u64,
    /// The bits after it, if there is one.
    tail: Option<u64>,
}

impl Span {
    fn end_bit(&self, start_bit: u64, padding: Padding) -> u64 {
        let head_end = start_bit.saturating_add(self.head);
        self.tail.map_or(head_end, |tail| padded(head_end, padding).saturating_add(tail))
    }

    pub(crate) fn push(&mut self, bit_count: u64, padding: Option<Padding>) {
        let part = self.tail.as_mut().unwrap_or(&mut self.head);
        *part = part.saturating_add(bit_count);
        if let Some(padding) = padding {
            self.tail = Some(self.tail.map_or(0, |tail| padded(tail, padding)));
        }
    }
}

/// Where the padding that follows `end_bit` ends.
pub(crate) fn padded(end_bit: u64, padding: Padding) -> u64 {
    end_bit.saturating_add(padding.bits_after(end_bit).into())
}
