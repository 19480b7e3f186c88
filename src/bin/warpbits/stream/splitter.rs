//! Splitting a bare stream's items into pieces, each with its own widths and segments.

use std::collections::VecDeque;

use warpbits::{ElementType, Padding, Segments};

use super::Piece;
use crate::array_input::Integers;
use crate::coding::Coding;
use crate::failure::{Failure, Result};
use crate::options::BareOptions;

/// Yields the pieces of a bare stream in order, reading the files of widths and of segment lengths
/// as it goes. A piece ends where a segment does, unless one segment is longer than a piece.
pub struct PieceSplitter {
    max_len: usize,
    next_item: u64,
    widths: Option<Integers>,
    max_width: u64,
    segmentation: Segmentation,
    padding: Padding,
    /// The item count that the file of widths or of lengths implies, and the words that name that
    /// file in a message.
    given_count: Option<(u64, String)>,
}

/// How the items are divided into segments.
enum Segmentation {
    None,
    Equal(u64),
    /// The lengths come from a file. `ahead` holds those that have been read but not used up. If
    /// earlier pieces took part of the first, it has only what is left.
    Ragged {
        lens: Box<Integers>,
        ahead: VecDeque<u64>,
    },
}

impl PieceSplitter {
    pub fn new(options: &BareOptions, coding: &Coding) -> Result<Self> {
        if options.pad.is_some() && coding.is_adaptive() {
            return Err(Failure::usage("an adaptive layout cannot have segments"));
        }
        let widths =
            options.widths.as_ref().map(|source| Integers::open(source, ElementType::U8, "width"));
        let widths = widths.transpose()?;
        let mut splitter = Self {
            max_len: coding.piece_len(),
            next_item: 0,
            given_count: widths
                .as_ref()
                .map(|widths| (widths.count(), format!("{} has widths for", widths.array.name))),
            widths,
            max_width: coding.element().bits().into(),
            segmentation: options
                .segment
                .map_or(Segmentation::None, |len| Segmentation::Equal(len.get())),
            padding: options.pad.unwrap_or(Padding::NONE),
        };
        if let Some(source) = &options.segments {
            let mut lens = Integers::open(source, ElementType::U64, "length")?;
            let count = sum(&mut lens)?;
            splitter.check_count(count, &format!("the lengths in {source} add up to"))?;
            splitter.given_count = Some((count, format!("{source} has segments of")));
            splitter.segmentation =
                Segmentation::Ragged { lens: lens.into(), ahead: VecDeque::new() };
        }
        Ok(splitter)
    }

    /// Returns the item count that the file of widths or of lengths implies, if there is one.
    pub fn given_count(&self) -> Option<u64> {
        self.given_count.as_ref().map(|&(count, _)| count)
    }

    /// Checks `count` against the one that the widths or the lengths imply. `claim` is the words
    /// that come before `count` in the message, such as "--count is".
    pub fn check_count(&self, count: u64, claim: &str) -> Result<()> {
        match &self.given_count {
            Some((given, giver)) if *given != count => {
                Err(Failure::data(format!("{giver} {given} items, but {claim} {count}")))
            }
            _ => Ok(()),
        }
    }

    /// Returns the next piece, or `None` after the last. It calls `supply(len)` to ask for `len`
    /// more items, and `supply` returns how many of them exist.
    pub fn next(&mut self, supply: impl FnOnce(usize) -> Result<usize>) -> Result<Option<Piece>> {
        let (max_len, padding) = (self.max_len, self.padding);
        // Wide padding would otherwise make a piece of short segments vast.
        let max_segments = Piece::MAX_SEGMENTS * 32 / padding.unit_bits().max(32) as usize;
        let (len, segments) = match &mut self.segmentation {
            Segmentation::None => (supply(max_len)?, None),
            Segmentation::Equal(each) if *each <= max_len as u64 => {
                let each = *each as usize;
                let len = supply((max_len / each).min(max_segments) * each)?;
                (len, (len > 0).then(|| Segments::equal(each, padding)).transpose()?)
            }
            Segmentation::Equal(each) => {
                let done = self.next_item % *each;
                let wanted = (*each - done).min(max_len as u64) as usize;
                let len = supply(wanted)?;
                // The last segment may be short. If its items ran out exactly at the end of a
                // piece, that shows only here, and an empty piece carries its padding.
                let ends = done + len as u64 == *each || (len < wanted && done + len as u64 > 0);
                if len < wanted {
                    self.segmentation = Segmentation::None;
                }
                (len, ends.then(|| Segments::ragged([len], padding)).transpose()?)
            }
            Segmentation::Ragged { lens, ahead } => {
                if ahead.is_empty() {
                    *ahead = lens.read(max_segments, u64::MAX)?.into();
                }
                let (wanted, whole) = take_segments(ahead, max_len);
                let segments = (!whole.is_empty()).then(|| Segments::ragged(whole, padding));
                (supply(wanted)?, segments.transpose()?)
            }
        };
        let widths =
            self.widths.as_mut().map(|widths| widths.read(len, self.max_width)).transpose()?;
        let items = self.next_item..self.next_item + len as u64;
        self.next_item = items.end;
        let piece = Piece { items, widths: widths.unwrap_or_default(), segments };
        Ok((len > 0 || piece.segments.is_some()).then_some(piece))
    }
}

/// Takes the segments for one piece from the front of `ahead`: as many whole ones as fit in
/// `max_len` items or, if the first is too long, `max_len` items of it. Returns the number of items
/// taken, and the lengths of the segments that end among them.
fn take_segments(ahead: &mut VecDeque<u64>, max_len: usize) -> (usize, Vec<usize>) {
    let (mut len, mut whole) = (0, Vec::new());
    while let Some(next) = ahead.front_mut() {
        if *next <= (max_len - len) as u64 {
            len += *next as usize;
            whole.push(*next as usize);
            ahead.pop_front();
        } else if whole.is_empty() {
            *next -= max_len as u64;
            return (max_len, whole);
        } else {
            break;
        }
    }
    (len, whole)
}

/// Adds up all the lengths, and rewinds their file.
fn sum(lens: &mut Integers) -> Result<u64> {
    let mut sum = 0u64;
    for _ in 0..lens.count().div_ceil(Piece::MAX_SEGMENTS as u64) {
        let added = lens
            .read::<u64>(Piece::MAX_SEGMENTS, u64::MAX)?
            .into_iter()
            .try_fold(sum, u64::checked_add);
        let too_many =
            || Failure::data("the lengths add up to too many items").within(&lens.array.name);
        sum = added.ok_or_else(too_many)?;
    }
    lens.rewind()?;
    Ok(sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_takes_as_many_whole_segments_as_fit() {
        let mut ahead = VecDeque::from([4, 0, 5, 3]);
        assert_eq!(take_segments(&mut ahead, 10), (9, vec![4, 0, 5]));
        assert_eq!(ahead, [3]);
    }

    #[test]
    fn a_long_segment_fills_pieces_until_the_rest_of_it_fits() {
        let mut ahead = VecDeque::from([23, 6, 2]);
        assert_eq!(take_segments(&mut ahead, 10), (10, vec![]));
        assert_eq!(take_segments(&mut ahead, 10), (10, vec![]));
        assert_eq!(take_segments(&mut ahead, 10), (9, vec![3, 6]));
        assert_eq!(ahead, [2]);
    }
}
