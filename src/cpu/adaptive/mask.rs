//! Masks, which mark a subset of a frame's values, and the compact form in which a frame stores
//! them.

use std::array::from_fn;
use std::ops::{BitAnd, BitOr, Not};

use super::code::{Code, Frame};
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::adaptive::frame::{FRAME_VALUES, GROUP_VALUES, GROUPS};

/// A word for each group, with a bit for each value.
#[derive(Clone, Copy)]
pub(super) struct Mask(pub [u32; GROUPS]);

/// Sets `words` to a mask of the items that equal `wanted`, with a word for each 32 items.
#[inline]
fn mark_equal<C: Code>(isa: Isa, items: &[C], wanted: C, words: &mut [u32]) {
    if let (Some(avx2), 32) = (isa.avx2(), C::BITS) {
        return avx2.mark_equal(bytemuck::cast_slice(items), wanted.into() as i32, words);
    }
    isa.run(
        #[inline(always)]
        move || {
            for (word, group) in words.iter_mut().zip(items.as_chunks::<32>().0) {
                *word = (0..32).fold(0, |word, at| word | u32::from(group[at] == wanted) << at);
            }
        },
    );
}

/// Returns a bit for each group, which is set if the group's word equals `wanted`.
pub(super) fn groups_with(isa: Isa, words: &[u32; GROUPS], wanted: u32) -> u32 {
    let mut groups = [0];
    mark_equal(isa, bytemuck::cast_slice(words), wanted.cast_signed(), &mut groups);
    groups[0]
}

impl Mask {
    pub(super) const NONE: Self = Self([0; _]);

    /// Marks the first `count` values.
    #[inline]
    pub(super) fn first(count: usize) -> Self {
        if count == FRAME_VALUES {
            return !Self::NONE;
        }
        let in_group = |group| count.saturating_sub(group * GROUP_VALUES) as u32;
        Self(from_fn(|group| !u32::MAX.unbounded_shl(in_group(group))))
    }

    /// Marks the patterns that equal `wanted`.
    pub(super) fn equal<C: Code>(isa: Isa, patterns: &Frame<C>, wanted: C) -> Self {
        let mut mask = Self::NONE;
        mark_equal(isa, patterns, wanted, &mut mask.0);
        mask
    }

    /// Marks the codes for which `wanted` returns `true`.
    pub(super) fn marking<C: Code>(codes: &Frame<C>, wanted: impl Fn(C) -> bool) -> Self {
        let groups = codes.as_chunks::<GROUP_VALUES>().0;
        Self(from_fn(|group| {
            groups[group].iter().rfold(0, |word, &code| word << 1 | u32::from(wanted(code)))
        }))
    }

    /// Sets those of `patterns` that are marked to `fill`.
    pub(super) fn fill<C: Code>(&self, isa: Isa, patterns: &mut [C], fill: C) {
        let done = match (isa.avx2(), C::BITS) {
            (Some(avx2), 32) => {
                avx2.fill_marked(bytemuck::cast_slice_mut(patterns), fill.into() as i32, &self.0)
            }
            _ => 0,
        };
        for (group, &word) in patterns.chunks_mut(GROUP_VALUES).zip(&self.0).skip(done) {
            match word {
                u32::MAX => group.fill(fill),
                _ => set_bits(word).for_each(|at| {
                    group.get_mut(at).into_iter().for_each(|pattern| *pattern = fill)
                }),
            }
        }
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |union, word| union | word) == 0
    }

    pub(super) fn first_marked(&self) -> Option<usize> {
        if self.is_empty() { None } else { self.marked().next() }
    }

    /// The index of each marked value, in order.
    pub(super) fn marked(&self) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .enumerate()
            .flat_map(|(group, &word)| set_bits(word).map(move |bit| group * GROUP_VALUES + bit))
    }

    /// Returns two words with a bit for each group. The first has the groups whose values are all
    /// marked, and the second has those with only some marked.
    fn full_and_mixed(&self, isa: Isa) -> (u32, u32) {
        let full = groups_with(isa, &self.0, u32::MAX);
        (full, !(full | groups_with(isa, &self.0, 0)))
    }

    /// The size of the stored form.
    pub(super) fn byte_len(&self, isa: Isa) -> usize {
        4 * (2 + self.full_and_mixed(isa).1.count_ones() as usize)
    }

    /// Writes the stored form: which groups are full, which are mixed, and then each mixed group's
    /// word.
    pub(super) fn write(&self, isa: Isa, sink: &mut Sink<'_>) {
        let (full, mixed) = self.full_and_mixed(isa);
        let words = set_bits(mixed).map(|group| self.0[group]);
        [full, mixed].into_iter().chain(words).for_each(|word| sink.put_one(word.into(), 32));
    }

    /// Reads the stored form. Returns `None` if it lists a group as both full and mixed.
    pub(super) fn read(source: &mut Source<'_>) -> Option<Self> {
        let mut word = || source.get_one(32) as u32;
        let (full, mixed) = (word(), word());
        let mut mask = Self(from_fn(|group| (full >> group & 1).wrapping_neg()));
        set_bits(mixed).for_each(|group| mask.0[group] = word());
        (full & mixed == 0).then_some(mask)
    }
}

/// The positions of the bits that are set in `word`, from the lowest.
fn set_bits(word: u32) -> impl Iterator<Item = usize> {
    let words = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
    words.take_while(|&word| word != 0).map(|word| word.trailing_zeros() as usize)
}

impl BitAnd for Mask {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(from_fn(|group| self.0[group] & other.0[group]))
    }
}

impl BitOr for Mask {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(from_fn(|group| self.0[group] | other.0[group]))
    }
}

impl Not for Mask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(from_fn(|group| !self.0[group]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Order;

    fn read(bytes: &[u8]) -> Option<[u32; GROUPS]> {
        Mask::read(&mut Source { bytes, order: Order::Lsb, bit_offset: 0 }).map(|mask| mask.0)
    }

    #[test]
    fn only_a_mixed_group_stores_its_word() {
        let mut mask = Mask::NONE;
        (mask.0[0], mask.0[2]) = (u32::MAX, 0b1_0001);
        let (isa, mut bytes) = (Isa::detect(), [0; 12]);
        mask.write(isa, &mut Sink::new(&mut bytes, Order::Lsb, 0));

        // Group 0 is full, group 2 is mixed, and then comes the word of group 2.
        assert_eq!(bytes, [0b1, 0, 0, 0, 0b100, 0, 0, 0, 0b1_0001, 0, 0, 0]);
        assert_eq!((mask.byte_len(isa), read(&bytes)), (12, Some(mask.0)));
    }

    #[test]
    fn a_group_that_is_both_full_and_mixed_is_refused() {
        assert_eq!(read(&[1, 0, 0, 0, 1, 0, 0, 0, 7, 0, 0, 0]), None);
    }
}
