//! The histogram that `inspect` prints, of how many values have each width.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use warpbits::cpu_internals::WidthCounts;

const BAR_CHARS: u64 = 40;
/// The greatest width that has its own count. Only a variable-length code can be wider.
const MAX_WIDTH: u32 = 64;
/// This many of the most frequent widths get a row each. The others share rows with their
/// neighbours.
const SINGLE_ROWS: usize = 12;

#[derive(Default)]
pub struct Histogram {
    /// The number of values of each width that occurs, up to 64 bits.
    pub counts: BTreeMap<u32, u64>,
    /// The number of values that take more than 64 bits.
    pub long_count: u64,
}

impl Histogram {
    pub fn add(&mut self, [counts @ .., long_count]: WidthCounts) {
        for (width, count) in (0..).zip(counts).filter(|&(_, count)| count > 0) {
            *self.counts.entry(width).or_default() += count;
        }
        self.long_count += long_count;
    }

    /// Returns the number of values that have been counted.
    pub fn total(&self) -> u64 {
        self.counts.values().sum::<u64>() + self.long_count
    }

    /// Returns the lines to print: a blank one, a heading, and a bar for each row. The heading says
    /// so if only a sample of the `item_count` items was counted.
    pub fn lines(&self, item_count: u64) -> Vec<String> {
        let rows = self.rows();
        let Some(highest) = rows.iter().map(|&(_, count)| count).max() else { return Vec::new() };
        let (total, digits) = (self.total(), highest.to_string().len().max("values".len()));
        let sample =
            if total < item_count { format!("  (a sample of {total})") } else { String::new() };
        let heading = format!("\nwidth  {:>digits$}   share{sample}", "values");
        let bar = |(widths, count): (String, u64)| {
            let share = 100.0 * count as f64 / total as f64;
            let bar = "#".repeat((count * BAR_CHARS).div_ceil(highest) as usize);
            format!("{widths:>5}  {count:>digits$}  {share:>5.1}%  {bar}")
        };
        [heading].into_iter().chain(rows.into_iter().map(bar)).collect()
    }

    /// Groups the widths into rows, and returns each row's label and its number of values.
    fn rows(&self) -> Vec<(String, u64)> {
        let mut frequent: Vec<_> = self.counts.keys().copied().collect();
        frequent.sort_by_key(|width| Reverse(self.counts[width]));
        frequent.truncate(SINGLE_ROWS);
        let widths: Vec<_> = self.counts.keys().copied().collect();
        let groups = widths.chunk_by(|a, b| !frequent.contains(a) && !frequent.contains(b));
        let rows = groups.map(|group| {
            let (first, last) = (group[0], group[group.len() - 1]);
            let label = if first == last { first.to_string() } else { format!("{first}-{last}") };
            (label, group.iter().map(|width| self.counts[width]).sum())
        });
        let long = (self.long_count > 0).then(|| (format!("{}+", MAX_WIDTH + 1), self.long_count));
        rows.chain(long).collect()
    }
}
