//! Running a grid: which blocks are resident, and whose turn is next. A seeded generator makes
//! every choice, so a schedule can be repeated.

use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

use corosensei::stack::DefaultStack;
use fastrand::Rng;

use crate::HostKernel;
use crate::block::Block;

const STACK_BYTES: usize = 128 << 10;

/// The most threads that are resident at once. It allows 80 blocks of one warp, which is enough to
/// make a look-back need more than one trip to memory.
const MAX_RESIDENT_THREADS: u32 = 2560;

/// Fiber stacks that are kept for reuse. The lock is held for a whole launch, because the C++ side
/// keeps its state in globals, and so only one launch may run at a time.
static STACKS: Mutex<Vec<SpareStack>> = Mutex::new(Vec::new());

struct SpareStack(DefaultStack);

// SAFETY: a stack with no fiber on it is only memory.
unsafe impl Send for SpareStack {}

unsafe extern "C" {
    /// Defined in `cpp/table.cpp`.
    static mut harness_launch_id: u64;
}

/// Runs a grid to completion, or returns a message that says why it cannot finish.
///
/// # Safety
///
/// `arguments` must be valid for the kernel.
pub(crate) unsafe fn run_grid(
    kernel: &'static HostKernel,
    arguments: *const c_void,
    (block_count, threads): (u32, u32),
    rng: &mut Rng,
) -> Result<(), String> {
    let mut spare = STACKS.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: only kernels read it, and none runs without the lock on the stacks.
    unsafe { harness_launch_id += 1 };
    let most = MAX_RESIDENT_THREADS / threads;
    let resident_limit = [1, 2, rng.u32(1..=most), most][rng.usize(..4)] as usize;
    // Short turns mix the warps finely. Long ones let a warp run far ahead, past a missing barrier.
    let longest_turn = [8, 64, 100_000][rng.usize(..3)];
    let stall_odds = [u32::MAX, 400, 40][rng.usize(..3)];

    // CUDA promises no order in which blocks start.
    let mut waiting: Vec<_> = (0..block_count).rev().collect();
    if rng.bool() {
        rng.shuffle(&mut waiting);
    }
    let mut resident: Vec<Block> = Vec::new();
    // A stalled block runs again only when no other can.
    let mut stalled: Vec<Block> = Vec::new();
    let outcome = loop {
        while resident.len() + stalled.len() < resident_limit {
            let Some(index) = waiting.pop() else { break };
            let take = |_| match spare.pop() {
                Some(SpareStack(stack)) => stack,
                None => DefaultStack::new(STACK_BYTES).expect("memory for a stack"),
            };
            let stacks = (0..threads).map(take).collect();
            // SAFETY: the caller vouches for the arguments, and every block is gone on return.
            resident
                .push(unsafe { Block::new(kernel, arguments, (index, block_count), stacks, rng) });
        }
        match run_any(&mut resident, longest_turn, rng) {
            Err(problem) => break Err(problem),
            Ok(Some(ran)) if resident[ran].is_finished() => {
                spare.extend(resident.swap_remove(ran).into_stacks().map(SpareStack));
            }
            Ok(Some(ran)) if rng.u32(..stall_odds) == 0 && stalled.len() < 2 => {
                stalled.push(resident.swap_remove(ran));
            }
            Ok(Some(_)) => {}
            Ok(None) if !stalled.is_empty() => resident.append(&mut stalled),
            Ok(None) if resident.is_empty() => break Ok(()),
            Ok(None) => {
                let blocks: Vec<_> = resident.iter().take(4).map(Block::describe).collect();
                break Err(format!("deadlock: {}", blocks.join("; ")));
            }
        }
    };
    spare.extend(resident.into_iter().chain(stalled).flat_map(Block::into_stacks).map(SpareStack));
    outcome
}

/// Gives a turn to a random block that can run. Returns its index, or `None` if no block can run.
fn run_any(
    blocks: &mut [Block],
    longest_turn: u32,
    rng: &mut Rng,
) -> Result<Option<usize>, String> {
    let (first, count) = (rng.usize(..blocks.len().max(1)), blocks.len());
    for index in (first..first + count).map(|index| index % count) {
        if blocks[index].run(rng.u32(1..=longest_turn), rng)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
