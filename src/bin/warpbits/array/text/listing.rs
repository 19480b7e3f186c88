//! [`Listing`], the numbers of some lines or columns, as a message gives them.

use std::ops::RangeInclusive;

/// The most ranges that are spelt out. Later numbers are only counted.
const MAX_RANGES: usize = 8;

#[derive(Default)]
pub struct Listing {
    ranges: Vec<RangeInclusive<u64>>,
    unlisted_count: u64,
    pub count: u64,
}

impl Listing {
    /// Adds a number that is higher than all those before it.
    pub fn add(&mut self, number: u64) {
        self.count += 1;
        let has_room = self.ranges.len() < MAX_RANGES;
        match self.ranges.last_mut() {
            Some(last) if last.end() + 1 == number => *last = *last.start()..=number,
            _ if has_room => self.ranges.push(number..=number),
            _ => self.unlisted_count += 1,
        }
    }

    /// Returns the numbers in the form `2,4-6`, unless there are too many to spell out.
    pub fn as_option(&self) -> Option<String> {
        (self.unlisted_count == 0).then(|| self.joined(","))
    }

    /// Returns the numbers after `noun`, as in `lines 2, 4-6`, unless there are none.
    pub fn after(&self, noun: &str) -> Option<String> {
        let plural = if self.count > 1 { "s" } else { "" };
        let more = match self.unlisted_count {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        (self.count > 0).then(|| format!("{noun}{plural} {}{more}", self.joined(", ")))
    }

    fn joined(&self, separator: &str) -> String {
        let text = |range: &RangeInclusive<u64>| match (range.start(), range.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        self.ranges.iter().map(text).collect::<Vec<_>>().join(separator)
    }
}

impl FromIterator<u64> for Listing {
    fn from_iter<I: IntoIterator<Item = u64>>(numbers: I) -> Self {
        let mut listing = Self::default();
        numbers.into_iter().for_each(|number| listing.add(number));
        listing
    }
}
