//! The sizes and fields of a compact tile. `docs/compact.md` defines them, and
//! `kernels/library/compact/format.cuh` mirrors them.

/// The most values in a tile. Its codes and its residuals then fit in 48 KiB of a GPU's shared memory.
pub(crate) const TILE_VALUES: usize = 7680;

/// A tile's first word is its *lead*. These bits of it count the words that follow.
pub(crate) const LEAD_LENGTH: u32 = 0x3fff;
pub(crate) const LEAD_BODY_SHIFT: u32 = 14;
pub(crate) const PLAIN: u32 = 0;
pub(crate) const CONSTANT: u32 = 1;
pub(crate) const CODED: u32 = 2;

/// The numbers of a run, which share a class, and also the runs of a group.
pub(crate) const RUN_LEN: usize = 32;
/// Classes from 1 to this are *sparse*, and say how many of a run's numbers are not zero. Higher ones are
/// *dense*, and give a Rice order.
pub(crate) const MAX_SPARSE: u32 = 16;
pub(crate) const FIRST_DENSE: u32 = MAX_SPARSE + 1;
pub(crate) const MAX_CLASS: u32 = FIRST_DENSE + 31;
/// The most unary bits that the encoder gives a run, and that a group's run of classes may have.
pub(crate) const MAX_RUN_UNARY_BITS: u32 = 96;
pub(crate) const MAX_UNARY_BITS: usize = 24_576;
/// The encoder takes a sparse class only if it saves more bits than this, since it makes classes vary.
pub(crate) const SPARSE_PENALTY: u32 = 2;
/// The low bits that a sparse run keeps of each number: for residuals and classes, and for kinds.
pub(crate) const SIGNED_ORDER: u32 = 1;
pub(crate) const KIND_ORDER: u32 = 0;

/// In an interpolated tile, a step is this many bits coarser than a code.
pub(crate) const FRACTION_BITS: u32 = 8;
/// A code that is wider than this keeps its low bits raw.
pub(crate) const MAX_CELL_BITS: u32 = 30;
pub(crate) const MAX_RAW_BITS: u32 = 64 - MAX_CELL_BITS;
pub(crate) const MAX_FILLS: usize = 6;

/// `BINOMIALS[k][n]` is the number of ways to choose `k` of `n` places.
pub(crate) const BINOMIALS: [[u32; RUN_LEN + 1]; MAX_SPARSE as usize + 1] = {
    let mut table = [[1; RUN_LEN + 1]; _];
    let mut chosen = 1;
    while chosen < table.len() {
        let mut places = 0;
        table[chosen][0] = 0;
        while places < RUN_LEN {
            table[chosen][places + 1] = table[chosen][places] + table[chosen - 1][places];
            places += 1;
        }
        chosen += 1;
    }
    table
};

/// The bits of the *rank* of a sparse run, which says which `count` of its numbers are not zero.
#[inline(always)]
pub(crate) fn rank_bits(count: u32) -> u32 {
    (BINOMIALS[count as usize][RUN_LEN] - 1).ilog2() + 1
}

/// The Rice order that the encoder gives a dense run whose numbers add up to `sum`. It is the least
/// with which their mean is at most 1.75 units, so their unary parts take at most 88 bits.
#[inline(always)]
pub(crate) fn rice_order(sum: u64) -> u32 {
    (u64::BITS - (sum.saturating_sub(1) / 56).leading_zeros()).min(31)
}

/// How a tile's codes stand for its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Map {
    /// The value is the code times the step that the scale stands for.
    Steps,
    /// The code is the value's [key](key_of), without as many low bits as the scale says.
    Keys,
}

/// How a tile's codes are predicted. An array has an entry for each axis, the slowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Predictor {
    /// Differences are taken along these axes.
    Differences([bool; 3]),
    Interpolation(Interpolation),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Interpolation {
    pub is_cubic: [bool; 3],
    /// From 0 to 15. A rougher axis is refined earlier, so that fewer values are predicted along it.
    pub roughness: [u32; 3],
    /// Whether the coarsest passes have smaller steps.
    pub is_tapered: bool,
}

/// A float's *key* is an integer with the same order. Minus zero is -1. `bits` is the float's size.
#[inline(always)]
pub(crate) fn key_of(pattern: u64, bits: u32) -> i64 {
    let extended = (pattern << (64 - bits)).cast_signed() >> (64 - bits);
    extended ^ (extended >> 63 & (i64::MAX >> (64 - bits)))
}

/// The inverse of [`key_of`].
#[inline(always)]
pub(crate) fn pattern_of(key: i64, bits: u32) -> u64 {
    (key ^ (key >> 63 & (i64::MAX >> (64 - bits)))).cast_unsigned() & (u64::MAX >> (64 - bits))
}
