//! The bits that stand for one symbol in a prefix code.

use bytemuck::{Pod, Zeroable};

/// The most bits in a codeword.
pub(crate) const MAX_LENGTH: u32 = 32;

/// The code of one symbol. Its first bit is written first in either bit order, as in both DEFLATE
/// and JPEG. It matches `warpbits::Codeword` in the CUDA headers.
///
/// ```
/// let code = warpbits::PrefixCode::from_lengths(&[2, 1, 2])?;
/// assert_eq!(code.codewords()[2], warpbits::Codeword { bits: 0b11, length: 2 });
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Codeword {
    /// The code as a number, with its first bit highest.
    pub bits: u32,
    /// From 1 to 32, or 0 for a symbol that has no code.
    pub length: u32,
}

impl Codeword {
    /// The code, left-aligned in a 32-bit word.
    pub(crate) fn at_top(self) -> u32 {
        self.bits.unbounded_shl(MAX_LENGTH - self.length)
    }

    /// The field of `length` bits that writes this code. In `lsb` order a field's low bit goes
    /// first, so the code is reversed.
    #[inline(always)]
    pub(crate) fn to_field(self, msb: bool) -> u32 {
        if msb { self.bits } else { self.at_top().reverse_bits() }
    }

    /// Whether the length is at most 32, and `bits` fits in it.
    pub(crate) fn is_valid(self) -> bool {
        self.length <= MAX_LENGTH && self.bits.unbounded_shr(self.length) == 0
    }
}
