//! Running a call's tasks on rayon's threads.

use std::error::Error;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::cpu::shared::overrides::Overrides;
use crate::cpu::shared::tuning::{
    FRAME_TASK_ITEMS, TASK_ALIGNMENT_ITEMS, TASK_ITEMS, TASKS_PER_THREAD, TILE_TASK_ITEMS,
};
use crate::float_mode::in_default_mode;
use crate::layout::adaptive::frame::FRAME_VALUES;
use crate::process::FirstUser;

/// The process that owns rayon's threads. A forked child inherits the pools but not their threads.
static POOL_OWNER: FirstUser = FirstUser::new();
/// The size of that process's global pool. A forked child starts this many threads of its own.
static GLOBAL_THREADS: AtomicUsize = AtomicUsize::new(1);

/// A division of a call's items into one or more tasks.
#[derive(Clone, Copy)]
pub(crate) struct Tasks {
    item_count: usize,
    task_items: usize,
}

impl Tasks {
    /// Divides the items into a few tasks for each thread, or into one task if they are few.
    pub(crate) fn new(item_count: usize) -> Self {
        Self::of_units(item_count, 1)
    }

    /// The same, in multiples of `unit` items, which must divide [`TASK_ALIGNMENT_ITEMS`].
    pub(crate) fn of_units(item_count: usize, unit: usize) -> Self {
        Self::cut(item_count, TASK_ITEMS, unit, |threads| {
            let task_count = (item_count / TASK_ITEMS).min(threads * TASKS_PER_THREAD);
            item_count.div_ceil(task_count).next_multiple_of(TASK_ALIGNMENT_ITEMS)
        })
    }

    /// Divides the items into tasks of whole adaptive frames.
    pub(crate) fn of_frames(item_count: usize) -> Self {
        Self::cut(item_count, FRAME_TASK_ITEMS, FRAME_VALUES, |_| FRAME_TASK_ITEMS)
    }

    /// Divides `part_count` parts, of `part_items` items each, into tasks. Their ranges count parts.
    pub(crate) fn of_parts(part_count: usize, part_items: usize) -> Self {
        let items =
            Self::cut(part_count.saturating_mul(part_items), TILE_TASK_ITEMS, part_items, |_| {
                TILE_TASK_ITEMS
            });
        Self { item_count: part_count, task_items: items.task_items / part_items }
    }

    /// Makes tasks of `task_size(threads)` items. There is only one task if there is only one
    /// thread, or if two tasks could not have `min_items` each. A size that a test sets is rounded
    /// up to a multiple of `unit`.
    fn cut(
        item_count: usize,
        min_items: usize,
        unit: usize,
        task_size: impl Fn(usize) -> usize,
    ) -> Self {
        let task_items = match Overrides::current().task_items {
            Some(task_items) => task_items.max(item_count / 64).next_multiple_of(unit),
            // The size is tested first, so that a small call does not even start the pool.
            None if item_count < 2 * min_items || thread_count() == 1 => item_count,
            None => task_size(thread_count()),
        };
        Self { item_count, task_items: task_items.max(unit) }
    }

    /// The items of each task. With no items there is one empty task.
    pub(crate) fn ranges(self) -> impl ExactSizeIterator<Item = Range<usize>> {
        let Self { item_count, task_items } = self;
        (0..item_count.div_ceil(task_items).max(1)).map(move |task| {
            let start = task * task_items;
            start..start + task_items.min(item_count - start)
        })
    }
}

/// Runs `work` on each job in parallel, and then passes the results to `gather` in the jobs' order.
/// Each thread takes the next job when it comes free. A single job runs on the calling thread, with
/// no allocation.
pub(crate) fn map<J, R: Send>(
    jobs: impl ExactSizeIterator<Item = J> + Send,
    work: impl Fn(J) -> R + Sync,
    gather: impl FnMut(R),
) {
    let job_count = jobs.len();
    if job_count <= 1 {
        return jobs.map(work).for_each(gather);
    }
    let jobs = Mutex::new(jobs.enumerate());
    let results = Mutex::new(Vec::from_iter((0..job_count).map(|_| None)));
    on_threads(job_count, &|| {
        for (index, job) in std::iter::from_fn(|| lock(&jobs).next()) {
            let result = work(job);
            lock(&results)[index] = Some(result);
        }
    });
    lock(&results).drain(..).flatten().for_each(gather);
}

/// Locks a mutex, and ignores poisoning. A panic on another thread reaches the caller anyway.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on up to `max_threads` threads at once. The calling thread is one of them, so that
/// work begins without waiting for another thread to wake.
fn on_threads(max_threads: usize, work: &(dyn Fn() + Sync)) {
    // A thread inherits the float mode of the one that started it, which may not be the default.
    let work = || in_default_mode(work);
    match thread_count().min(max_threads) {
        1 => work(),
        threads if !POOL_OWNER.is_this_process() => thread::scope(|scope| {
            // A thread that cannot be started only leaves more work for the others.
            (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
            work();
        }),
        threads => rayon_core::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| work()));
            work();
        }),
    }
}

/// The number of threads in the pool that the caller runs in, or else in the global pool. It is 1
/// if the global pool cannot be started.
pub(crate) fn thread_count() -> usize {
    // Start the pool explicitly. If rayon starts it on demand, it panics when the system refuses it
    // a thread.
    static GLOBAL: LazyLock<usize> =
        LazyLock::new(|| match rayon_core::ThreadPoolBuilder::new().build_global() {
            Err(refused) if refused.source().is_some() => 1,
            // Rayon also answers "already started" after another caller has tried and failed, and
            // using the pool then panics.
            _ => std::panic::catch_unwind(rayon_core::current_num_threads).unwrap_or(1),
        });
    if !POOL_OWNER.is_this_process() {
        GLOBAL_THREADS.load(Ordering::Relaxed)
    } else if rayon_core::current_thread_index().is_some() {
        rayon_core::current_num_threads()
    } else {
        GLOBAL_THREADS.store(*GLOBAL, Ordering::Relaxed);
        *GLOBAL
    }
}
