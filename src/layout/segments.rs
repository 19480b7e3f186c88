//! Segments, which are stretches of items that are each padded to a boundary. Rows and packets are
//! typical.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::str::FromStr;

use super::bits::low_mask;
use crate::error::expect_len;
use crate::{Error, Result};

/// How the stream is padded after a segment. Boundaries are counted from stream bit 0.
///
/// As text it is the unit in bits, such as `8` or `256`, followed by `:ones` if it pads with ones.
///
/// ```
/// use warpbits::Padding;
///
/// assert_eq!("8:ones".parse::<Padding>()?, Padding::BYTE.with_ones());
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Padding {
    unit_bits: u32,
    ones: bool,
}

const UNITS: &str =
    "padding is to a power of two of bits, from 1 to 1048576, as in `8`, `256` or `8:ones`";

impl Padding {
    /// No padding. Segments then serve only to report their offsets.
    pub const NONE: Self = Self { unit_bits: 1, ones: false };
    /// Zeros up to the next multiple of 8 bits.
    pub const BYTE: Self = Self { unit_bits: 8, ones: false };
    /// Zeros up to the next multiple of 32 bits.
    pub const WORD: Self = Self { unit_bits: 32, ones: false };

    /// The widest unit, which is 128 KiB.
    pub const MAX_UNIT_BITS: u32 = 1 << 20;

    /// Zeros up to the next multiple of `unit_bits`, such as the stride of an image. It must be a
    /// power of two, up to [`MAX_UNIT_BITS`](Self::MAX_UNIT_BITS).
    pub fn to_multiple_of(unit_bits: u32) -> Result<Self> {
        if unit_bits.is_power_of_two() && unit_bits <= Self::MAX_UNIT_BITS {
            Ok(Self { unit_bits, ones: false })
        } else {
            Err(Error::invalid_layout(unit_bits, UNITS))
        }
    }

    /// Pads to the same boundary, but with ones.
    #[must_use]
    pub const fn with_ones(self) -> Self {
        Self { ones: true, ..self }
    }

    /// Every padded segment ends on a multiple of this many bits.
    pub const fn unit_bits(self) -> u32 {
        self.unit_bits
    }

    pub(crate) const fn ones(self) -> bool {
        self.ones
    }

    /// How many bits lie between `bit_offset` and the next boundary.
    pub(crate) fn bits_after(self, bit_offset: u64) -> u32 {
        (bit_offset as u32).wrapping_neg() % self.unit_bits
    }

    /// Calls `put(field, width)` for each part of the padding after `bit_offset`, and returns its
    /// length.
    pub(crate) fn put_after(self, bit_offset: u64, mut put: impl FnMut(u64, u32)) -> u32 {
        let bit_count = self.bits_after(bit_offset);
        for done in (0..bit_count).step_by(64) {
            let width = (bit_count - done).min(64);
            put(if self.ones { low_mask(width) } else { 0 }, width);
        }
        bit_count
    }

    /// Whether the unit is wider than a GPU's word, so that it needs kernels of its own.
    #[cfg(feature = "cuda")]
    pub(crate) const fn is_wide(self) -> bool {
        self.unit_bits > 32
    }
}

impl fmt::Display for Padding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.unit_bits, if self.ones { ":ones" } else { "" })
    }
}

impl FromStr for Padding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (unit, ones) = text.strip_suffix(":ones").map_or((text, false), |unit| (unit, true));
        let padding = unit.parse().ok().and_then(|unit_bits| Self::to_multiple_of(unit_bits).ok());
        Ok(Self { ones, ..padding.ok_or_else(|| Error::invalid_layout(text, UNITS))? })
    }
}

/// A division of the items into segments, each followed by its padding.
///
/// ```
/// use warpbits::{Layout, Padding, Segments};
///
/// let rows = Segments::ragged([2, 0, 1], Padding::BYTE)?;
/// let (stream, offsets) = warpbits::pack_segments(&[1u8, 2, 3], &Layout::unsigned(3)?, &rows)?;
/// assert_eq!(stream.as_bytes(), [0b010_001, 0b011]);
/// assert_eq!(offsets, [0, 8, 8, 16]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segments {
    pub(crate) bounds: Bounds,
    padding: Padding,
}

/// Where the segments end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Bounds {
    /// Every segment has this many items, except that the last may have fewer.
    Equal(NonZeroUsize),
    /// For each segment, the index just past its last item.
    Ends(Vec<usize>),
}

impl Segments {
    /// Segments of `len` items each; the last may be shorter. `len` must not be zero.
    pub fn equal(len: usize, padding: Padding) -> Result<Self> {
        let len = NonZeroUsize::new(len).ok_or_else(|| {
            Error::invalid_layout(len, "equal segments hold at least one item each")
        })?;
        Ok(Self { bounds: Bounds::Equal(len), padding })
    }

    /// Segments of the given lengths, which may be zero. They must add up to the item count.
    pub fn ragged(lens: impl IntoIterator<Item = usize>, padding: Padding) -> Result<Self> {
        let mut ends = Vec::new();
        let mut end = 0usize;
        for len in lens {
            end = end.checked_add(len).ok_or(Error::InvalidSegment { index: ends.len() as u64 })?;
            ends.push(end);
        }
        Ok(Self { bounds: Bounds::Ends(ends), padding })
    }

    /// The padding after each segment.
    pub fn padding(&self) -> Padding {
        self.padding
    }

    /// The number of segments that `item_count` items make. A write returns one more offset than
    /// this.
    pub fn count(&self, item_count: usize) -> usize {
        match &self.bounds {
            Bounds::Equal(len) => item_count.div_ceil(len.get()),
            Bounds::Ends(ends) => ends.len(),
        }
    }

    /// The most that padding can add to a stream of `item_count` items.
    pub fn max_padding_bits(&self, item_count: usize) -> u64 {
        (self.count(item_count) as u64).saturating_mul((self.padding.unit_bits - 1).into())
    }

    /// Fails unless the segments cover exactly `item_count` items.
    pub(crate) fn check(&self, item_count: usize) -> Result<()> {
        match &self.bounds {
            Bounds::Equal(_) => Ok(()),
            Bounds::Ends(ends) => {
                expect_len("items in the segments", item_count, ends.last().copied().unwrap_or(0))
            }
        }
    }

    /// The items of each segment, when there are `item_count` in all.
    pub fn ranges(&self, item_count: usize) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0usize;
        (0..self.count(item_count)).map(move |segment| {
            let end = match &self.bounds {
                Bounds::Equal(len) => start.saturating_add(len.get()).min(item_count),
                Bounds::Ends(ends) => ends[segment],
            };
            std::mem::replace(&mut start, end)..end
        })
    }
}
