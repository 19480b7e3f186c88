//! Decoding one compact tile.

use bitvec::prelude::*;

use super::predict::{add_differences, interpolate, unfold};
use super::{sequence, take};
use crate::ElementType;
use crate::layout::compact::Codec;
use crate::layout::compact::tile::{
    CODED, CONSTANT, Interpolation, KIND_ORDER, MAX_RAW_BITS, Map, PLAIN, SIGNED_ORDER,
};
use crate::layout::compact::tiling::Tile;
use crate::reference::floats::{is_step, multiple_of_step};

/// What a tile's codes stand for.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub element: ElementType,
    pub map: Map,
    pub scale: u16,
}

impl Meaning {
    fn is_valid(self) -> bool {
        match self.map {
            Map::Steps => is_step(self.element, self.scale),
            Map::Keys => u32::from(self.scale) < self.element.bits(),
        }
    }

    /// The bit pattern of the element that `code` stands for.
    pub(super) fn pattern(self, code: i64) -> u64 {
        let code = if self.element.bits() == 64 { code } else { (code as i32).into() };
        let sign = 1 << (self.element.bits() - 1);
        match self.map {
            Map::Steps => multiple_of_step(self.element, code.into(), self.scale),
            Map::Keys if code < 0 => (!code << self.scale).cast_unsigned() % sign + sign,
            Map::Keys => (code << self.scale).cast_unsigned() % sign,
        }
    }
}

/// Returns the patterns of a tile's values, or `None` if it is damaged. `bits` is all of the tile.
pub(super) fn tile(codec: Codec, tile: &Tile, mut bits: &BitSlice<u8, Lsb0>) -> Option<Vec<u64>> {
    let (bits, element_bits) = (&mut bits, codec.values.element.bits());
    let (_, kind, detail) = (take(bits, 14)?, take(bits, 2)? as u32, take(bits, 16)?);
    let patterns = match kind {
        CODED => coded(codec, tile, detail as u16, bits)?,
        _ if detail != tile.depth as u64 => return None,
        PLAIN => (0..tile.len()).map(|_| take(bits, element_bits)).collect::<Option<_>>()?,
        CONSTANT if bits.is_empty() => vec![0; tile.len()],
        CONSTANT => vec![take(bits, element_bits)?; tile.len()],
        _ => return None,
    };
    (bits.len() < 32).then_some(patterns)
}

fn take_flags(bits: &mut &BitSlice<u8, Lsb0>) -> Option<[bool; 3]> {
    Some([take(bits, 1)? == 1, take(bits, 1)? == 1, take(bits, 1)? == 1])
}

fn skip_padding(bits: &mut &BitSlice<u8, Lsb0>) {
    *bits = &bits[bits.len() % 32..];
}

fn coded(
    codec: Codec,
    tile: &Tile,
    scale: u16,
    bits: &mut &BitSlice<u8, Lsb0>,
) -> Option<Vec<u64>> {
    let (element, len) = (codec.values.element, tile.len());
    let depth = if take(bits, 1)? == 1 { Some(take(bits, 13)? as usize) } else { None };
    let meaning =
        Meaning { element, map: if take(bits, 1)? == 1 { Map::Keys } else { Map::Steps }, scale };
    let origin_bits = take(bits, 7).filter(|&width| width <= codec.values.code_bits().into())?;
    let folded = take(bits, origin_bits as u32)?;
    let origin = if folded % 2 == 1 { !(folded / 2) } else { folded / 2 }.cast_signed();
    let raw_bits = take(bits, if element.bits() == 64 { 6 } else { 0 })? as u32;
    if depth != tile.is_short.then_some(tile.depth)
        || !meaning.is_valid()
        || raw_bits > MAX_RAW_BITS
    {
        return None;
    }
    let cells = take_cells(tile, bits)?;

    let (kind_bits, mut kinds, mut fills) = (take(bits, 2)?, vec![0; len], Vec::new());
    if kind_bits > 0 {
        let axes = take_flags(bits)?;
        for _ in 0..take(bits, 3)? {
            fills.push(take(bits, element.bits())?);
        }
        kinds = sequence::read(bits, len, KIND_ORDER)?.into_iter().map(u32::cast_signed).collect();
        add_differences(&mut kinds[..len], tile.extents, axes);
    }

    skip_padding(bits);
    let code = |cell: i32| {
        Some(
            origin
                .wrapping_add(i64::from(cell) << raw_bits)
                .wrapping_add_unsigned(take(bits, raw_bits)?),
        )
    };
    let codes = cells.into_iter().map(code).collect::<Option<Vec<i64>>>()?;
    skip_padding(bits);
    let pattern = |(code, kind): (i64, i32)| match kind.rem_euclid(1 << kind_bits) as usize {
        0 => Some(meaning.pattern(code)),
        kind => fills.get(kind - 1).copied().or_else(|| take(bits, element.bits())),
    };
    codes.into_iter().zip(kinds).map(pattern).collect()
}

/// Reads the predictor and the residuals, and returns the cells.
fn take_cells(tile: &Tile, bits: &mut &BitSlice<u8, Lsb0>) -> Option<Vec<i32>> {
    let (is_interpolated, axes) = (take(bits, 1)? == 1, take_flags(bits)?);
    if !is_interpolated {
        let numbers = sequence::read(bits, tile.len(), SIGNED_ORDER)?;
        let mut cells = Vec::from_iter(numbers.into_iter().take(tile.len()).map(unfold));
        add_differences(&mut cells, tile.extents, axes);
        return Some(cells);
    }
    let is_tapered = take(bits, 1)? == 1;
    let roughness = [take(bits, 4)?, take(bits, 4)?, take(bits, 4)?].map(|number| number as u32);
    let numbers = sequence::read(bits, tile.len(), SIGNED_ORDER)?;
    let mut residuals = numbers.iter().map(|number| unfold(number % (1 << 16)));
    let how = Interpolation { is_cubic: axes, roughness, is_tapered };
    let cells = interpolate(tile.extents, how, |_, _, _| residuals.next().unwrap_or(0));
    numbers.iter().all(|&number| number < 1 << 16).then_some(cells)
}
