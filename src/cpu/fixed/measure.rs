//! Finding where each task of a call starts in the stream, from the widths alone.

use std::ops::Range;

use crate::cpu::shared::bits::given::sum_and_widest;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::tasks::plan::{Plan, Span, padded};
use crate::cpu::shared::tasks::segments::SegmentCursor;
use crate::layout::fixed::item_bits;
use crate::layout::format::Fields;
use crate::layout::segments::Bounds;
use crate::{ElementType, Format, Input, Result, Segments};

/// Divides a call into tasks, and finds the bits that each takes. It fails if a given width is
/// larger than `element`. The caller must already have checked the arguments and the segments.
pub(super) fn plan(
    format: Format<'_>,
    element: ElementType,
    item_count: usize,
    segments: Option<&Segments>,
    start_bit: u64,
) -> Result<Plan> {
    let (isa, order, segmentation) =
        (Isa::detect(), format.order(), Segmentation { segments, item_count });
    let measured = |measure: &(dyn Fn(Range<usize>) -> Result<Span> + Sync)| {
        Plan::measured(order, item_count, segments, start_bit, measure)
    };
    let item_bits = match format.fields {
        Fields::Layout(layout) => item_bits(layout.field_list()).into(),
        Fields::Widths(widths) => {
            return measured(&|items| {
                let (span, widest) = segmentation.given_span(isa, widths, items);
                if u32::from(widest) > element.bits() {
                    format.check_widths(element)?;
                }
                Ok(span)
            });
        }
    };
    if let Some(Segments { bounds: Bounds::Ends(_), .. }) = segments {
        return measured(&|items| Ok(segmentation.equal_span(item_bits, items)));
    }
    Ok(Plan::computed(order, item_count, segments, start_bit, |items| {
        segmentation.equal_span(item_bits, items)
    }))
}

/// Like [`plan`], but for reading. It also checks the input's segments and its length.
pub(super) fn plan_input(
    input: Input<'_>,
    format: Format<'_>,
    element: ElementType,
    item_count: usize,
) -> Result<Plan> {
    input.check_segments(item_count)?;
    let plan = plan(format, element, item_count, input.segments, input.bit_offset)?;
    input.check_end(plan.end_bit).map(|()| plan)
}

/// How a whole call's items are divided into segments.
#[derive(Clone, Copy)]
struct Segmentation<'a> {
    segments: Option<&'a Segments>,
    item_count: usize,
}

impl Segmentation<'_> {
    /// The length of `items` when each has its own width, and the largest of those widths.
    fn given_span(self, isa: Isa, widths: &[u8], items: Range<usize>) -> (Span, u8) {
        let mut cursor = SegmentCursor::new(self.segments, self.item_count, items.start);
        let (widths, mut span, mut widest) = (&widths[items], Span::default(), 0);
        for (stretch, padding) in cursor.take(widths.len()) {
            let (sum, own_widest) = sum_and_widest(isa, &widths[stretch]);
            span.push(sum, padding);
            widest = widest.max(own_widest);
        }
        (span, widest)
    }

    /// The length of `items` when each takes `item_bits`.
    fn equal_span(self, item_bits: u64, items: Range<usize>) -> Span {
        let mut cursor = SegmentCursor::new(self.segments, self.item_count, items.start);
        let (mut stretches, mut span) = (cursor.take(items.len()), Span::default());
        let bits = |len: usize| item_bits.saturating_mul(len as u64);
        if let Some(segments @ Segments { bounds: Bounds::Equal(len), .. }) = self.segments
            && let Some((first, padding)) = stretches.next()
        {
            // An untrusted count may be too large to walk through. Equal segments need no walk:
            // each after the first starts on a boundary, so all the whole ones are equally long.
            let (rest, unit) = (items.len() - first.len(), segments.padding());
            let whole = padded(bits(len.get()), unit);
            span.push(bits(first.len()), padding);
            span.push(whole.saturating_mul((rest / *len) as u64), None);
            span.push(bits(rest % *len), (items.end == self.item_count).then_some(unit));
        } else {
            stretches.for_each(|(stretch, padding)| span.push(bits(stretch.len()), padding));
        }
        span
    }
}
