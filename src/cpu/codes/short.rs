//! Codes of up to 32 bits, as nearly all are. They are made in loops that the compiler vectorises,
//! and are then only fields of given widths.

use crate::cpu::shared::bits::sink::with_order;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::AlignedBuffer;
use crate::layout::codes::Scheme;
use crate::{Codeword, Order};

/// A number of this many bits, raised by an order of as many, is exact as a float.
const EXP_GOLOMB_BITS: u32 = f32::MANTISSA_DIGITS - 1;

pub(super) struct ShortCodes<'a> {
    isa: Isa,
    scheme: Scheme<'a>,
    order: Order,
    /// As words, which are looked up with one load and one store.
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

    /// The fields and widths for up to a chunk of numbers, if each is sure to have a short code.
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
                    // Its logarithm is the float's exponent.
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

/// Some zeros, a one, and the low bits of `suffix`: the field, if it is short, and its width.
#[inline(always)]
fn unary<const MSB: bool>(zeros: u32, suffix: u32, suffix_bits: u32) -> (u32, u32) {
    let one = 1u32.wrapping_shl(suffix_bits);
    let suffix = suffix & one.wrapping_sub(1);
    let field = if MSB { one | suffix } else { (suffix << 1 | 1).wrapping_shl(zeros) };
    (field, zeros.wrapping_add(suffix_bits).wrapping_add(1))
}

/// Tells whether every width is from 1 to 32.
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
