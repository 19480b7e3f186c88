//! Running a call's tasks on rayon's threads.

use std::error::Error;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use super::internals::Overrides;
use super::tuning::{TASK_ALIGNMENT_ITEMS, TASK_ITEMS, TASKS_PER_THREAD};

/// A division of a call's items into one or more tasks.
#[derive(Clone, Copy)]
pub(super) struct Tasks {
    item_count: usize,
    task_items: usize,
}

impl Tasks {
    pub(super) fn new(item_count: usize) -> Self {
        let task_items = match Overrides::current().task_items {
            Some(task_items) => task_items.max(item_count / 64),
            // A small call does not so much as start the pool.
            None if item_count < 2 * TASK_ITEMS || thread_count() == 1 => item_count,
            None => {
                let task_count = (item_count / TASK_ITEMS).min(thread_count() * TASKS_PER_THREAD);
                item_count.div_ceil(task_count).next_multiple_of(TASK_ALIGNMENT_ITEMS)
            }
        };
        Self { item_count, task_items: task_items.max(1) }
    }

    /// The items of each task. With no items there is one empty task.
    pub(super) fn ranges(self) -> impl ExactSizeIterator<Item = Range<usize>> {
        let Self { item_count, task_items } = self;
        (0..item_count.div_ceil(task_items).max(1)).map(move |task| {
            let start = task * task_items;
            start..start + task_items.min(item_count - start)
        })
    }
}

/// Does `work` on each job, and gives the results to `gather` in the jobs' order. A single job runs
/// on this thread, with no allocation.
pub(super) fn map<J: Send, R: Send>(
    jobs: impl ExactSizeIterator<Item = J>,
    work: impl Fn(J) -> R + Sync,
    gather: impl FnMut(R),
) {
    if jobs.len() <= 1 {
        return jobs.map(work).for_each(gather);
    }
    let slots: Vec<_> = jobs.map(|job| Mutex::new((Some(job), None))).collect();
    for_each_index(slots.len(), &|index| {
        let (job, result) = &mut *slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        *result = job.take().map(&work);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.1).for_each(gather);
}

/// The caller works too, so the first task waits for no thread to wake.
fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count);
    let drain = || std::iter::from_fn(take).for_each(work);
    match thread_count().min(count) {
        1 => drain(),
        threads => rayon_core::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| drain()));
            drain();
        }),
    }
}

/// The threads of the pool that the caller runs in, or else of the global one. If that cannot be
/// started there is only the caller's.
fn thread_count() -> usize {
    // Left to start the pool itself, rayon panics when the system refuses it a thread.
    static GLOBAL: LazyLock<usize> =
        LazyLock::new(|| match rayon_core::ThreadPoolBuilder::new().build_global() {
            Err(refused) if refused.source().is_some() => 1,
            // "Already started" is also the answer after someone else has tried and failed.
            _ => std::panic::catch_unwind(rayon_core::current_num_threads).unwrap_or(1),
        });
    match rayon_core::current_thread_index() {
        Some(_) => rayon_core::current_num_threads(),
        None => *GLOBAL,
    }
}
