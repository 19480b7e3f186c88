//! One resident block: its threads as fibers, and what each is waiting for.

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
    Nothing,
    Barrier,
    Warp {
        kind: u32,
        value: u64,
    },
    /// Until some cell that blocks share has changed.
    Store,
    Finished,
}

/// `Place` in `cpp/intrinsics.h`.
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
    static YIELDER: Cell<*const Yielder<*const u64, Wait>> = const { Cell::new(ptr::null()) };
    /// How many stores to shared cells there have been.
    static STORES: Cell<u64> = const { Cell::new(0) };
}

/// Hands control to the scheduler. It comes back with the values of the warp's last collective.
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
    /// The count of stores when it last began to poll.
    stores_seen: u64,
}

#[derive(Default)]
struct Warp {
    /// A bit for each lane.
    ready: u32,
    polling: u32,
    at_collective: u32,
    values: [u64; LANES],
}

/// Exactly the kernel's size, so that AddressSanitizer sees a step outside it.
struct SharedMemory(*mut u8, Layout);

impl SharedMemory {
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

    /// Runs one warp, in random order of lanes, for up to `steps`. Returns whether any could run.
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

    /// A warp's pollers wake together, once none of its lanes can run. Woken apart, they would have
    /// seen different stores, and some could sleep on while the rest wait for them at a collective.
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

    pub(crate) fn into_stacks(self) -> impl Iterator<Item = DefaultStack> {
        self.threads.into_iter().map(|mut thread| {
            // SAFETY: a kernel's frames own nothing, so they can be abandoned.
            unsafe { thread.fiber.force_reset() };
            thread.fiber.into_stack()
        })
    }
}
