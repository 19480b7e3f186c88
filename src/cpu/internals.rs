//! For this repository's own tests, which take small inputs down the paths of other processors and
//! of large inputs. It is not part of the API, and may change in any release.

use std::cell::Cell;

/// What to do in place of the usual choices.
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
