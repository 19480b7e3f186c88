//! Working on several chunks at once, between a reader and a writer that each go in order.
//!
//! Each thread reads a chunk, works on it and writes it, so the chunk stays in one core's cache,
//! and memory holds no more chunks than there are threads.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{env, thread};

use crate::failure::{Failure, Result};

/// Reading and writing take turns, so more threads than this would only wait.
const MAX_THREADS: usize = 8;

/// The variable is the one that the library's own threads obey.
pub fn thread_count() -> usize {
    let asked = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    asked.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get).min(MAX_THREADS)
}

struct Reading<R> {
    read: R,
    next_ticket: u64,
    has_ended: bool,
}

struct Writing<W> {
    write: W,
    turn: u64,
    failure: Option<Failure>,
}

/// Runs a thread for each of `states`, until `read` gives `None`. The failure that comes back is
/// the one that a single thread would have met first.
pub fn run<S: Send, Job, Done>(
    states: Vec<S>,
    read: impl FnMut(&mut S) -> Result<Option<Job>> + Send,
    work: impl Fn(&mut S, Job) -> Result<Done> + Sync,
    write: impl FnMut(&mut S, Done) -> Result<()> + Send,
) -> Result<()> {
    let reading = Mutex::new(Reading { read, next_ticket: 0, has_ended: false });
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
            let (job, ticket) = ((reader.read)(&mut state).transpose(), reader.next_ticket);
            reader.has_ended = !matches!(job, Some(Ok(_)));
            reader.next_ticket += 1;
            drop(reader);

            let Some(job) = job else { return };
            let done = job.and_then(|job| work(&mut state, job));

            let must_wait = |writer: &mut Writing<_>| {
                writer.turn != ticket && !has_stopped.load(Ordering::Relaxed)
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
    thread::scope(|scope| {
        let mut states = states.into_iter();
        let own = states.next();
        // A thread that cannot be started only leaves more work for the others.
        states.for_each(|state| drop(thread::Builder::new().spawn_scoped(scope, || worker(state))));
        own.into_iter().for_each(worker);
    });
    lock(&writing).failure.take().map_or(Ok(()), Err)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
