//! The part of a tile's header that says what its codes stand for, and the arithmetic of each map.

use bitvec::prelude::*;
use half::{bf16, f16};

use super::{Bits, put, take};
use crate::ElementType;
use crate::layout::adaptive::float::{Float, with_float};
use crate::layout::adaptive::real::Real;
use crate::layout::bits::low_mask;
use crate::layout::compact::Codec;
use crate::layout::compact::lossless::multiplier;
use crate::layout::compact::map::{Map, RANKED_EXPONENTS, Tail};
use crate::layout::compact::tile::bit_length;

/// A field of raw bits.
#[derive(Clone, Copy)]
pub(super) struct Raw {
    pub bits: u64,
    pub width: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub codec: Codec,
    pub map: Map,
    pub raw_bits: u32,
}

impl Meaning {
    pub(super) fn write(self, bits: &mut Bits) {
        let (codec, element) = (self.codec, self.codec.element());
        put(bits, self.map.number().into(), 2);
        put(bits, self.raw_bits.into(), if element.bits == 64 { 6 } else { 0 });
        if let Map::Keys { tail, .. } | Map::Exponents { tail, .. } = self.map {
            put(bits, tail.len.into(), 6);
            put(bits, tail.bits, tail.len);
        }
        match self.map {
            Map::Keys { floor, .. } => put(bits, floor.into(), codec.floor_bits()),
            Map::Product(factor) | Map::Quotient(factor) => {
                let (zeros, width) = codec.factor_field();
                put(bits, factor >> zeros, width);
            }
            Map::Exponents { is_signed, ceiling, table, .. } => {
                bits.push(is_signed);
                put(bits, ceiling.into(), element.exponent_bits());
                put(bits, table, 64);
            }
        }
    }

    /// Returns `None` if a field is out of range.
    pub(super) fn read(codec: Codec, bits: &mut &BitSlice<u8, Lsb0>) -> Option<Self> {
        let element = codec.element();
        let last_map = if !element.is_float() {
            0
        } else if codec.is_lossless {
            3
        } else {
            1
        };
        let number = take(bits, 2).filter(|&number| number <= last_map)?;
        let raw_bits = take(bits, if element.bits == 64 { 6 } else { 0 })? as u32;
        let len = take(bits, if matches!(number, 0 | 3) { 6 } else { 0 })? as u32;
        (len + raw_bits <= element.mantissa_bits).then_some(())?;
        let tail = Tail { len, bits: take(bits, len)? };
        let map = match number {
            0 => Map::Keys { tail, floor: take(bits, codec.floor_bits())? as u32 },
            3 => Map::Exponents {
                tail,
                is_signed: take(bits, 1)? == 1,
                ceiling: take(bits, element.exponent_bits())? as u32,
                table: take(bits, 64)?,
            },
            _ => {
                let (zeros, width) = codec.factor_field();
                let factor = take(bits, width)? << zeros;
                let is_normal = match element.bits {
                    64 => f64::from_bits(factor).is_normal(),
                    _ => f32::from_bits(factor as u32).is_normal(),
                };
                is_normal.then_some(if number == 1 {
                    Map::Product(factor)
                } else {
                    Map::Quotient(factor)
                })?
            }
        };
        Some(Self { codec, map, raw_bits })
    }

    /// The bits of a float's mantissa that are in its code.
    fn kept_bits(self, tail: Tail) -> u32 {
        self.codec.element().mantissa_bits - tail.len - self.raw_bits
    }

    /// Returns the code of a value, and its raw bits.
    pub(super) fn split(self, pattern: u64) -> (i64, Raw) {
        let element = self.codec.element();
        let raw = |number: u64, extra: u32| {
            let width = self.raw_bits + extra;
            Raw { bits: number & low_mask(width), width }
        };
        let (Map::Keys { tail, .. } | Map::Exponents { tail, .. }) = self.map else {
            let whole = with_float!(element.kind, F => (F::number(pattern) * multiplier::<<F as Float>::Real>(self.map)).to_code());
            return (whole >> self.raw_bits, raw(whole.cast_unsigned(), 0));
        };
        let (dropped, kept) = (tail.len + self.raw_bits, self.kept_bits(tail));
        let (is_negative, exponent) =
            (pattern & element.sign_bit() != 0, element.exponent(pattern));
        let head = (pattern & !element.sign_bit()) >> dropped;
        match self.map {
            Map::Keys { floor, .. } if floor > 0 => {
                let mut extra = (floor + 1).saturating_sub(exponent);
                let size = match extra {
                    0 => head - (u64::from(floor) << kept),
                    _ if exponent == 0 || extra > kept => {
                        extra = element.exponent_bits() + kept;
                        0
                    }
                    _ => (head & low_mask(kept) | 1 << kept) >> extra,
                };
                (
                    if is_negative { !size } else { size }.cast_signed(),
                    raw(pattern >> tail.len, extra),
                )
            }
            Map::Exponents { is_signed, ceiling, table, .. } => {
                let distance = if exponent == 0 { 0 } else { u64::from(ceiling - exponent) };
                let rank =
                    (0..RANKED_EXPONENTS as u64).find(|rank| table >> (4 * rank) & 15 == distance);
                let top = rank.unwrap_or(distance) << u32::from(is_signed) | u64::from(is_negative);
                ((top << kept | head & low_mask(kept)).cast_signed(), raw(pattern >> tail.len, 0))
            }
            _ => (element.key(pattern) >> dropped, raw(pattern >> tail.len, 0)),
        }
    }

