//! Sorting the values that a frame keeps exactly into fills, which repeat, and literals.

use super::code::{Code, Frame};
use super::mask::Mask;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::adaptive::frame::{MAX_FILLS, MIN_FILL_REPEATS};

/// The values of a frame that have no code, and are stored exactly.
pub(super) struct ExactValues {
    /// The mask of each fill. Entries from `fill_count` on are `None`.
    fills: [Option<Mask>; MAX_FILLS],
    pub fill_count: usize,
    pub literals: Mask,
}

impl ExactValues {
    /// Divides the values into fills and literals. `planned` marks those that equal the plan's
    /// fill, and `others` marks the rest of the values that have no code.
    pub(super) fn classify<C: Code>(
        isa: Isa,
        patterns: &Frame<C>,
        planned: Mask,
        others: Mask,
    ) -> Self {
        let mut exact = Self { fills: [None; _], fill_count: 0, literals: others };
        if !planned.is_empty() {
            exact.add_fill(planned);
        }
        let same_as = |index: usize| Mask::equal(isa, patterns, patterns[index]) & others;
        let mut untried = others;
        for _ in 1..MAX_FILLS {
            if untried.is_empty() || untried.count() < MIN_FILL_REPEATS {
                break;
            }
            let same = untried.first_marked().map_or(Mask::NONE, same_as);
            untried = untried & !same;
            if same.count() >= MIN_FILL_REPEATS {
                exact.add_fill(same);
            }
        }
        if let (0, Some(first)) = (exact.fill_count, others.first_marked()) {
            exact.add_fill(same_as(first));
        }
        exact
    }

    fn add_fill(&mut self, marks: Mask) {
        self.fills[self.fill_count] = Some(marks);
        self.fill_count += 1;
        self.literals = self.literals & !marks;
    }

    /// Lists each mask that the frame stores, with the number of elements that follow it: one for a
    /// fill, and one for each marked value for the literals.
    pub(super) fn masks(&self) -> impl Iterator<Item = (&Mask, usize)> {
        let literals = (!self.literals.is_empty()).then(|| (&self.literals, self.literals.count()));
        self.fills[..self.fill_count].iter().flatten().map(|fill| (fill, 1)).chain(literals)
    }
}
