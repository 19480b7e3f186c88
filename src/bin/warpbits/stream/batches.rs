//! Cutting a bare stream's items into batches, each with its own widths and segments.

use std::collections::VecDeque;

use warpbits::{ElementType, Padding, Segments};

use super::Batch;
use crate::array_input::Integers;
use crate::coding::Coding;
use crate::failure::{Failure, Result};
use crate::options::BareOptions;

pub struct Batches {
    max_len: usize,
    next_item: u64,
    widths: Option<Integers>,
    max_width: u64,
    cuts: Cuts,
    padding: Padding,
    /// The items that the widths or the lengths call for, and which of them does.
    given_count: Option<(u64, String)>,
}

enum Cuts {
    None,
    Equal(u64),
    /// `ahead` has lengths that have been read. The first is less the items of it that are done.
    Ragged {
        lens: Box<Integers>,
        ahead: VecDeque<u64>,
    },
}

impl Batches {
    pub fn new(options: &BareOptions, coding: &Coding) -> Result<Self> {
        if options.pad.is_some() && coding.is_adaptive() {
            return Err(Failure::usage("an adaptive layout cannot have segments"));
        }
        let widths =
            options.widths.as_ref().map(|source| Integers::open(source, ElementType::U8, "width"));
        let widths = widths.transpose()?;
        let mut batches = Self {
            max_len: coding.batch_len(),
            next_item: 0,
            given_count: widths
                .as_ref()
                .map(|widths| (widths.count(), format!("{} has widths for", widths.array.name))),
            widths,
            max_width: coding.element().bits().into(),
            cuts: options.segment.map_or(Cuts::None, |len| Cuts::Equal(len.get())),
            padding: options.pad.unwrap_or(Padding::NONE),
        };
        if let Some(source) = &options.segments {
            let mut lens = Integers::open(source, ElementType::U64, "length")?;
            let count = sum(&mut lens)?;
            batches.check_count(count, &format!("the lengths in {source} add up to"))?;
            batches.given_count = Some((count, format!("{source} has segments of")));
            batches.cuts = Cuts::Ragged { lens: lens.into(), ahead: VecDeque::new() };
        }
        Ok(batches)
    }

    pub fn given_count(&self) -> Option<u64> {
        self.given_count.as_ref().map(|&(count, _)| count)
    }

    /// Refuses a count other than the given one. `claim` is the words before it in the message.
    pub fn check_count(&self, count: u64, claim: &str) -> Result<()> {
        match &self.given_count {
            Some((given, giver)) if *given != count => {
                Err(Failure::data(format!("{giver} {given} items, but {claim} {count}")))
            }
            _ => Ok(()),
        }
    }

    /// The next batch, or `None` after the last. `supply(len)` gives how many of the next `len`
    /// items there are.
    pub fn next(&mut self, supply: impl FnOnce(usize) -> Result<usize>) -> Result<Option<Batch>> {
        let (max_len, padding) = (self.max_len, self.padding);
        let (len, segments) = match &mut self.cuts {
            Cuts::None => (supply(max_len)?, None),
            Cuts::Equal(each) if *each <= max_len as u64 => {
                let each = *each as usize;
                let len = supply(max_len / each * each)?;
                (len, (len > 0).then(|| Segments::equal(each, padding)).transpose()?)
            }
            Cuts::Equal(each) => {
                let done = self.next_item % *each;
                let wanted = (*each - done).min(max_len as u64) as usize;
                let len = supply(wanted)?;
                // The last segment may be short, and its end may show only after its last item.
                let ends = done + len as u64 == *each || (len < wanted && done + len as u64 > 0);
                if len < wanted {
                    self.cuts = Cuts::None;
                }
                (len, ends.then(|| Segments::ragged([len], padding)).transpose()?)
            }
            Cuts::Ragged { lens, ahead } => {
                if ahead.is_empty() {
                    *ahead = lens.read(Batch::MAX_SEGMENTS, u64::MAX)?.into();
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
        let batch = Batch { items, widths: widths.unwrap_or_default(), segments };
        Ok((len > 0 || batch.segments.is_some()).then_some(batch))
    }
}

/// Takes as many whole segments as `max_len` items hold or, if that is none, part of a long one.
/// Gives the items, and the lengths of the whole segments.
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

fn sum(lens: &mut Integers) -> Result<u64> {
    let mut sum = 0u64;
    for _ in 0..lens.count().div_ceil(Batch::MAX_SEGMENTS as u64) {
        let added = lens
            .read::<u64>(Batch::MAX_SEGMENTS, u64::MAX)?
            .into_iter()
            .try_fold(sum, u64::checked_add);
        let too_many =
            || Failure::data("the lengths add up to too many items").within(&lens.array.name);
        sum = added.ok_or_else(too_many)?;
    }
    lens.rewind()?;
    Ok(sum)
}
