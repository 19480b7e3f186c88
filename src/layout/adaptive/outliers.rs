//! Finding the values of a frame that lie far from all the others, such as -9999 among
//! temperatures. They probably mark missing data, so an encoder keeps them exactly.
//!
//! `kernels/library/adaptive/outliers.cuh` applies the same rule.

/// The most distinct outliers that are found on each side of a frame's values.
pub(crate) const MAX_OUTLIERS: usize = 3;

/// A jump between neighbouring codes is never a gap unless it is longer than this.
pub(crate) const MAX_ORDINARY_JUMP: u64 = 15;

/// The few lowest and the few highest distinct codes of a frame. Each list starts with the most
/// extreme code. If the frame has too few distinct codes, a list repeats its last one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ends {
    pub lowest: [i64; MAX_OUTLIERS + 1],
    pub highest: [i64; MAX_OUTLIERS + 1],
}

impl Ends {
    /// Lists the outliers, which are the codes that a gap separates from the bulk of the frame. The
    /// bulk is the range between the innermost codes of the two lists. A gap is a jump between
    /// neighbouring codes that is more than twice as long as the bulk.
    ///
    /// Leaving some codes out of a frame, other than its lowest and highest, can only shorten the
    /// bulk and lengthen the gaps. So if a sample that has those two gives no outliers, the whole
    /// frame has none.
    pub(crate) fn outliers(&self) -> impl Iterator<Item = i64> {
        let (low, high) = (self.lowest[MAX_OUTLIERS], self.highest[MAX_OUTLIERS]);
        let longest_jump = high.max(low).abs_diff(low).saturating_mul(2).max(MAX_ORDINARY_JUMP);
        [self.lowest, self.highest].into_iter().flat_map(move |list| {
            let innermost_gap =
                list.windows(2).rposition(|pair| pair[0].abs_diff(pair[1]) > longest_jump);
            list.into_iter().take(innermost_gap.map_or(0, |gap| gap + 1))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outliers(lowest: [i64; 4], highest: [i64; 4]) -> Vec<i64> {
        Ends { lowest, highest }.outliers().collect()
    }

    #[test]
    fn everything_beyond_the_innermost_gap_is_an_outlier() {
        assert_eq!(outliers([-9999, -9998, 0, 1], [500, 102, 101, 100]), [-9999, -9998, 500]);
    }

    #[test]
    fn a_jump_of_twice_the_bulk_is_not_a_gap() {
        assert_eq!(outliers([-202, -2, -1, 0], [103, 102, 101, 100]), [0; 0]);
        assert_eq!(outliers([-203, -2, -1, 0], [103, 102, 101, 100]), [-203]);
    }

    #[test]
    fn with_no_bulk_only_short_jumps_are_ordinary() {
        assert_eq!(outliers([0, 15, 15, 15], [15, 0, 0, 0]), [0; 0]);
        assert_eq!(outliers([0, 16, 16, 16], [16, 0, 0, 0]), [0, 16]);
    }
}
