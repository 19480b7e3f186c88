//! Packing an array in a variable-length code. One pass measures the codes, and a second writes
//! them.

use std::ops::Range;

use super::numbers::{CodeResult, Converter};
use super::put::{Code, Unary};
use super::short::ShortCodes;
use crate::cpu::shared::bits::given::{self, sum_and_widest};
use crate::cpu::shared::bits::given_masks::GivenMasks;
use crate::cpu::shared::bits::sink::with_order;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::tasks::plan::{Plan, Span};
use crate::cpu::shared::tasks::segments::SegmentCursor;
use crate::cpu::shared::tasks::writer::write_tasks;
use crate::layout::codes::{Coded, Scheme};
use crate::stream::NewStream;
use crate::{ElementType, Order, Output, Result, Segments, Stream};

/// Runs `$body` with `$code` bound to the function from a number to its code, so that each scheme
/// gets its own compiled loop.
macro_rules! with_scheme {
    ($values:expr, $code:ident => $body:expr) => {
        match ($values.scheme, $values.converter.field_fold) {
            (Scheme::Rice(order), _) => {
                let $code = move |number| Unary::rice(number, order);
                $body
            }
            (Scheme::ExpGolomb(order), field_fold) => {
                let $code = move |number| Unary::exp_golomb(field_fold.widen(number), order);
                $body
            }
            (Scheme::Prefix(code), _) => {
                let $code = move |number| code.codeword(number as usize);
                $body
            }
        }
    };
}

pub(crate) fn pack(
    coded: Coded<'_>,
    array: &[u8],
    target: NewStream<'_>,
) -> Result<(Stream, Vec<u64>)> {
    let values = Values::new(coded, array);
    target.check_segments(values.count())?;
    let plan = values.plan(target.segments, target.before.bit_len())?;
    target.write(values.count(), plan.end_bit, &|output| values.write(&plan, output))
}

pub(crate) fn pack_into(coded: Coded<'_>, array: &[u8], output: Output<'_>) -> Result<u64> {
    let values = Values::new(coded, array);
    output.check_segments(values.count())?;
    values.write(&values.plan(output.segments, output.bit_offset)?, output)
}

/// An array, and the code to write it in.
struct Values<'a> {
    order: Order,
    scheme: Scheme<'a>,
    converter: Converter,
    bytes: &'a [u8],
}

impl<'a> Values<'a> {
    fn new(coded: Coded<'a>, bytes: &'a [u8]) -> Self {
        let converter = Converter::new(coded.symbols);
        Self { order: coded.order(), scheme: coded.scheme, converter, bytes }
    }

    fn count(&self) -> usize {
        self.bytes.len() / self.converter.stride.row_bytes
    }

    /// Measures every code, to find where each task starts. It fails if any value has no code.
    fn plan(&self, segments: Option<&Segments>, start_bit: u64) -> Result<Plan> {
        let count = self.count();
        let isa = Isa::detect();
        Plan::measured(self.order, count, segments, start_bit, &|items: Range<usize>| {
            let (mut span, mut cursor) =
                (Span::default(), SegmentCursor::new(segments, count, items.start));
            // Lengths are the same in either order, and `msb` saves reversing the codewords.
            let mut short = ShortCodes::new(isa, self.scheme, Order::Msb);
            let mut measure = |numbers: &[u64]| {
                cursor.take(numbers.len()).try_for_each(|(stretch, padding)| {
                    let bit_count = match short.make(&numbers[stretch.clone()]) {
                        Some((_, widths)) => sum_and_widest(isa, widths).0,
                        None => with_scheme!(self, code => sum_bits(isa, numbers, stretch, code))?,
                    };
                    span.push(bit_count, padding);
                    Ok(())
                })
            };
            // Even with no items there may be empty segments to pad.
            let outcome =
                measure(&[]).and_then(|()| self.converter.numbers(self.bytes, items, &mut measure));
            outcome.map(|()| span).map_err(|(fault, index)| fault.at(index as u64))
        })
    }

    fn write(&self, plan: &Plan, output: Output<'_>) -> Result<u64> {
        write_tasks(plan, output, &|writer, items| {
            let mut short = ShortCodes::new(plan.isa, self.scheme, plan.order);
            let mut write = |numbers: &[u64]| {
                writer.write(numbers.len(), |sink, stretch| {
                    if let Some((fields, widths)) = short.make(&numbers[stretch.clone()]) {
                        let masks = GivenMasks::new(ElementType::U32);
                        return given::put(plan.isa, sink, fields, widths, masks);
                    }
                    with_scheme!(self, code => with_order!(plan.order, MSB => sink.with_isa(
                        plan.isa,
                        #[inline(always)]
                        move |sink| {
                            for &number in &numbers[stretch] {
                                code(number).put::<MSB>(sink);
                            }
                        },
                    )));
                    true
                });
                Ok(())
            };
            self.converter.numbers(self.bytes, items, &mut write).map_err(|(_, index)| index)
        })
    }
}

/// Returns the total length of the codes for `numbers[stretch]`, or fails at the first number that
/// has no code.
fn sum_bits<C: Code>(
    isa: Isa,
    numbers: &[u64],
    stretch: Range<usize>,
    code: impl Fn(u64) -> C,
) -> CodeResult<u64> {
    let codes = numbers[stretch.clone()].iter().map(|&number| code(number));
    let (sum, all_encodable) = isa.run(
        #[inline(always)]
        || {
            let (mut sum, mut all_encodable) = (0u64, true);
            for code in codes.clone() {
                (sum, all_encodable) =
                    (sum.wrapping_add(code.bit_count()), all_encodable & code.is_encodable());
            }
            (sum, all_encodable)
        },
    );
    if all_encodable {
        Ok(sum)
    } else {
        Err((C::FAULT, stretch.start + codes.take_while(|code| code.is_encodable()).count()))
    }
}
