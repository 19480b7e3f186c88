//! How many values have each width.

use std::collections::BTreeMap;

use crate::failure::Result;
use crate::stream::{Block, Coding};

const BAR_CHARS: u64 = 40;
/// Stands for this width and all above it, which only a variable-length code has.
const LONG: u32 = 65;

#[derive(Default)]
pub struct Histogram {
    pub counts: BTreeMap<u32, u64>,
}

impl Histogram {
    pub fn add(&mut self, block: &Block, coding: &Coding) -> Result<()> {
        let mut counts = [0; LONG as usize + 1];
        block.for_each_field(coding, |field| counts[field.width.min(LONG) as usize] += 1)?;
        for (width, count) in (0..).zip(counts).filter(|&(_, count)| count > 0) {
            *self.counts.entry(width).or_default() += count;
        }
        Ok(())
    }

    /// The values that it has counted.
    pub fn total(&self) -> u64 {
        self.counts.values().sum()
    }

    /// A blank line, a heading and a bar for each width that occurs.
    pub fn lines(&self, item_count: u64) -> Vec<String> {
        let Some(&highest) = self.counts.values().max() else { return Vec::new() };
        let (total, digits) = (self.total(), highest.to_string().len().max("values".len()));
        let sample =
            if total < item_count { format!("  (a sample of {total})") } else { String::new() };
        let heading = format!("\nwidth  {:>digits$}   share{sample}", "values");
        let bar = |(width, &count): (&u32, &u64)| {
            let share = 100.0 * count as f64 / total as f64;
            let bar = "#".repeat((count * BAR_CHARS).div_ceil(highest) as usize);
            let width = format!("{width}{}", if *width == LONG { "+" } else { "" });
            format!("{width:>5}  {count:>digits$}  {share:>5.1}%  {bar}")
        };
        [heading].into_iter().chain(self.counts.iter().map(bar)).collect()
    }
}
