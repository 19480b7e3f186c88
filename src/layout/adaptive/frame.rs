//! The parts of a frame. `kernels/library/adaptive/frame.cuh` mirrors them.

/// The values that share a width. Their fields fill whole bytes.
pub(crate) const BLOCK_VALUES: usize = 8;
/// The values that share a mask word, and a GPU thread.
pub(crate) const GROUP_VALUES: usize = 32;
pub(crate) const GROUP_BLOCKS: usize = GROUP_VALUES / BLOCK_VALUES;
pub(crate) const GROUPS: usize = 32;
pub(crate) const FRAME_VALUES: usize = GROUPS * GROUP_VALUES;

/// A frame starts with the length of its body, and two flags.
pub(crate) const LEAD_BYTES: usize = 2;
pub(crate) const LEAD_LENGTH: u16 = 0x3fff;
pub(crate) const LEAD_SHORT: u16 = 1 << 14;
pub(crate) const LEAD_CODED: u16 = 1 << 15;
/// The body of a frame with fewer than [`FRAME_VALUES`] starts with their number.
pub(crate) const COUNT_BYTES: usize = 2;

/// The most fills that a frame has. A fill is one element, and a mask of the values that equal it.
pub(crate) const MAX_FILLS: usize = 8;
/// An encoder gives a value that it keeps exactly a further fill if it occurs this often.
pub(crate) const MIN_FILL_REPEATS: usize = 8;

/// How a code becomes an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Map {
    /// The code is the bit pattern, without some low zero bits.
    Pattern = 0,
    /// The same, with the sign moved to the bottom.
    SignLow = 1,
    /// The code counts steps.
    Steps = 2,
}

impl Map {
    pub(crate) const ALL: [Self; 3] = [Self::Pattern, Self::SignLow, Self::Steps];
}

/// What each code is stored as its distance from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Predictor {
    /// The seed.
    Constant = 0,
    /// The code before.
    Delta = 1,
    /// The line through the two codes before.
    SecondDelta = 2,
}

impl Predictor {
    pub(crate) const ALL: [Self; 3] = [Self::Constant, Self::Delta, Self::SecondDelta];
    /// Of those that cost the same, an encoder takes the first.
    pub(crate) const PREFERRED: [Self; 3] = [Self::Delta, Self::Constant, Self::SecondDelta];
    /// An encoder judges them on this block of each group.
    pub(crate) const SAMPLED_BLOCK: usize = 1;
}

/// The residuals that a block may hold: none but 0; -1 and 0; 0 and 1; then those of two's
/// complement in 2 bits, 3 bits and so on. Slow slopes are common enough for a class each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BlockClass(pub u8);

impl BlockClass {
    /// The bits of each field, and so the bytes of the block.
    #[inline]
    pub(crate) const fn width(self) -> u32 {
        (self.0 - (self.0 > 1) as u8) as u32
    }

    /// A field is its residual plus this.
    #[inline]
    pub(crate) const fn bias(self) -> u64 {
        if matches!(self.0, 0 | 2) { 0 } else { 1 << (self.width() - 1) }
    }
}
