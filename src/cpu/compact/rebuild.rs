//! Turning a tile's cells and raw bits back into values. Bits above an element's size are left unspecified.

use super::mask::Mask;
use super::meaning::Meaning;
use super::multiples::with_float_of;
use super::quantize::Nibbles;
use super::values::{Widened, signs};
use super::{cut, raw};
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::code::Code;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::adaptive::float::Float;
use crate::layout::adaptive::real::Real;
use crate::layout::bits::low_mask;
use crate::layout::compact::Codec;
use crate::layout::compact::map::{Map, Tail};
use crate::layout::compact::tile::bit_length;

/// A tile's cells, and what they stand for.
pub(super) struct Cells<'a> {
    pub isa: Isa,
    pub codec: Codec,
    pub meaning: Meaning,
    pub cells: &'a mut [i32],
    /// The places that have cells. Any other gets an unspecified value.
    pub coded: &'a Mask,
}

impl Cells<'_> {
    /// Fills `values`, with the raw bits from `source`.
    #[inline(always)]
    pub(super) fn rebuild<C: Code>(mut self, source: &mut Source<'_>, values: &mut [C]) {
        let (element, raw_bits) = (self.codec.element(), self.meaning.raw_bits);
        let tail = match self.meaning.map {
            Map::Product(_) | Map::Quotient(_) => {
                return with_float_of!(element.kind, C, F, D => {
                    self.multiples::<F, D>(source, bytemuck::cast_slice_mut(values));
                });
            }
            Map::Keys { tail, floor: floor @ 1.. } => {
                return self.keys_with_floor(source, values, tail, floor);
            }
            Map::Keys { tail, .. } => {
                self.keys(values, tail);
                tail
            }
            Map::Exponents { tail, is_signed, ceiling, table } => {
                self.exponents(values, tail, is_signed, ceiling, Nibbles::new(table));
                tail
            }
        };
        if C::BITS == 64 && raw_bits > 0 {
            self.add_raw_bits(source, values, tail.len);
        }
    }

    /// ORs `raw_bits` bits into each coded value, at bit `shift`. The cells are overwritten.
    #[inline(always)]
    fn add_raw_bits<C: Code>(&mut self, source: &mut Source<'_>, values: &mut [C], shift: u32) {
        self.cells.fill(self.meaning.raw_bits.cast_signed());
        raw::get(self.isa, source, (self.cells, shift), self.coded, values);
    }

    /// Sets each value to `value(code, cell)`, which may overwrite the cell.
    #[inline(always)]
    fn convert<C: Code>(&mut self, values: &mut [C], value: impl Fn(C, &mut i32) -> C) {
        let (origin, bits) = (self.meaning.origin, self.codec.cell_bits());
        for (to, cell) in values.iter_mut().zip(&mut *self.cells) {
            let code = match C::BITS {
                64 => origin.wrapping_add((*cell).into()),
                _ => cut(cell.wrapping_add(origin as i32), bits).into(),
            };
            *to = value(C::of(code.cast_unsigned()), cell);
        }
    }

    /// Returns the bits of a float's mantissa that are in its code, and a function that makes the float
    /// from its head and its [`signs`], with zeros for its raw bits.
    #[inline(always)]
    fn float_parts<C: Code>(&self, tail: Tail) -> (u32, impl Fn(C, C) -> C + use<C>) {
        let (widened, dropped) =
            (Widened::<C>::new(self.codec.element()), tail.len + self.meaning.raw_bits);
        let (magnitude, tail) = (widened.magnitude, C::of(tail.bits));
        (
            widened.element.mantissa_bits - dropped,
            #[inline(always)]
            move |head: C, signs: C| head << dropped & magnitude | signs & !magnitude | tail,
        )
    }

    #[inline(always)]
    fn keys<C: Code>(&mut self, values: &mut [C], tail: Tail) {
        if self.codec.element().is_float() {
            let (_, float) = self.float_parts(tail);
            self.convert(
                values,
                #[inline(always)]
                |code, _| float(code ^ signs(code), signs(code)),
            );
        } else {
            let dropped = tail.len + self.meaning.raw_bits;
            self.convert(
                values,
                #[inline(always)]
                |code, _| code << dropped | C::of(tail.bits),
            );
        }
    }

    #[inline(always)]
    fn keys_with_floor<C: Code>(
        &mut self,
        source: &mut Source<'_>,
        values: &mut [C],
        tail: Tail,
        floor: u32,
    ) {
        let ((kept, float), raw_bits) = (self.float_parts(tail), self.meaning.raw_bits);
        let most_extra = self.codec.element().exponent_bits() + kept;
        self.convert(
            values,
            #[inline(always)]
            |code, width| {
                let size = code ^ signs(code);
                let extra = kept + 1 - small_bit_length(size.min(C::of(1 << kept)));
                let head =
                    (size << extra).plus(C::of(floor.into()).minus(C::of(extra.into())) << kept);
                let is_zero = size == C::default();
                *width = (raw_bits + if is_zero { most_extra } else { extra }).cast_signed();
                float(if is_zero { size } else { head }, signs(code))
            },
        );
        raw::get(self.isa, source, (self.cells, tail.len), self.coded, values);
    }

    #[inline(always)]
    fn exponents<C: Code>(
        &mut self,
        values: &mut [C],
        tail: Tail,
        is_signed: bool,
        ceiling: u32,
        distances: Nibbles,
    ) {
        let (kept, float) = self.float_parts(tail);
        let ranks = low_mask(self.codec.element().exponent_bits()) as u32;
        let (mantissa, sign) = (C::of(low_mask(kept)), C::of(is_signed.into()));
        self.convert(
            values,
            #[inline(always)]
            |code, _| {
                let rank = (code >> (kept + u32::from(is_signed))).pattern() as u32 & ranks;
                let distance = distances.get(rank);
                let exponent = if distance == 0 { 0 } else { ceiling.wrapping_sub(distance) };
                float(
                    C::of(exponent.into()) << kept | code & mantissa,
                    C::default().minus(code >> kept & sign),
                )
            },
        );
    }

    #[inline(always)]
    fn multiples<F: Float<Real = C::Real>, C: Code>(
        &mut self,
        source: &mut Source<'_>,
        values: &mut [C],
    ) {
        let Meaning { map, raw_bits, .. } = self.meaning;
        let (Map::Product(factor) | Map::Quotient(factor)) = map else { return };
        let (factor, divides) = (C::Real::from_pattern(factor), matches!(map, Map::Quotient(_)));
        let product = |whole: C| C::of(F::nearest(C::Real::from_code(whole.into()) * factor));
        let quotient = |whole: C| C::of(F::nearest(C::Real::from_code(whole.into()) / factor));
        if C::BITS == 64 && raw_bits > 0 {
            self.convert(values, |code, _| code << raw_bits);
            self.add_raw_bits(source, values, 0);
            for value in &mut values[..self.cells.len()] {
                *value = if divides { quotient(*value) } else { product(*value) };
            }
        } else if divides {
            self.convert(
                values,
                #[inline(always)]
                |code, _| quotient(code),
            );
        } else {
            self.convert(
                values,
                #[inline(always)]
                |code, _| product(code),
            );
        }
    }
}

/// The bit length of a number that a float of its size holds exactly. Vector units can convert 32-bit
/// integers to floats, but few can count leading zeros.
#[inline(always)]
fn small_bit_length<C: Code>(number: C) -> u32 {
    match C::BITS {
        64 => bit_length(number.pattern()),
        _ => ((number.pattern() as i32 as f32).to_bits() >> 23).saturating_sub(126),
    }
}
