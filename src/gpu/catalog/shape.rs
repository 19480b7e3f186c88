//! The shape of a kernel: the compile-time sizes by which it divides its work among blocks.

/// A block of `threads` threads processes a tile, and each thread takes `thread_items` items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub threads: u32,
    pub thread_items: u32,
    /// The size of the queue in shared memory, through which the tile's bits pass.
    pub queue_bytes: u32,
    /// The number of blocks that should fit on a multiprocessor at once. It limits the registers
    /// that the compiler gives each thread.
    pub min_blocks: u32,
}

impl Shape {
    /// Returns the number of tiles for `item_count` items. An empty call still has one tile,
    /// because the last tile records where the stream ends.
    pub fn tile_count(self, item_count: usize) -> usize {
        item_count.div_ceil((self.threads * self.thread_items) as usize).max(1)
    }
}

/// Prints the four numbers as C++ template arguments.
impl std::fmt::Display for Shape {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { threads, thread_items, queue_bytes, min_blocks } = self;
        write!(formatter, "{threads}, {thread_items}, {queue_bytes}, {min_blocks}")
    }
}
