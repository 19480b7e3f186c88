//! Processes several chunks in parallel, while reading and writing them in order.
//!
//! Each thread reads a chunk, works on it and writes it, so the chunk stays in one core's cache,
//! and memory holds no more chunks than there are threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use crate::cpu::shared::tasks::threads::lock;

/// The input side, which one thread uses at a time. Jobs are numbered as they are read.
struct Reading<R> {
    read: R,
    next_job: u64,
    has_ended: bool,
}

/// The output side, which one thread uses at a time.
struct Writing<W, E> {
    write: W,
    /// The number of the job whose result must be written next.
    turn: u64,
    failure: Option<E>,
}

/// Runs jobs on several threads, and keeps their results in order.
///
/// There is a thread for each of `states`, including the calling thread. Each one calls `read` to
/// get a job, `work` to do it and `write` with the result, until `read` returns `None`. Calls to
/// `work` run in parallel. Calls to `read` run one at a time, as do calls to `write`. If several
/// jobs fail, the error of the earliest is returned.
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
        // Avoid a lost wake-up. A thread holds this lock from checking `has_stopped` until it
        // waits, so once the lock has been taken, each thread either will see the flag or is
        // already waiting.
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
            has_stopped.fetch_or(writer.failure.is_some(), Ordering::Relaxed);
            writer.turn += 1;
            drop(writer);
            turn_changed.notify_all();
        }
    };
    // Use dedicated threads, because rayon's could deadlock. A rayon thread that waits inside
    // `work` steals other tasks. If it stole another of these loops, it would wait there for the
    // turn of a later job, while its own earlier job could never finish.
    thread::scope(|scope| {
        let mut states = states.into_iter();
        let own = states.next();
        // If a thread cannot be spawned, the others do its share of the jobs.
        states.for_each(|state| drop(thread::Builder::new().spawn_scoped(scope, || worker(state))));
        own.into_iter().for_each(worker);
    });
    lock(&writing).failure.take().map_or(Ok(()), Err)
}

/// Calls a function if the thread panics. It is used to wake the other threads, which would
/// otherwise wait for ever for their turn.
struct OnPanic<'a>(&'a dyn Fn());

impl Drop for OnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0();
        }
    }
}
