//! Where each of a call's tasks starts and ends in the stream, found before any bit is touched.

use std::ops::Range;

use super::isa::Isa;
use super::prefetch::prefetch_after;
use super::runs::Runs;
use super::threads::{self, Tasks};
use crate::layout::format::Fields;
use crate::layout::segments::Bounds;
use crate::{ElementType, Format, Input, Order, Padding, Result, Segments};

pub(super) struct Plan {
    pub isa: Isa,
    pub order: Order,
    pub item_count: usize,
    /// The end of the last task, or `u64::MAX` if it is past that.
    pub end_bit: u64,
    tasks: Tasks,
    start_bit: u64,
    /// The start of each task but the first.
    seams: Vec<u64>,
}

/// Some items, and the bits that they and their padding take.
pub(super) struct Task {
    pub items: Range<usize>,
    pub bits: Range<u64>,
}

impl Plan {
    /// Fails on a width that `element` cannot have. The arguments and segments have been checked.
    pub(super) fn new(
        format: Format<'_>,
        element: ElementType,
        item_count: usize,
        segments: Option<&Segments>,
        start_bit: u64,
    ) -> Result<Self> {
        let mut plan = Self::empty(format.order, item_count, start_bit);
        let (tasks, mut widest) = (plan.tasks, 0);
        let ruler = Ruler { isa: plan.isa, fields: format.fields, segments, item_count };
        let gather = |(first_item, span): (usize, Span)| {
            plan.add_task(first_item, &span, segments);
            widest = widest.max(span.widest);
        };
        let measure = |items: Range<usize>| (items.start, ruler.measure(items));
        if ruler.walks() {
            threads::map(tasks.ranges(), measure, gather);
        } else {
            tasks.ranges().map(measure).for_each(gather);
        }
        if u32::from(widest) > element.bits() {
            format.check_widths(element)?;
        }
        Ok(plan)
    }

    /// For items whose lengths only `measure` can tell. Fails with the earliest task's error.
    pub(super) fn measured(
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
        Self { isa, order, item_count, end_bit: start_bit, tasks, start_bit, seams: Vec::new() }
    }

    fn add_task(&mut self, first_item: usize, span: &Span, segments: Option<&Segments>) {
        self.seams.extend((first_item > 0).then_some(self.end_bit));
        self.end_bit =
            span.end_bit(self.end_bit, segments.map_or(Padding::NONE, Segments::padding));
    }

    /// Also checks the input's segments and its length.
    pub(super) fn for_input(
        input: Input<'_>,
        format: Format<'_>,
        element: ElementType,
        item_count: usize,
    ) -> Result<Self> {
        input.check_segments(item_count)?;
        let plan = Self::new(format, element, item_count, input.segments, input.bit_offset)?;
        input.check_end(plan.end_bit).map(|()| plan)
    }

    pub(super) fn tasks(&self) -> impl ExactSizeIterator<Item = Task> {
        let mut start_bit = self.start_bit;
        self.tasks.ranges().enumerate().map(move |(task, items)| {
            let end_bit = self.seams.get(task).copied().unwrap_or(self.end_bit);
            Task { items, bits: std::mem::replace(&mut start_bit, end_bit)..end_bit }
        })
    }
}

/// The length of some items, wherever they start. Only their first padding depends on that, since
/// all that follows it starts on a boundary.
#[derive(Default)]
pub(super) struct Span {
    /// The bits before the first padding.
    head: u64,
    /// The bits after it, if there is one.
    tail: Option<u64>,
    /// The largest of the widths given value by value.
    widest: u8,
}

impl Span {
    fn end_bit(&self, start_bit: u64, padding: Padding) -> u64 {
        let head_end = start_bit.saturating_add(self.head);
        self.tail.map_or(head_end, |tail| padded(head_end, padding).saturating_add(tail))
    }

    pub(super) fn push(&mut self, bit_count: u64, padding: Option<Padding>) {
        let part = self.tail.as_mut().unwrap_or(&mut self.head);
        *part = part.saturating_add(bit_count);
        if let Some(padding) = padding {
            self.tail = Some(self.tail.map_or(0, |tail| padded(tail, padding)));
        }
    }
}

fn padded(end_bit: u64, padding: Padding) -> u64 {
    end_bit.saturating_add(padding.bits_after(end_bit).into())
}

struct Ruler<'a> {
    isa: Isa,
    fields: Fields<'a>,
    segments: Option<&'a Segments>,
    item_count: usize,
}

impl Ruler<'_> {
    /// Whether measuring takes time in proportion to an array.
    fn walks(&self) -> bool {
        let bounds = self.segments.map(|segments| &segments.bounds);
        matches!(self.fields, Fields::Widths(_)) || matches!(bounds, Some(Bounds::Ends(_)))
    }

    fn measure(&self, items: Range<usize>) -> Span {
        let mut span = Span::default();
        let mut runs = Runs::new(self.segments, self.item_count, items.start);
        let mut runs = runs.take(items.len());
        match self.fields {
            Fields::Widths(widths) => {
                let widths = &widths[items];
                for (run, padding) in runs {
                    let (sum, widest) = sum_and_widest(self.isa, &widths[run]);
                    span.push(sum, padding);
                    span.widest = span.widest.max(widest);
                }
            }
            Fields::Layout(layout) => {
                let item_bits = u64::from(layout.item_bits());
                let bits = |len: usize| item_bits.saturating_mul(len as u64);
                if let Some(segments @ Segments { bounds: Bounds::Equal(len), .. }) = self.segments
                    && let Some((first, padding)) = runs.next()
                {
                    // A count from outside may be too large to walk, and equal segments need no
                    // walk: each after the first starts on a boundary, so the whole ones are alike.
                    let (rest, unit) = (items.len() - first.len(), segments.padding());
                    let whole = padded(bits(len.get()), unit);
                    span.push(bits(first.len()), padding);
                    span.push(whole.saturating_mul((rest / *len) as u64), None);
                    span.push(bits(rest % *len), (items.end == self.item_count).then_some(unit));
                } else {
                    runs.for_each(|(run, padding)| span.push(bits(run.len()), padding));
                }
            }
        }
        span
    }
}

pub(super) fn sum_and_widest(isa: Isa, widths: &[u8]) -> (u64, u8) {
    /// As many bytes as a `u16` can sum: narrow lanes make for few instructions.
    const BLOCK: usize = 256;
    #[inline(always)]
    fn include((sum, widest): (u64, u8), block: &[u8]) -> (u64, u8) {
        let part = block.iter().fold(0u16, |part, &width| part.wrapping_add(width.into()));
        (sum + u64::from(part), block.iter().fold(widest, |widest, &width| widest.max(width)))
    }
    isa.run(
        #[inline(always)]
        || {
            let (blocks, rest) = widths.as_chunks::<BLOCK>();
            let mut seen = include((0, 0), rest);
            for block in blocks {
                prefetch_after(block);
                seen = include(seen, block);
            }
            seen
        },
    )
}
