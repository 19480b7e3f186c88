//! The fast path for writing codes of up to 32 bits, which nearly all codes are.
//!
//! Loops that the compiler vectorises turn each number into a field and a width. Those are then
//! written like any other fields whose widths are given value by value.

use crate::cpu::shared::bits::sink::with_order;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::AlignedBuffer;
use crate::layout::codes::Scheme;
use crate::{Codeword, Order};

/// The most bits in a number, and the highest order, that the fast path takes for Exp-Golomb.
/// Within these limits `number + 2^order` is exact as an `f32`.
const EXP_GOLOMB_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Makes the short codes for a tile of numbers, and holds the buffers for them.
pub(super) struct ShortCodes<'a> {
    isa: Isa,
    scheme: Scheme<'a>,
    order: Order,
    /// Each [`Codeword`] as one `u64`, so that a lookup takes one load and one store.
    codewords: AlignedBuffer<u64>,
    fields: AlignedBuffer<u32>,
    widths: AlignedBuffer<u8>,
}

impl<'a> ShortCodes<'a> {
    pub(super) fn new(isa: Isa, scheme: Scheme<'a>, order: Order) -> Self {
        let (codewords, fields, widths) =
            (AlignedBuffer::new(), AlignedBuffer::new(), AlignedBuffer::new());
        Self { isa, scheme, order, codewords, fields, widths }
    }

    /// Returns the fields and the widths for up to a tile of numbers, or `None` if any of them may
    /// lack a code of up to 32 bits.
    pub(super) fn make(&mut self, numbers: &[u64]) -> Option<(&[u32], &[u8])> {
        let isa = self.isa;
        let all_short = with_order!(self.order, MSB => isa.run(
            #[inline(always)]
            || self.make_in::<MSB>(numbers),
        ));
        all_short.then(|| (&self.fields.0[..numbers.len()], &self.widths.0[..numbers.len()]))
    }

    #[inline(always)]
    fn make_in<const MSB: bool>(&mut self, numbers: &[u64]) -> bool {
        let fit = |bits: u32| numbers.iter().fold(0, |all, number| all | number) >> bits == 0;
        let (fields, widths) = (&mut self.fields.0, &mut self.widths.0);
        match self.scheme {
            Scheme::Rice(order) if order < 32 && fit(32) => {
                fill(numbers, fields, widths, |number| {
                    unary::<MSB>((number as u32 >> order).min(32), number as u32, order)
                })
            }
            Scheme::ExpGolomb(order) if order <= EXP_GOLOMB_BITS && fit(EXP_GOLOMB_BITS) => {
                fill(numbers, fields, widths, |number| {
                    let raised = (number as u32).wrapping_add(1 << order);
                    // The float's exponent is the base-2 logarithm, rounded down.
                    let width = ((raised.cast_signed() as f32).to_bits() >> 23).wrapping_sub(127);
                    unary::<MSB>(width.wrapping_sub(order), raised, width)
                })
            }
            Scheme::Prefix(code) => {
                // The lookups are not vectorised, so their loop does nothing else.
                let (table, codewords) = (code.codewords(), &mut self.codewords.0[..numbers.len()]);
                for (&number, codeword) in numbers.iter().zip(&mut *codewords) {
                    let Some(&found) = table.get(number as usize) else { return false };
                    *codeword = bytemuck::cast(found);
                }
                fill(codewords, fields, widths, |codeword| {
                    let codeword: Codeword = bytemuck::cast(codeword);
                    (codeword.to_field(MSB), codeword.length)
                })
            }
            _ => false,
        }
    }
}

/// Returns the field and the width of a code made of `zeros` zeros, a 1 bit, and the low
/// `suffix_bits` of `suffix`. The field is valid only if the width is at most 32.
#[inline(always)]
fn unary<const MSB: bool>(zeros: u32, suffix: u32, suffix_bits: u32) -> (u32, u32) {
    let one = 1u32.wrapping_shl(suffix_bits);
    let suffix = suffix & one.wrapping_sub(1);
    let field = if MSB { one | suffix } else { (suffix << 1 | 1).wrapping_shl(zeros) };
    (field, zeros.wrapping_add(suffix_bits).wrapping_add(1))
}

/// Stores the field and the width that `code` returns for each item. Returns whether every width is
/// from 1 to 32.
#[inline(always)]
fn fill(
    items: &[u64],
    fields: &mut [u32],
    widths: &mut [u8],
    code: impl Fn(u64) -> (u32, u32),
) -> bool {
    let mut seen = 0;
    for ((&item, field), width) in items.iter().zip(fields).zip(widths) {
        let (bits, bit_count) = code(item);
        (*field, *width) = (bits, bit_count as u8);
        seen |= bit_count.wrapping_sub(1);
    }
    seen < 32
}
