//! For this repository's own utility and tests. It is not part of the API, and may change in any
//! release.

use std::cell::Cell;

pub use super::widths::{WidthCounts, width_counts};
use crate::layout::adaptive::Codec;
use crate::{ElementType, Input, Result};

/// Follows the frames of an adaptive stream until they hold `max_count` values, one is short or the
/// input ends between two. Gives their values, up to `max_count`, and the bit at which they end.
pub fn adaptive_extent(
    input: Input<'_>,
    element: ElementType,
    max_count: usize,
) -> Result<(usize, u64)> {
    let extent = Codec::lossless(element).extent(input, max_count)?;
    Ok((extent.value_count.min(max_count), extent.end_bit))
}

/// What to do in place of the usual choices, so that a test can take small inputs down the paths of
/// other processors and of large inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Use no instruction that is chosen at run time.
    pub portable: bool,
    /// Cut every call into tasks of about this many items, however few threads there are.
    pub task_items: Option<usize>,
}

thread_local! {
    static CURRENT: Cell<Overrides> =
        const { Cell::new(Overrides { portable: false, task_items: None }) };
}

impl Overrides {
    /// Applies them to the calls that `work` makes on this thread.
    pub fn apply<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(Overrides);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _restore = Restore(CURRENT.replace(self));
        work()
    }

    pub(super) fn current() -> Self {
        CURRENT.get()
    }
}
