//! The kernel that stuffs a JPEG scan.

use super::{Entry, Shape};

/// An item is a word. The queue holds a tile in which one byte in sixteen is `ff`, where compressed
/// data has one in 256.
pub const SHAPE: Shape =
    Shape { threads: 512, thread_items: 16, queue_bytes: 34 * 1024, min_blocks: 2 };

pub fn entry(Shape { threads, thread_items, queue_bytes, min_blocks }: Shape) -> Entry {
    let class = format!("Stuff<{threads}, {thread_items}, {queue_bytes}, {min_blocks}>");
    Entry { name: "stuff".into(), class }
}