    /// What to add to the codes that [`split`](Self::split) gives, to get those of the stream. The keys of
    /// unsigned integers are not the integers themselves.
    pub(super) fn bias(self) -> i64 {
        let Map::Keys { tail, .. } = self.map else { return 0 };
        (self.codec.element().pattern(0) >> (tail.len + self.raw_bits)).cast_signed()
    }

    /// The pattern of the element that `code` stands for. `take_raw(width)` gives its raw bits.
    pub(super) fn join(self, code: i64, take_raw: impl FnOnce(u32) -> Option<u64>) -> Option<u64> {
        let (element, spare) = (self.codec.element(), 64 - self.codec.code_bits());
        let code = code << spare >> spare;
        let (tail, is_negative, head, extra) = match self.map {
            Map::Product(_) | Map::Quotient(_) => {
                return Some(self.multiple(
                    (code << self.raw_bits).wrapping_add_unsigned(take_raw(self.raw_bits)?),
                ));
            }
            Map::Keys { tail, .. } if !element.is_float() => {
                let whole = code.cast_unsigned() << self.raw_bits | take_raw(self.raw_bits)?;
                return Some((whole << tail.len | tail.bits) & low_mask(element.bits));
            }
            Map::Keys { tail, floor } => {
                let (size, kept) =
                    (if code < 0 { !code } else { code }.cast_unsigned(), self.kept_bits(tail));
                let (head, extra) = match (kept + 1).saturating_sub(bit_length(size)) {
                    _ if floor == 0 => (size, 0),
                    _ if size == 0 => (0, element.exponent_bits() + kept),
                    extra => (
                        (size << extra)
                            .wrapping_add(u64::from(floor).wrapping_sub(extra.into()) << kept),
                        extra,
                    ),
                };
                (tail, code < 0, head, extra)
            }
            Map::Exponents { tail, is_signed, ceiling, table } => {
                let (code, kept) = (code.cast_unsigned(), self.kept_bits(tail));
                let rank =
                    code >> (kept + u32::from(is_signed)) & low_mask(element.exponent_bits());
                let distance =
                    if rank < RANKED_EXPONENTS as u64 { table >> (4 * rank) & 15 } else { rank };
                let exponent =
                    if distance == 0 { 0 } else { u64::from(ceiling).wrapping_sub(distance) };
                (
                    tail,
                    is_signed && code >> kept & 1 == 1,
                    exponent << kept | code & low_mask(kept),
                    0,
                )
            }
        };
        let size =
            (head << self.raw_bits | take_raw(self.raw_bits + extra)?) << tail.len | tail.bits;
        Some(size % element.sign_bit() + if is_negative { element.sign_bit() } else { 0 })
    }

    /// The pattern that a product or a quotient gives the whole number `whole`.
    pub(super) fn multiple(self, whole: i64) -> u64 {
        fn scaled<R: Real>(whole: i64, map: Map) -> R {
            match map {
                Map::Product(factor) => R::from_code(whole) * R::from_pattern(factor),
                _ => R::from_code(whole) / multiplier(map),
            }
        }
        match self.codec.values.element {
            ElementType::F16 => f16::from_f32(scaled(whole, self.map)).to_bits().into(),
            ElementType::Bf16 => bf16::from_f32(scaled(whole, self.map)).to_bits().into(),
            ElementType::F32 => scaled::<f32>(whole, self.map).pattern(),
            _ => scaled::<f64>(whole, self.map).pattern(),
        }
    }
}
