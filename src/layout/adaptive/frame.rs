//! The sizes, flags and enumerations of an adaptive frame. `docs/adaptive.md` defines them, and
//! `kernels/library/adaptive/frame.cuh` mirrors them.

/// The values in a block. They share one width, so their fields fill whole bytes.
pub(crate) const BLOCK_VALUES: usize = 8;
/// The values in a group. A group has one word of a mask, and one GPU thread handles it.
pub(crate) const GROUP_VALUES: usize = 32;
pub(crate) const GROUP_BLOCKS: usize = GROUP_VALUES / BLOCK_VALUES;
pub(crate) const GROUPS: usize = 32;
pub(crate) const FRAME_VALUES: usize = GROUPS * GROUP_VALUES;

/// The size of a frame's *lead*, its first field, which holds the body's length and two flags.
pub(crate) const LEAD_BYTES: usize = 2;
pub(crate) const LEAD_LENGTH: u16 = 0x3fff;
pub(crate) const LEAD_SHORT: u16 = 1 << 14;
pub(crate) const LEAD_CODED: u16 = 1 << 15;
/// The size of the value count that starts the body of a *short* frame, which is one with fewer
/// than [`FRAME_VALUES`] values.
pub(crate) const COUNT_BYTES: usize = 2;

/// The most fills that a frame has. A fill is one element, and a mask of the values that equal it.
pub(crate) const MAX_FILLS: usize = 8;
/// How often a value that is kept exactly must occur before the encoder makes it an extra fill.
pub(crate) const MIN_FILL_REPEATS: usize = 8;

/// How a code becomes an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Map {
    /// The code is the bit pattern, without some low zero bits.
    Pattern = 0,
    /// Like `Pattern`, but with the sign moved to the lowest bit.
    SignLow = 1,
    /// The element is the code multiplied by the frame's step.
    Steps = 2,
}

impl Map {
    pub(crate) const ALL: [Self; 3] = [Self::Pattern, Self::SignLow, Self::Steps];
}

/// How each code is predicted. A frame stores the *residual*, which is the code minus its
/// prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Predictor {
    /// The prediction is the frame's seed.
    Constant = 0,
    /// The prediction is the previous code.
    Delta = 1,
    /// The prediction extends the line through the previous two codes.
    SecondDelta = 2,
}

impl Predictor {
    pub(crate) const ALL: [Self; 3] = [Self::Constant, Self::Delta, Self::SecondDelta];
    /// The order of preference, for when several predictors cost the same.
    pub(crate) const PREFERRED: [Self; 3] = [Self::Delta, Self::Constant, Self::SecondDelta];
    /// The encoder estimates each predictor's cost from this block of each group.
    pub(crate) const SAMPLED_BLOCK: usize = 1;
}

/// The range of residuals that a block can hold.
///
/// Class 0 holds only 0, class 1 holds -1 and 0, and class 2 holds 0 and 1. From 3 on, class `k`
/// holds the two's complement numbers of `k - 1` bits. There are two one-bit classes because data
/// that slowly falls and data that slowly rises are both common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BlockClass(pub u8);

impl BlockClass {
    /// The width of each field in bits. A block has eight fields, so this is also its size in
    /// bytes.
    #[inline]
    pub(crate) const fn width(self) -> u32 {
        (self.0 - (self.0 > 1) as u8) as u32
    }

    /// What is added to a residual to make its field, which is never negative.
    #[inline]
    pub(crate) const fn bias(self) -> u64 {
        if matches!(self.0, 0 | 2) { 0 } else { 1 << (self.width() - 1) }
    }
}
