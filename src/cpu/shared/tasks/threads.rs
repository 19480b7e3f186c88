//! Running a call's tasks on rayon's threads.

use std::error::Error;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::cpu::shared::overrides::Overrides;
use crate::cpu::shared::tuning::{
    FRAME_TASK_ITEMS, TASK_ALIGNMENT_ITEMS, TASK_ITEMS, TASKS_PER_THREAD,
};
use crate::float_mode::in_default_mode;
use crate::layout::adaptive::frame::FRAME_VALUES;
use crate::process::FirstUser;

/// The process whose threads rayon's pools have.
static POOL_OWNER: FirstUser = FirstUser::new();
/// The threads of its global pool, for a forked child to start as many of its own.
static GLOBAL_THREADS: AtomicUsize = AtomicUsize::new(1);

/// A division of a call's items into one or more tasks.
#[derive(Clone, Copy)]
pub(crate) struct Tasks {
    item_count: usize,
    task_items: usize,
}

impl Tasks {
    pub(crate) fn new(item_count: usize) -> Self {
        Self::cut(item_count, TASK_ITEMS, 1, |threads| {
            let task_count = (item_count / TASK_ITEMS).min(threads * TASKS_PER_THREAD);
            item_count.div_ceil(task_count).next_multiple_of(TASK_ALIGNMENT_ITEMS)
        })
    }

    /// Tasks of whole adaptive frames.
    pub(crate) fn of_frames(item_count: usize) -> Self {
        Self::cut(item_count, FRAME_TASK_ITEMS, FRAME_VALUES, |_| FRAME_TASK_ITEMS)
    }

    /// Tasks of `shared(threads)` items, if there are threads and `least` items for two of them.
    fn cut(
        item_count: usize,
        min_items: usize,
        unit: usize,
        task_size: impl Fn(usize) -> usize,
    ) -> Self {
        let task_items = match Overrides::current().task_items {
            Some(task_items) => task_items.max(item_count / 64).next_multiple_of(unit),
            // A small call does not so much as start the pool.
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

/// Does `work` on each job, and gives the results to `gather` in the jobs' order. Threads draw the
/// jobs in that order, as they come free. A single job runs on this thread, with no allocation.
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

/// A panic on another thread reaches the caller anyway, so poison tells nothing new.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// SegmentCursor `work` on up to `most` threads at once. The caller's is one, so that some of the work waits
/// for no thread to wake.
fn on_threads(max_threads: usize, work: &(dyn Fn() + Sync)) {
    // A thread starts in the float mode of the one that started it.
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

/// The threads of the pool that the caller runs in, or else of the global one. If that cannot be
/// started there is only the caller's.
pub(crate) fn thread_count() -> usize {
    // Left to start the pool itself, rayon panics when the system refuses it a thread.
    static GLOBAL: LazyLock<usize> =
        LazyLock::new(|| match rayon_core::ThreadPoolBuilder::new().build_global() {
            Err(refused) if refused.source().is_some() => 1,
            // "Already started" is also the answer after someone else has tried and failed.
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
