//! The part of an array that a call unpacks.

use std::ops::Range;

use pyo3::prelude::*;

#[derive(FromPyObject)]
pub enum Part {
    /// As many items from this one on as the output holds.
    From(u64),
    /// A box, as its start and its end along each of the first axes.
    Region(Vec<(u64, u64)>),
}

pub fn ranges(ends: &[(u64, u64)]) -> Vec<Range<u64>> {
    ends.iter().map(|&(start, end)| start..end).collect()
}
