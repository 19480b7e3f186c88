//! Emulating one thread block. Each CUDA thread is a fiber, which runs until it reaches a barrier,
//! a warp collective, an atomic access or a poll.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use fastrand::Rng;

use crate::HostKernel;

const LANES: usize = 32;

/// Why a thread stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wait {
    /// It only let other threads run, and can go on at once.
    Nothing,
    Barrier,
    Warp {
        kind: u32,
        value: u64,
    },
    /// It is polling, and waits for a store to any cell that blocks share.
    Store,
    Finished,
}

/// Identifies the running thread. It mirrors `Place` in `cpp/intrinsics.h`.
#[repr(C)]
struct Place {
    thread: u32,
    thread_count: u32,
    block: u32,
    block_count: u32,
    block_word: *mut u32,
}

unsafe extern "C" {
    static mut harness_place: Place;
}

thread_local! {
    /// The running fiber's handle for suspending itself.
    static YIELDER: Cell<*const Yielder<*const u64, Wait>> = const { Cell::new(ptr::null()) };
    /// How many stores to shared cells there have been.
    static STORES: Cell<u64> = const { Cell::new(0) };
}

/// Suspends the running fiber until the scheduler resumes it. Returns a pointer to the 32 values of
/// its warp's latest collective.
fn suspend(wait: Wait) -> *const u64 {
    let yielder = YIELDER.get();
    // SAFETY: only a running fiber gets here, and it set the pointer to its own yielder.
    let values = unsafe { &*yielder }.suspend(wait);
    YIELDER.set(yielder);
    values
}

#[unsafe(no_mangle)]
extern "C" fn harness_barrier() {
    suspend(Wait::Barrier);
}

#[unsafe(no_mangle)]
extern "C" fn harness_meet_warp(kind: u32, value: u64) -> *const u64 {
    suspend(Wait::Warp { kind, value })
}

#[unsafe(no_mangle)]
extern "C" fn harness_before_access() {
    suspend(Wait::Nothing);
}

#[unsafe(no_mangle)]
extern "C" fn harness_after_store() {
    STORES.set(STORES.get() + 1);
}

#[unsafe(no_mangle)]
extern "C" fn harness_pause() {
    suspend(Wait::Store);
}

struct Thread {
    fiber: Coroutine<*const u64, Wait, (), DefaultStack>,
    wait: Wait,
    /// The value of `STORES` when the thread started, or was last woken from polling.
    stores_seen: u64,
}

/// The state of one warp. Each of the three masks has a bit for each lane.
#[derive(Default)]
struct Warp {
    ready: u32,
    polling: u32,
    at_collective: u32,
    /// What each lane passed to the latest collective.
    values: [u64; LANES],
}

/// A block's shared memory. It has exactly the size that the kernel needs, so that AddressSanitizer
/// catches any access outside it.
struct SharedMemory(*mut u8, Layout);

impl SharedMemory {
    /// Allocates the memory and fills it with noise, so that a read before a write shows.
    fn poisoned(byte_len: usize, rng: &mut Rng) -> Self {
        let layout = Layout::from_size_align(byte_len.max(1), 16).expect("a kernel's storage");
        // SAFETY: the size is not zero, and the slice is the allocation.
        unsafe {
            let memory = alloc::alloc_zeroed(layout);
            assert!(!memory.is_null());
            rng.fill(std::slice::from_raw_parts_mut(memory, layout.size()));
            Self(memory, layout)
        }
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.0, self.1) }
    }
}

/// One resident thread block.
pub(crate) struct Block {
    index: u32,
    block_count: u32,
    threads: Vec<Thread>,
    warps: Vec<Warp>,
    at_barrier: usize,
    finished: usize,
    word: Box<u32>,
    _memory: SharedMemory,
}

impl Block {
    /// # Safety
    ///
    /// `arguments` must be valid for the kernel until the block is gone.
    pub(crate) unsafe fn new(
        kernel: &'static HostKernel,
        arguments: *const c_void,
        (index, block_count): (u32, u32),
        stacks: Vec<DefaultStack>,
        rng: &mut Rng,
    ) -> Self {
        let memory = SharedMemory::poisoned(kernel.storage_bytes as usize, rng);
        let storage = memory.0.cast();
        let start = |stack| Thread {
            fiber: Coroutine::with_stack(stack, move |yielder, _| {
                YIELDER.set(yielder);
                // SAFETY: the caller vouches for the arguments, and the storage has its size.
                unsafe { (kernel.run)(arguments, storage) }
            }),
            wait: Wait::Nothing,
            stores_seen: STORES.get(),
        };
        let threads: Vec<_> = stacks.into_iter().map(start).collect();
        let warps = threads.chunks(LANES).map(|_| Warp { ready: !0, ..Warp::default() }).collect();
        let word = Box::new(rng.u32(..));
        Self {
            index,
            block_count,
            threads,
            warps,
            at_barrier: 0,
            finished: 0,
            word,
            _memory: memory,
        }
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.finished == self.threads.len()
    }

