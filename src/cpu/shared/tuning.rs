//! The sizes that tune the CPU path, each with its reason.

/// The items in a tile, which pass through every step together. At this size their lanes and codes
/// stay in the first-level cache, and the next tile is prefetched soon enough to keep memory busy.
pub(crate) const TILE_ITEMS: usize = 512;

/// The fewest items worth handing to another thread. The quickest layouts pack them in about the
/// time that it takes to wake one.
pub(crate) const TASK_ITEMS: usize = 256 << 10;

/// The items in a task of an adaptive layout. There are fewer, because each item takes longer. A
/// task's frames wait in a buffer until their place in the output is known, and at this size they
/// stay in the second-level cache.
pub(crate) const FRAME_TASK_ITEMS: usize = 64 << 10;

/// The items in a task of a compact layout, which are enough to pay for clearing its working memory.
pub(crate) const TILE_TASK_ITEMS: usize = 128 << 10;

/// A call has up to this many tasks for each thread, so that the others can take over the work of a
/// thread that starts late or is held up.
pub(crate) const TASKS_PER_THREAD: usize = 8;

/// Tasks start on a multiple of this many items, so that threads share no cache line of an array.
pub(crate) const TASK_ALIGNMENT_ITEMS: usize = 4096;

/// How far ahead of its work a loop prefetches. The processor's own prefetcher stops at the end of
/// each page.
pub(crate) const PREFETCH_BYTES: usize = 2048;

/// The bytes of a batch's arrays that one thread takes at a time. As with [`TASK_ITEMS`], fewer would
/// not be worth waking a thread for.
pub(crate) const BATCH_TASK_BYTES: usize = 512 << 10;
