//! Working on several chunks at once, between a reader and a writer that each go in order.
//!
//! Each thread reads a chunk, works on it and writes it, so the chunk stays in one core's cache,
//! and memory holds no more chunks than there are threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use crate::cpu::shared::tasks::threads::lock;

struct Reading<R> {
    read: R,
    next_job: u64,
    has_ended: bool,
}

struct Writing<W, E> {
    write: W,
    turn: u64,
    failure: Option<E>,
}

/// Runs jobs on several threads, and keeps their results in order.
///
/// There is a thread for each of `states`, and the caller's is one of them. Each thread calls `read`
/// for a job, `work` to do it and `write` with the result, until `read` gives `None`. Only `work`
/// runs on several threads at once. The error that comes back is the one that a single thread would
/// have met first.
///
/// ```
/// use warpbits::array::streaming::in_order;
///
/// let (mut jobs, mut squares) = (1..5, Vec::new());
/// in_order(vec![(); 3], |_| Ok(jobs.next()), |_, job| Ok(job * job), |_, square| {
///     squares.push(square);
///     Ok::<(), warpbits::Error>(())
/// })?;
/// assert_eq!(squares, [1, 4, 9, 16]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn in_order<S: Send, Job, Done, E: Send>(
    states: Vec<S>,
    read: impl FnMut(&mut S) -> Result<Option<Job>, E> + Send,
    work: impl Fn(&mut S, Job) -> Result<Done, E> + Sync,
    write: impl FnMut(&mut S, Done) -> Result<(), E> + Send,
) -> Result<(), E> {
    let reading = Mutex::new(Reading { read, next_job: 0, has_ended: false });
    let writing = Mutex::new(Writing { write, turn: 0, failure: None });
    let (turn_changed, has_stopped) = (Condvar::new(), AtomicBool::new(false));
    let stop = || {
        has_stopped.store(true, Ordering::Relaxed);
        // Taking the lock keeps this from falling between another thread's test and its wait.
        drop(lock(&writing));
        turn_changed.notify_all();
    };

    let worker = |mut state: S| {
        let _on_panic = OnPanic(&stop);
        loop {
            let mut reader = lock(&reading);
            if reader.has_ended || has_stopped.load(Ordering::Relaxed) {
                return;
            }
            let (job, number) = ((reader.read)(&mut state).transpose(), reader.next_job);
            reader.has_ended = !matches!(job, Some(Ok(_)));
            reader.next_job += 1;
            drop(reader);

            let Some(job) = job else { return };
            let done = job.and_then(|job| work(&mut state, job));

            let must_wait = |writer: &mut Writing<_, _>| {
                writer.turn != number && !has_stopped.load(Ordering::Relaxed)
            };
            let mut writer = turn_changed
                .wait_while(lock(&writing), must_wait)
                .unwrap_or_else(PoisonError::into_inner);
            if has_stopped.load(Ordering::Relaxed) {
                return;
            }
            writer.failure = done.and_then(|done| (writer.write)(&mut state, done)).err();
            has_stopped.store(writer.failure.is_some(), Ordering::Relaxed);
            writer.turn += 1;
            drop(writer);
            turn_changed.notify_all();
        }
    };
    // These are not the pool's threads. One of those that waits takes on other work, and could take
    // a job whose turn comes after its own.
    thread::scope(|scope| {
        let mut states = states.into_iter();
        let own = states.next();
        // A thread that cannot be started only leaves more work for the others.
        states.for_each(|state| drop(thread::Builder::new().spawn_scoped(scope, || worker(state))));
        own.into_iter().for_each(worker);
    });
    lock(&writing).failure.take().map_or(Ok(()), Err)
}

/// Keeps the other threads from waiting for ever on one that has panicked.
struct OnPanic<'a>(&'a dyn Fn());

impl Drop for OnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0();
        }
    }
}