    /// Picks a warp that can run, and resumes its lanes in random order, up to `steps` times in
    /// all. Returns whether any warp could run.
    pub(crate) fn run(&mut self, steps: u32, rng: &mut Rng) -> Result<bool, String> {
        self.wake_pollers();
        let (first, count) = (rng.usize(..self.warps.len()), self.warps.len());
        let mut warps = (first..first + count).map(|warp| warp % count);
        let Some(warp) = warps.find(|&warp| self.warps[warp].ready != 0) else { return Ok(false) };
        for _ in 0..steps {
            let (ready, from) = (self.warps[warp].ready, rng.u32(..32));
            if ready == 0 {
                break;
            }
            self.step(warp, ((ready.rotate_right(from).trailing_zeros() + from) % 32) as usize)?;
        }
        Ok(true)
    }

    /// Wakes the polling lanes that have not seen the latest store.
    ///
    /// A warp's polling lanes are woken together, and only once none of its lanes can run. If they
    /// woke separately they would have seen different stores, and some could sleep on while the
    /// rest wait for them at a collective.
    fn wake_pollers(&mut self) {
        for (warp, threads) in self.warps.iter_mut().zip(self.threads.chunks_mut(LANES)) {
            if warp.polling == 0 || warp.ready != 0 {
                continue;
            }
            for (lane, thread) in threads.iter_mut().enumerate() {
                if warp.polling >> lane & 1 != 0 && thread.stores_seen != STORES.get() {
                    thread.stores_seen = STORES.get();
                    warp.polling ^= 1 << lane;
                    warp.ready |= 1 << lane;
                }
            }
        }
    }

    /// Resumes one thread until it next waits, and releases any collective or barrier that this
    /// completes.
    fn step(&mut self, warp_index: usize, lane: usize) -> Result<(), String> {
        let thread_index = warp_index * LANES + lane;
        // SAFETY: one launch runs at a time, on one thread.
        unsafe {
            harness_place = Place {
                thread: thread_index as u32,
                thread_count: self.threads.len() as u32,
                block: self.index,
                block_count: self.block_count,
                block_word: &raw mut *self.word,
            };
        }
        let (warp, thread) = (&mut self.warps[warp_index], &mut self.threads[thread_index]);
        thread.wait = match thread.fiber.resume(warp.values.as_ptr()) {
            CoroutineResult::Yield(wait) => wait,
            CoroutineResult::Return(()) => Wait::Finished,
        };
        if thread.wait != Wait::Nothing {
            warp.ready ^= 1 << lane;
        }
        match thread.wait {
            Wait::Nothing => {}
            Wait::Barrier => self.at_barrier += 1,
            Wait::Warp { .. } => warp.at_collective |= 1 << lane,
            Wait::Store => warp.polling |= 1 << lane,
            Wait::Finished => self.finished += 1,
        }
        if warp.at_collective == !0 {
            self.release_warp(warp_index)?;
        }
        if self.at_barrier == self.threads.len() {
            self.at_barrier = 0;
            self.warps.iter_mut().for_each(|warp| warp.ready = !0);
        }
        Ok(())
    }

    /// Completes a collective that all 32 lanes have reached. It fails if they are not all at the
    /// same kind.
    fn release_warp(&mut self, warp_index: usize) -> Result<(), String> {
        let warp = &mut self.warps[warp_index];
        let mut first_kind = None;
        for (slot, thread) in warp.values.iter_mut().zip(&self.threads[warp_index * LANES..]) {
            match thread.wait {
                Wait::Warp { kind, value } if *first_kind.get_or_insert(kind) == kind => {
                    *slot = value
                }
                _ => return Err(format!("a warp of block {} met at two collectives", self.index)),
            }
        }
        (warp.at_collective, warp.ready) = (0, !0);
        Ok(())
    }

    /// Says what the block's threads are waiting for, for the report of a deadlock.
    pub(crate) fn describe(&self) -> String {
        let lanes = |mask: fn(&Warp) -> u32| -> u32 {
            self.warps.iter().map(|warp| mask(warp).count_ones()).sum()
        };
        format!(
            "block {}: {} at a barrier, {} at a warp collective, {} polling, {} finished",
            self.index,
            self.at_barrier,
            lanes(|warp| warp.at_collective),
            lanes(|warp| warp.polling),
            self.finished
        )
    }

    /// Abandons the block's threads, and returns their stacks for reuse.
    pub(crate) fn into_stacks(self) -> impl Iterator<Item = DefaultStack> {
        self.threads.into_iter().map(|mut thread| {
            // SAFETY: a kernel's stack frames own nothing, so they can be abandoned.
            unsafe { thread.fiber.force_reset() };
            thread.fiber.into_stack()
        })
    }
}
