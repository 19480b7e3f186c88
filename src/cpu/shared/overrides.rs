//! Lets tests force the paths that other processors and larger inputs would take.

use std::cell::Cell;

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

    pub(crate) fn current() -> Self {
        CURRENT.get()
    }
}
