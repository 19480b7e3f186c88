//! Choosing which of a frame's values are kept exactly, and which of those become fills. A value is
//! kept exactly if its code is `None`.

use std::collections::BTreeSet;

use super::codes::CodeMap;
use crate::layout::adaptive::frame::{MAX_FILLS, MIN_FILL_REPEATS};
use crate::layout::adaptive::outliers::Ends;

/// Removes the code of each value that might be the declared fill, or might be decoded as it.
pub(super) fn keep_declared_fill(code_map: CodeMap, codes: &mut [Option<i128>]) {
    for code in codes {
        code.take_if(|code| code_map.is_near_declared_fill(*code));
    }
}

/// Removes the code of each outlier, unless different values share that code.
pub(super) fn keep_outliers(code_map: CodeMap, patterns: &[u64], codes: &mut [Option<i128>]) {
    let distinct: BTreeSet<i64> = codes.iter().flatten().map(|&code| code as i64).collect();
    let rising: Vec<i64> = distinct.into_iter().collect();
    let Some(last) = rising.len().checked_sub(1) else { return };
    let ends = Ends {
        lowest: std::array::from_fn(|rank| rising[rank.min(last)]),
        highest: std::array::from_fn(|rank| rising[last - rank.min(last)]),
    };
    // If all the codes are equal, their value may be a fill, so it is a candidate too.
    let candidates: Vec<i64> = if last == 0 { rising } else { ends.outliers().collect() };
    for candidate in candidates.into_iter().map(i128::from) {
        let owners = codes.iter().zip(patterns).filter(|(code, _)| **code == Some(candidate));
        let values: BTreeSet<u64> = owners.map(|(_, &pattern)| pattern).collect();
        let is_exact_already = last == 0 && values.contains(&code_map.pattern(candidate));
        if values.len() == 1 && !is_exact_already {
            codes.iter_mut().filter(|code| **code == Some(candidate)).for_each(|code| *code = None);
        }
    }
}

/// Chooses a frame's fills. `planned` is the plan's fill, and `exact` lists the values that have no
/// code, in order.
pub(super) fn choose_fills(planned: Option<u64>, exact: &[u64]) -> Vec<u64> {
    let mut fills = Vec::from_iter(planned.filter(|fill| exact.contains(fill)));
    let mut untried: Vec<u64> = exact.iter().copied().filter(|&p| Some(p) != planned).collect();
    for _ in 1..MAX_FILLS {
        let Some(&pattern) = untried.first() else { break };
        if untried.extract_if(.., |other| *other == pattern).count() >= MIN_FILL_REPEATS {
            fills.push(pattern);
        }
    }
    if fills.is_empty() {
        fills.extend(exact.first());
    }
    fills
}
