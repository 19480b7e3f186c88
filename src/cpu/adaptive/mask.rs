//! Marks on some of a frame's values.

use std::array::from_fn;
use std::ops::{BitAnd, BitOr, Not};

use super::code::{Code, Frame};
use crate::cpu::isa::Isa;
use crate::cpu::sink::Sink;
use crate::cpu::source::Source;
use crate::layout::adaptive::frame::{FRAME_VALUES, GROUP_VALUES, GROUPS};

/// A word for each group, with a bit for each value.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mask(pub [u32; GROUPS]);

/// A bit for each item, set where `marked` holds.
#[inline(always)]
pub(super) fn marks<T: Copy>(items: &[T; 32], marked: impl Fn(T) -> bool) -> u32 {
    (0..32).fold(0, |word, at| word | u32::from(marked(items[at])) << at)
}

impl Mask {
    pub(super) const NONE: Self = Self([0; _]);

    pub(super) fn first(count: usize) -> Self {
        if count == FRAME_VALUES {
            return !Self::NONE;
        }
        let in_group = |group| count.saturating_sub(group * GROUP_VALUES) as u32;
        Self(from_fn(|group| !u32::MAX.unbounded_shl(in_group(group))))
    }

    /// Marks the patterns that are `wanted`.
    pub(super) fn equal<C: Code>(isa: Isa, patterns: &Frame<C>, wanted: C) -> Self {
        isa.run(
            #[inline(always)]
            move || {
                let mut mask = Self::NONE;
                for (word, group) in mask.0.iter_mut().zip(patterns.as_chunks().0) {
                    *word = marks(group, |pattern| pattern == wanted);
                }
                mask
            },
        )
    }

    /// Sets those of `patterns` that are marked to `fill`.
    pub(super) fn fill<C: Code>(&self, isa: Isa, patterns: &mut [C], fill: C) {
        isa.run(
            #[inline(always)]
            move || {
                let fill_group = |group: &mut [C], word: u32| {
                    for (at, pattern) in group.iter_mut().enumerate() {
                        let marked = C::default().minus(C::of((word >> at & 1).into()));
                        *pattern = *pattern & !marked | fill & marked;
                    }
                };
                let (groups, rest) = patterns.as_chunks_mut::<GROUP_VALUES>();
                fill_group(rest, self.0[groups.len() % GROUPS]);
                groups.iter_mut().zip(self.0).for_each(|(group, word)| fill_group(group, word));
            },
        );
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(super) fn first_marked(&self) -> Option<usize> {
        if *self == Self::NONE { None } else { self.marked().next() }
    }

    /// The index of each marked value, in order.
    pub(super) fn marked(self) -> impl Iterator<Item = usize> {
        self.0
            .into_iter()
            .enumerate()
            .flat_map(|(group, word)| set_bits(word).map(move |bit| group * GROUP_VALUES + bit))
    }

    /// A bit for each group with some values marked and some not.
    fn mixed(&self) -> u32 {
        marks(&self.0, |word| word != 0 && word != u32::MAX)
    }

    pub(super) fn byte_len(&self) -> usize {
        4 * (2 + self.mixed().count_ones() as usize)
    }

    pub(super) fn write(&self, sink: &mut Sink<'_>) {
        let (full, mixed) = (marks(&self.0, |word| word == u32::MAX), self.mixed());
        let words = set_bits(mixed).map(|group| self.0[group]);
        [full, mixed].into_iter().chain(words).for_each(|word| sink.put_one(word.into(), 32));
    }

    /// `None` if a group is said to be both full and mixed.
    pub(super) fn read(source: &mut Source<'_>) -> Option<Self> {
        let mut word = || source.get_one(32) as u32;
        let (full, mixed) = (word(), word());
        let mut mask = Self(from_fn(|group| (full >> group & 1).wrapping_neg()));
        set_bits(mixed).for_each(|group| mask.0[group] = word());
        (full & mixed == 0).then_some(mask)
    }
}

fn set_bits(word: u32) -> impl Iterator<Item = usize> {
    let words = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
    words.take_while(|&word| word != 0).map(|word| word.trailing_zeros() as usize)
}

impl BitAnd for Mask {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(from_fn(|group| self.0[group] & other.0[group]))
    }
}

impl BitOr for Mask {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(from_fn(|group| self.0[group] | other.0[group]))
    }
}

impl Not for Mask {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}
