//! The compact layouts `abs:E/compact`, `rel:E/compact` and `lossless/compact`. `docs/compact-format.md` defines
//! their stream.

pub(crate) mod choice;
pub(crate) mod element;
pub(crate) mod grid;
pub(crate) mod lossless;
pub(crate) mod map;
pub(crate) mod passes;
pub(crate) mod sampler;
pub(crate) mod specials;
pub(crate) mod tile;
pub(crate) mod tiling;

use super::Encoding;
use super::adaptive::{self, Adaptive, Bound, refuse_segments};
use super::groups::grouping::START_INSIDE_WORD;
use crate::{ElementType, Error, Input, Layout, Result};
use element::Element;
use tile::{LEAD_LENGTH, TILE_VALUES};
use tiling::{Tile, Tiling};

/// The parameters of a compact layout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Compact {
    /// The bound and the fill, which mean what they do without `/compact`.
    pub adaptive: Adaptive,
    /// The tilings for a bound and for none, since fitting `rel:E` to constant data makes it lossless. They
    /// are `None` until the layout is given a shape.
    tilings: Option<[Tiling; 2]>,
}

impl Compact {
    /// Checks that the layout is complete and suits `element`.
    pub(crate) fn for_element(self, element: ElementType) -> Result<Codec> {
        let field = || format!("{}/compact", self.adaptive.bound);
        let values = self.adaptive.for_element(element)?;
        let lacks_shape = || {
            Error::invalid_layout(field(), "it needs the array's shape: call `Layout::with_shape`")
        };
        let tiling = self.tiling().ok_or_else(lacks_shape)?;
        Ok(Codec { values, tiling, is_lossless: self.is_lossless() })
    }

    pub(crate) fn tiling(self) -> Option<Tiling> {
        self.tilings.map(|tilings| tilings[usize::from(self.is_lossless())])
    }

    fn is_lossless(self) -> bool {
        self.adaptive.bound == Bound::Lossless
    }
}

/// A compact layout that has been checked against one element type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Codec {
    pub values: adaptive::Codec,
    pub tiling: Tiling,
    /// Whether the layout is `lossless/compact`, whose tiles have other shapes and more maps. A bounded
    /// layout is never lossless in this sense, even if its bound is too small to use.
    pub is_lossless: bool,
}

impl Codec {
    pub(crate) fn element(self) -> Element {
        Element::new(self.values.element)
    }

    /// The size at which cells wrap.
    pub(crate) fn cell_bits(self) -> u32 {
        if self.is_lossless && self.values.element.bits() <= 16 { 16 } else { 32 }
    }

    /// The size at which codes wrap.
    pub(crate) fn code_bits(self) -> u32 {
        self.values.element.bits().max(self.cell_bits())
    }

    /// The size of the numbers of an interpolated tile. Those of any other have a cell's size.
    pub(crate) fn interpolated_bits(self) -> u32 {
        let bits = self.values.element.bits();
        if bits == 64 || (bits == 32 && self.is_lossless) { 32 } else { 16 }
    }

    /// Says how a tile's header stores the factor of a product or a quotient. Returns how many low bits of its
    /// pattern are zeros and are left out, and then how many are stored.
    pub(crate) fn factor_field(self) -> (u32, u32) {
        let bits = self.values.code_bits();
        if self.is_lossless { (0, bits - 1) } else { (bits - 17, 16) }
    }

    /// The size of the floor of keys in a tile's header. It is zero if keys cannot have one.
    pub(crate) fn floor_bits(self) -> u32 {
        let element = self.element();
        if self.is_lossless && element.bits >= 32 { element.exponent_bits() } else { 0 }
    }

    /// The top half of the lead of a tile with `depth` planes. It lets a decoder tell that it was given
    /// another shape or count than the encoder was.
    pub(crate) fn check(self, depth: usize) -> u16 {
        let Tiling { rows, columns, components, tile } = self.tiling;
        let sizes =
            [self.values.element.bits() + u32::from(self.is_lossless), rows, columns, components];
        let mix = |hash: u32, size: u32| (hash ^ size).wrapping_mul(0x9e37_79b1).rotate_left(16);
        (sizes.into_iter().chain([tile[1], tile[2]]).fold(0, mix) as u16).wrapping_add(depth as u16)
    }

