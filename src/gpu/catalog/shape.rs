//! How a kernel divides its work.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub threads: u32,
    pub thread_items: u32,
    pub queue_bytes: u32,
    /// The blocks that should fit on a multiprocessor, which caps the registers.
    pub min_blocks: u32,
}

impl Shape {
    /// Even no items make one tile, which finishes the stream.
    pub fn tile_count(self, item_count: usize) -> usize {
        item_count.div_ceil((self.threads * self.thread_items) as usize).max(1)
    }
}

/// The four numbers as C++ template arguments.
impl std::fmt::Display for Shape {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { threads, thread_items, queue_bytes, min_blocks } = self;
        write!(formatter, "{threads}, {thread_items}, {queue_bytes}, {min_blocks}")
    }
}
