//! Lets tests force the paths that other processors and larger inputs would take.

use std::cell::Cell;

/// Settings that replace the usual choice of instructions and of task size. With them a test can
/// run the code for other processors and for large inputs on a small input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Use the portable code, even if the processor has AVX2.
    pub portable: bool,
    /// Cut every call into tasks of about this many items, however few threads there are. A large
    /// call gets larger tasks, of about a 64th of its items.
    pub task_items: Option<usize>,
}

thread_local! {
    static CURRENT: Cell<Overrides> =
        const { Cell::new(Overrides { portable: false, task_items: None }) };
}

impl Overrides {
    /// Runs `work`, with these settings in force for the calls that it makes on this thread.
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
