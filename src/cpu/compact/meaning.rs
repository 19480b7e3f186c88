//! Writing and reading the fields of a tile's header that say what its cells stand for.

use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::bits::source::Source;
use crate::layout::compact::Codec;
use crate::layout::compact::map::{Map, Tail};
use crate::layout::compact::tile::bit_length;

#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub map: Map,
    pub raw_bits: u32,
    /// The code of a cell of zero.
    pub origin: i64,
}

impl Meaning {
    pub(super) fn write(self, sink: &mut Sink<'_>, codec: Codec) {
        let element = codec.element();
        sink.put_one(self.map.number().into(), 2);
        sink.put_one(self.raw_bits.into(), if element.bits == 64 { 6 } else { 0 });
        if let Map::Keys { tail, .. } | Map::Exponents { tail, .. } = self.map {
            sink.put_one(tail.len.into(), 6);
            sink.put_one(tail.bits, tail.len);
        }
        match self.map {
            Map::Keys { floor, .. } => sink.put_one(floor.into(), codec.floor_bits()),
            Map::Product(factor) | Map::Quotient(factor) => {
                let (zeros, width) = codec.factor_field();
                sink.put_one(factor >> zeros, width);
            }
            Map::Exponents { is_signed, ceiling, table, .. } => {
                sink.put_one(is_signed.into(), 1);
                sink.put_one(ceiling.into(), element.exponent_bits());
                sink.put_one(table, 64);
            }
        }
        let spare = 64 - codec.code_bits();
        let origin = self.origin << spare >> spare;
        let folded = (origin << 1 ^ origin >> 63).cast_unsigned();
        sink.put_one(bit_length(folded).into(), 7);
        sink.put_one(folded, bit_length(folded));
    }

    /// Returns `None` if a field is out of range.
    pub(super) fn read(source: &mut Source<'_>, codec: Codec) -> Option<Self> {
        let (element, number) = (codec.element(), source.get_one(2));
        (number == 0 || (element.is_float() && (number == 1 || codec.is_lossless))).then_some(())?;
        let raw_bits = source.get_one(if element.bits == 64 { 6 } else { 0 }) as u32;
        let len = source.get_one(if matches!(number, 0 | 3) { 6 } else { 0 }) as u32;
        (len + raw_bits <= element.mantissa_bits).then_some(())?;
        let tail = Tail { len, bits: source.get_one(len) };
        let map = match number {
            0 => Map::Keys { tail, floor: source.get_one(codec.floor_bits()) as u32 },
            1 => Map::Product(read_factor(source, codec)?),
            2 => Map::Quotient(read_factor(source, codec)?),
            _ => Map::Exponents {
                tail,
                is_signed: source.get_one(1) == 1,
                ceiling: source.get_one(element.exponent_bits()) as u32,
                table: source.get_one(64),
            },
        };
        let origin_bits = source.get_one(7) as u32;
        let folded = (origin_bits <= codec.code_bits()).then(|| source.get_one(origin_bits))?;
        let origin = (folded >> 1 ^ (folded & 1).wrapping_neg()).cast_signed();
        Some(Self { map, raw_bits, origin })
    }
}

fn read_factor(source: &mut Source<'_>, codec: Codec) -> Option<u64> {
    let (zeros, width) = codec.factor_field();
    let factor = source.get_one(width) << zeros;
    let is_normal = match codec.values.code_bits() {
        64 => f64::from_bits(factor).is_normal(),
        _ => f32::from_bits(factor as u32).is_normal(),
    };
    is_normal.then_some(factor)
}
