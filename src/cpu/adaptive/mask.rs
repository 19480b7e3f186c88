//! Marks on some of a frame's values.

use super::bytes::{FrameReader, FrameWriter};
use crate::layout::adaptive::frame::{GROUP_VALUES, GROUPS};

/// A word for each group, with a bit for each value.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Mask(pub [u32; GROUPS]);

impl Mask {
    /// Marks the items for which `marked` holds, and nothing past them.
    #[inline]
    pub(super) fn of<T: Copy>(items: &[T], marked: impl Fn(T) -> bool) -> Self {
        let mut mask = Self::default();
        for (word, group) in mask.0.iter_mut().zip(items.chunks(GROUP_VALUES)) {
            *word = group.iter().rev().fold(0, |word, &item| word << 1 | u32::from(marked(item)));
        }
        mask
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The index of each marked value, in order.
    pub(super) fn marked(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(group, &word)| {
            let words = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            let bits = words.take_while(|&word| word != 0).map(u32::trailing_zeros);
            bits.map(move |bit| group * GROUP_VALUES + bit as usize)
        })
    }

    fn is_mixed(word: u32) -> bool {
        word != 0 && word != u32::MAX
    }

    pub(super) fn byte_len(&self) -> usize {
        4 * (2 + self.0.iter().filter(|&&word| Self::is_mixed(word)).count())
    }

    pub(super) fn write(&self, writer: &mut FrameWriter) {
        let summaries =
            [Self::of(&self.0, |word| word == u32::MAX), Self::of(&self.0, Self::is_mixed)];
        let mixed = self.0.into_iter().filter(|&word| Self::is_mixed(word));
        for word in summaries.map(|summary| summary.0[0]).into_iter().chain(mixed) {
            writer.put(word.into(), 32);
        }
    }

    /// `None` if a group is said to be both full and mixed.
    pub(super) fn read(reader: &mut FrameReader<'_>) -> Option<Self> {
        let (full, mixed) = (reader.get(32), reader.get(32));
        let word = |group| match (full >> group & 1, mixed >> group & 1) {
            (_, 1) => reader.get(32) as u32,
            (full, _) => u32::MAX * full as u32,
        };
        (full & mixed == 0).then(|| Self(std::array::from_fn(word)))
    }
}
