//! The sizes that the host path works in.

/// The items that pass through every step together. Their lanes and codes stay in the first-level
/// cache, and memory is asked for the next ones soon enough to keep it busy.
pub(crate) const TILE_ITEMS: usize = 512;

/// The fewest items worth handing to another thread. The quickest layouts pack them in about the
/// time that it takes to wake one.
pub(crate) const TASK_ITEMS: usize = 256 << 10;

/// The items in a task of an adaptive layout, which takes longer over each. Its frames wait in a
/// buffer for their place in the output, and at this size stay in the second-level cache.
pub(crate) const FRAME_TASK_ITEMS: usize = 64 << 10;

/// More tasks than threads, so that a thread that starts late or is held up delays no other.
pub(crate) const TASKS_PER_THREAD: usize = 8;

/// Tasks start on a multiple of this many items, so that threads share no cache line of an array.
pub(crate) const TASK_ALIGNMENT_ITEMS: usize = 4096;

/// How far ahead of its work a loop asks for memory. The processor's own prefetcher stops at the
/// end of each page.
pub(crate) const PREFETCH_BYTES: usize = 2048;

/// The bytes of a batch's arrays that one thread takes at a time. As with [`TASK_ITEMS`], fewer would
/// not be worth waking a thread for.
pub(crate) const BATCH_TASK_BYTES: usize = 512 << 10;