    /// The words that hold `count` elements.
    pub(crate) fn element_words(self, count: usize) -> usize {
        (count * self.values.element_bytes()).div_ceil(4)
    }

    /// Checks what a call gives besides its values, and returns its tiles.
    pub(crate) fn tiles(
        self,
        count: usize,
        start_bit: u64,
        has_segments: bool,
    ) -> Result<tiling::Tiles> {
        refuse_segments(has_segments)?;
        let tiles = self.tiling.tiles(count)?;
        if !start_bit.is_multiple_of(32) {
            return Err(Error::misuse(START_INSIDE_WORD));
        }
        Ok(tiles)
    }

    /// Whether a tile's bytes have the check that its shape should.
    pub(crate) fn has_check(self, bytes: &[u8], tile: &Tile) -> bool {
        bytes.get(2..4) == Some(&self.check(tile.depth).to_le_bytes())
    }

    /// Returns the bit at which `tile` ends, if it starts at `start_bit`.
    pub(crate) fn tile_end(self, input: Input<'_>, start_bit: u64, tile: &Tile) -> Result<u64> {
        let body = start_bit.saturating_add(32);
        input.check_end(body)?;
        let lead = &input.bytes[(start_bit / 8) as usize..];
        let words = u32::from(u16::from_le_bytes([lead[0], lead[1]])) & LEAD_LENGTH;
        if words as usize > self.element_words(TILE_VALUES) {
            return Err(tile.damaged());
        }
        let end = body + 32 * u64::from(words);
        input.check_end(end).map(|()| end)
    }
}

impl Layout {
    /// `/compact`: the same promises as this adaptive layout, in fewer bytes. It predicts along up to
    /// three of the array's axes, so it must be given [the shape](Self::with_shape).
    ///
    /// ```
    /// use warpbits::Layout;
    ///
    /// let hills = Vec::from_iter((0..40_000).map(|i| ((i / 200) as f32 / 30.0).sin() * (i % 200) as f32));
    /// let plain = Layout::absolute_error(0.1)?;
    /// let compact = plain.clone().compact()?.with_shape(&[200, 200])?;
    /// let stream = warpbits::pack(&hills, &compact)?;
    /// assert!(stream.bit_len() < warpbits::pack(&hills, &plain)?.bit_len() / 4);
    /// let back: Vec<f32> = warpbits::unpack(&stream, &compact, hills.len())?;
    /// assert!(hills.iter().zip(back).all(|(x, y)| (x - y).abs() <= 0.1));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn compact(self) -> Result<Self> {
        let Encoding::Adaptive(adaptive) = self.encoding else {
            let reason =
                "`/compact` follows `abs:E`, `rel:E` or `lossless`, as in `abs:0.01/compact`";
            return Err(Error::invalid_layout(format!("{self}/compact"), reason));
        };
        Ok(Self { encoding: Encoding::Compact(Compact { adaptive, tilings: None }), ..self })
    }

    /// Whether it is a compact layout that must be given [a shape](Self::with_shape) before use.
    pub fn needs_shape(&self) -> bool {
        matches!(self.encoding, Encoding::Compact(Compact { tilings: None, .. }))
    }

    /// Gives a compact layout the shape of its array, in C order, and leaves any other layout alone.
    /// The shape is not part of the text, and a stream must be unpacked with the shape that packed it.
    ///
    /// A call may then take a longer or a shorter array, if only its first axis differs. It fails for
    /// a shape of over 2^50 items.
    pub fn with_shape(mut self, shape: &[u64]) -> Result<Self> {
        if let Encoding::Compact(compact) = &mut self.encoding {
            compact.tilings = Some([Tiling::of(shape, false)?, Tiling::of(shape, true)?]);
        }
        Ok(self)
    }

    /// For a compact layout with a shape, the items in each *band*: the fewest consecutive items that
    /// fill whole tiles. The streams of consecutive bands can be joined, and a read can start at any.
    pub fn band_len(&self) -> Option<usize> {
        self.tiling().map(Tiling::band_len)
    }

    pub(crate) fn tiling(&self) -> Option<Tiling> {
        let Encoding::Compact(compact) = self.encoding else { return None };
        compact.tiling()
    }
}
