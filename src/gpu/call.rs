//! The description of one call by device addresses and lengths, from which the kernels' arguments
//! are made.

use bytemuck::Zeroable;

use super::abi;
pub use super::abi::Regions;
use crate::Padding;
use crate::layout::index::INDEX_SHIFT;

/// An array in device memory. The default is no array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Array {
    /// The device address of the first element.
    pub address: u64,
    /// The number of elements. For an array of records or a table, it is the number of bytes.
    pub len: usize,
}

/// Tells a launch where to find its stream, its status, its scratch, and any index or segments.
/// Start from `Call::default()`, and set the members that you need.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Call {
    /// The address of the stream's 32-bit words.
    pub words: u64,
    /// When writing, the number of bits that the words can hold. When reading, the stream's length.
    pub capacity_bits: u64,
    /// The address of the launch's [`Status`](super::raw::Status).
    pub status: u64,
    /// When reading, the address of the status that the stream was written with, or zero for none.
    /// The read then takes the stream's length from that status, and fails if the write failed.
    pub writer_status: u64,
    /// The bit to start at. Giving one clears the status's error. `None` starts where the last
    /// launch with this status ended.
    pub start_bit: Option<u64>,
    /// Working memory, in 64-bit cells. It needs no clearing, but launches that overlap in time
    /// must not share it.
    pub scratch: Array,
    /// The stream's index, in 64-bit entries, if it has one. A write fills it and a read uses it.
    pub index: Array,
    /// The padding after each segment, if there are segments.
    pub padding: Option<Padding>,
    /// The number of items in each segment, if all are equal. If it is zero, `segment_ends` is
    /// used.
    pub segment_len: usize,
    /// For each segment, the number of the item after its last, in 64 bits.
    pub segment_ends: Array,
    /// Where a write stores the bit offsets of its segments, in 64 bits each.
    pub segment_offsets: Array,
}

impl Call {
    /// Builds the argument of the `begin` kernel, and the description of the stream for the kernel
    /// that follows it. The scratch must have at least `TICKET_CELLS` cells.
    pub(crate) fn arguments(&self) -> (abi::Beginning, abi::Stream) {
        let tile_cells = self.scratch.len.saturating_sub(abi::TICKET_CELLS) as u64;
        let beginning = abi::Beginning {
            status: self.status,
            writer: self.writer_status,
            capacity_bits: self.capacity_bits,
            // `NOWHERE` means "resume", so an explicit start is clamped below it. No stream is
            // anywhere near that long, so no valid start is lost.
            start_bit: self.start_bit.map_or(abi::NOWHERE, |bit| bit.min(abi::NOWHERE - 1)),
            scratch: self.scratch.address,
            tile_cells,
            ..Zeroable::zeroed()
        };
        let (version, padding_unit) = match self.padding {
            Some(padding) if padding.is_wide() => {
                (abi::WIDE_PADDING_VERSION, padding.unit_bits().ilog2())
            }
            padding => (abi::VERSION, padding.map_or(0, Padding::unit_bits)),
        };
        let stream = abi::Stream {
            version,
            host_reads_fault_only: 0,
            status: self.status,
            words: self.words,
            capacity_bits: self.capacity_bits,
            scratch: self.scratch.address,
            tile_cells,
            index: self.index.address,
            index_len: self.index.len as u64,
            index_shift: INDEX_SHIFT,
            padding_unit: padding_unit as u16,
            padding_ones: self.padding.is_some_and(Padding::ones).into(),
            segment_len: self.segment_len as u64,
            segment_ends: self.segment_ends.address,
            segment_count: self.segment_ends.len as u64,
            segment_offsets: self.segment_offsets.address,
            segment_offsets_len: self.segment_offsets.len as u64,
        };
        (beginning, stream)
    }
}

/// One array and its stream, for a [`Launcher`](super::Launcher). Every address is in device
/// memory. Start from the default.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ArrayCall {
    /// The address of the values, which is aligned for their type.
    pub values: u64,
    /// The number of items.
    pub item_count: usize,
    /// The address of the stream, which is aligned to 4 bytes.
    pub stream: u64,
    /// The room in the stream when writing, of which only whole 32-bit words are used. When reading
    /// it is the stream's length, and all of the word in which it ends may be loaded.
    pub stream_bytes: u64,
    /// An index of 64-bit entries to write or to read by. A read with none builds any that it
    /// needs.
    pub index: Array,
    /// The address of the call's [`Outcome`](super::raw::Outcome).
    pub outcome: u64,
    /// 64-bit cells that no launch running at the same time uses. They need no clearing.
    pub scratch: Array,
}

/// Where the launches of a batch find its arrays and their streams. Start from the default.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct BatchCall {
    /// The number of arrays.
    pub count: usize,
    /// An upper bound on the sum of the arrays' lengths in bytes. It sets the size of the launch,
    /// so keep it close. Arrays that need more tiles than it allows for all fail.
    pub max_value_bytes: u64,
    /// The arrays, each aligned for its elements.
    pub values: Regions,
    /// The streams, each aligned to 4 bytes. A write uses only the whole 32-bit words of each
    /// piece. A read may load all of the word in which a piece ends.
    pub streams: Regions,
    /// When writing: the address of `count + 1` 64-bit numbers, or zero. If it is given, the streams
    /// are written end to end in the buffer of `streams`, whose tables are not used. Each stream
    /// starts on a 32-bit word. The numbers receive each stream's byte offset, and then the end.
    pub stream_offsets: u64,
    /// For a variable-length code, the index of each stream: [`code_index_len`](crate::code_index_len)
    /// 64-bit entries. A write fills them if they are given, and a read is then faster. Other
    /// layouts ignore them.
    pub indexes: Regions,
    /// The address of `count` 64-bit numbers, or zero. They receive the bytes that each stream takes,
    /// or zero where an array has failed.
    pub stream_byte_lens: u64,
    /// The address of `count` [outcomes](super::raw::Outcome).
    pub outcomes: u64,
    /// 64-bit cells that no launch running at the same time uses. They must be aligned to 16 bytes,
    /// and need no clearing.
    pub scratch: Array,
}
