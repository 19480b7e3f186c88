//! Holding a tile's values as `i32` or `i64`, whatever their type. A narrower element is sign-extended.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::lines::{Part, gather};
use crate::cpu::shared::simd::code::{Code, swap_if_big_endian};
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::bits::low_mask;
use crate::layout::compact::element::Element;
use crate::layout::compact::tile::TILE_VALUES;
use crate::layout::compact::tiling::Tile;

/// The arithmetic of [`Element`] on widened values, in a form that vectorises.
#[derive(Clone, Copy)]
pub(super) struct Widened<C> {
    pub element: Element,
    /// All the bits under the top one.
    pub magnitude: C,
    /// The bits in which a key differs from its value, if that is negative and in any case.
    flipped_if_negative: C,
    flipped: C,
}

impl<C: Code> Widened<C> {
    pub(super) fn new(element: Element) -> Self {
        let magnitude = C::of(low_mask(element.bits - 1));
        Self {
            element,
            magnitude,
            flipped_if_negative: if element.is_float() { magnitude } else { C::default() },
            flipped: C::of(element.key(0).cast_unsigned()),
        }
    }

    #[inline(always)]
    pub(super) fn value(self, pattern: u64) -> C {
        let spare = C::BITS - self.element.bits;
        C::of(pattern) << spare >> spare
    }

    #[inline(always)]
    pub(super) fn pattern(self, value: C) -> u64 {
        value.pattern() & low_mask(self.element.bits)
    }

    #[inline(always)]
    pub(super) fn key(self, value: C) -> C {
        value ^ (signs(value) & self.flipped_if_negative) ^ self.flipped
    }

    /// The biased exponent of a float.
    #[inline(always)]
    pub(super) fn exponent(self, value: C) -> C {
        (value & self.magnitude) >> self.element.mantissa_bits
    }
}

/// All ones if `code` is negative, and otherwise zero.
#[inline(always)]
pub(super) fn signs<C: Code>(code: C) -> C {
    code >> (C::BITS - 1)
}

/// A tile's values, both as elements and widened. Elements of 32 or 64 bits have only the one copy.
pub(super) struct Values<C> {
    isa: Isa,
    element_bytes: usize,
    pub wide: Vec<C>,
    narrow: Vec<i16>,
}

impl<C: Code> Values<C> {
    pub(super) fn new(isa: Isa, element_bytes: usize) -> Self {
        let narrow = vec![0; if element_bytes < 4 { TILE_VALUES } else { 0 }];
        Self { isa, element_bytes, wide: vec![C::default(); TILE_VALUES], narrow }
    }

    /// The bytes of the first `count` elements.
    fn elements(&mut self, count: usize) -> &mut [u8] {
        let bytes: &mut [u8] = match self.element_bytes {
            1 | 2 => cast_slice_mut(&mut self.narrow),
            _ => cast_slice_mut(&mut self.wide),
        };
        &mut bytes[..count * self.element_bytes]
    }

    /// Copies a tile out of `array`, and widens it.
    pub(super) fn gather(&mut self, tile: &Tile, array: &[u8]) {
        match self.element_bytes {
            1 => self.gather_narrow::<i8>(tile, array),
            2 => self.gather_narrow::<i16>(tile, array),
            _ => gather(tile, cast_slice(array), &mut self.wide[..tile.len()]),
        }
    }

    fn gather_narrow<T: Pod + Into<i32>>(&mut self, tile: &Tile, array: &[u8]) {
        let narrow: &mut [T] = &mut cast_slice_mut(&mut self.narrow)[..tile.len()];
        gather(tile, cast_slice(array), narrow);
        let pairs = cast_slice_mut::<C, i32>(&mut self.wide).iter_mut().zip(&*narrow);
        self.isa.run(
            #[inline(always)]
            || pairs.for_each(|(wide, &narrow)| *wide = narrow.into()),
        );
    }

    /// Writes the first elements that were gathered into all of `bytes`, as a stream has them.
    pub(super) fn store(&mut self, bytes: &mut [u8]) {
        bytes.copy_from_slice(self.elements(bytes.len() / self.element_bytes));
        swap_if_big_endian(bytes, self.element_bytes);
    }

    /// Takes the first `count` elements from a stream's bytes.
    pub(super) fn load(&mut self, bytes: &[u8], count: usize) {
        let element_bytes = self.element_bytes;
        let elements = self.elements(count);
        elements.copy_from_slice(&bytes[..elements.len()]);
        swap_if_big_endian(elements, element_bytes);
    }

    /// Turns the first `count` widened values into elements.
    pub(super) fn narrow(&mut self, count: usize) {
        let (wide, narrow) = (&cast_slice::<C, i32>(&self.wide)[..count], &mut self.narrow[..]);
        self.isa.run(
            #[inline(always)]
            || match self.element_bytes {
                1 => cast_slice_mut(narrow).iter_mut().zip(wide).for_each(|(to, &from)| {
                    *to = from as i8;
                }),
                2 => narrow.iter_mut().zip(wide).for_each(|(to, &from)| *to = from as i16),
                _ => {}
            },
        );
    }

    /// Copies the elements into the array.
    pub(super) fn scatter(&self, tile: &Tile, part: &mut Part<'_>) {
        match self.element_bytes {
            1 => part.scatter::<i8>(tile, &cast_slice(&self.narrow)[..tile.len()]),
            2 => part.scatter(tile, &self.narrow[..tile.len()]),
            _ => part.scatter(tile, &self.wide[..tile.len()]),
        }
    }
}
