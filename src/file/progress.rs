//! Tracking the sections of a file as they are written or read, and the index and the trailer that
//! follow from them.
//!
//! A writer uses this to build the index and the trailer. A reader tracks the sections in the same
//! way, and checks that the file's index and trailer are the ones that it would have built.

use super::section::{HEAD_BYTES, Head, PREAMBLE_BYTES, Tag, read_le};

/// Past this many chunks the index lists every second one, then every fourth, and so on. So it
/// takes at most 1 MiB, in the file and in memory, whatever the size of the array.
const MAX_INDEX_ENTRIES: u64 = 1 << 16;
const ENTRY_BYTES: usize = 16;
const TRAILER_BODY_BYTES: usize = 28;
pub(super) const TRAILER_BYTES: usize = HEAD_BYTES + TRAILER_BODY_BYTES;

/// The sizes that a file's trailer gives.
///
/// ```
/// # use warpbits::{ElementType, file::{Header, Reader, Writer}};
/// # let header = Header::new("u4".parse()?, &[ElementType::U8])?.with_chunk_len(2)?;
/// # let mut writer = Writer::new(Vec::new(), header)?;
/// # writer.write(&[1u8, 2, 3])?;
/// # let file = writer.finish()?;
/// // `file` has the `u8` values 1, 2 and 3 as `u4`, in chunks of two.
/// let mut reader = Reader::new(&file[..])?;
/// reader.read_to_end::<u8>()?;
/// let totals = reader.totals().expect("the trailer has been read");
/// assert_eq!((totals.item_count, totals.chunk_count, totals.bit_len), (3, 2, 12));
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The items in the array.
    pub item_count: u64,
    /// The chunks that hold them.
    pub chunk_count: u64,
    /// The bits in the chunks' streams.
    pub bit_len: u64,
    /// The size of the whole file.
    pub byte_len: u64,
}

/// The body of a file's last section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Trailer {
    pub item_count: u64,
    pub bit_len: u64,
    pub index_offset: u64,
    /// A CRC of every earlier head. It catches a mix of sections from two files that have the same
    /// header.
    pub digest: u32,
}

impl Trailer {
    pub(super) fn parse(body: &[u8]) -> Option<Self> {
        (body.len() == TRAILER_BODY_BYTES).then(|| Self {
            item_count: read_le(&body[..8]),
            bit_len: read_le(&body[8..16]),
            index_offset: read_le(&body[16..24]),
            digest: read_le(&body[24..]) as u32,
        })
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        let numbers = [self.item_count, self.bit_len, self.index_offset].map(u64::to_le_bytes);
        [numbers.as_flattened(), &self.digest.to_le_bytes()].concat()
    }
}

/// A position in the file, between two chunks.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    /// The number of chunks before it.
    pub chunk: u64,
    /// Where the next chunk's sections start.
    pub byte_offset: u64,
    /// The number of bits in the streams of the chunks before it.
    pub bit_offset: u64,
}

/// A file's index, in its stored form. It lists the positions before chunks 0, `stride`,
/// `2 * stride` and so on.
#[derive(Clone, Debug)]
pub(super) struct Index {
    bytes: Vec<u8>,
    stride: u64,
}

impl Index {
    /// Takes the stored index of `chunk_count` chunks, or returns `None` if it has the wrong
    /// length.
    pub(super) fn parse(bytes: Vec<u8>, chunk_count: u64) -> Option<Self> {
        let stride = chunk_count.div_ceil(MAX_INDEX_ENTRIES).next_power_of_two();
        let byte_len = chunk_count.div_ceil(stride) * ENTRY_BYTES as u64;
        (bytes.len() as u64 == byte_len).then_some(Self { bytes, stride })
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns the last listed position that is not after the start of `chunk`, which must exist.
    pub(super) fn position_before(&self, chunk: u64) -> Position {
        let entry_number = chunk / self.stride;
        let entry = &self.bytes[entry_number as usize * ENTRY_BYTES..][..ENTRY_BYTES];
        let (byte_offset, bit_offset) = (read_le(&entry[..8]), read_le(&entry[8..]));
        Position { chunk: entry_number * self.stride, byte_offset, bit_offset }
    }

    /// Adds the position before the next chunk, if the stride calls for it. When the index is full,
    /// it drops every second entry and doubles the stride.
    fn push(&mut self, position: Position) {
        if position.chunk == self.stride * MAX_INDEX_ENTRIES {
            let kept = self.bytes.chunks(ENTRY_BYTES).step_by(2);
            self.bytes = kept.flatten().copied().collect();
            self.stride *= 2;
        }
        if position.chunk.is_multiple_of(self.stride) {
            self.bytes.extend(position.byte_offset.to_le_bytes());
            self.bytes.extend(position.bit_offset.to_le_bytes());
        }
    }
}

/// How far a writer or a reader has come in a file.
#[derive(Clone, Debug)]
pub(super) struct Progress {
    /// The position after the last chunk so far.
    pub position: Position,
    pub item_count: u64,
    /// `None` once a reader has skipped sections, since it then cannot check the file as a whole.
    pub whole: Option<WholeFile>,
}

/// What can be known only by seeing every section from the start of the file.
#[derive(Clone, Debug)]
pub(super) struct WholeFile {
    pub chunk_index: Index,
    byte_len: u64,
    index_offset: u64,
    digest: u32,
}

impl Progress {
    /// Starts after the sections with these heads: the header, and any code table.
    pub(super) fn new(initial_heads: &[Head]) -> Self {
        let chunk_index = Index { bytes: Vec::new(), stride: 1 };
        let whole =
            WholeFile { chunk_index, byte_len: PREAMBLE_BYTES as u64, index_offset: 0, digest: 0 };
        let mut progress =
            Self { position: Position::default(), item_count: 0, whole: Some(whole) };
        initial_heads.iter().for_each(|&head| progress.record(head));
        progress
    }

    /// Starts at `position`, after `item_count` items, for a reader that has jumped there.
    pub(super) fn from_position(position: Position, item_count: u64) -> Self {
        Self { position, item_count, whole: None }
    }

    /// Moves past the section with this head.
    pub(super) fn record(&mut self, head: Head) {
        if let Some(whole) = &mut self.whole {
            match head.tag {
                Tag::CHUNK => whole.chunk_index.push(self.position),
                Tag::INDEX => whole.index_offset = whole.byte_len,
                _ => {}
            }
            whole.digest = head.check(whole.digest);
            whole.byte_len += HEAD_BYTES as u64 + head.byte_len();
            if matches!(head.tag, Tag::HEADER | Tag::CODE | Tag::CHUNK) {
                self.position.byte_offset = whole.byte_len;
            }
        }
        if head.tag == Tag::CHUNK {
            self.position.chunk += 1;
            self.position.bit_offset = self.position.bit_offset.saturating_add(head.bit_len);
            self.item_count += u64::from(head.item_count);
        }
    }

    /// Returns the trailer that must follow the sections so far, of which the index must be the
    /// last. It is `None` if any were skipped.
    pub(super) fn trailer(&self) -> Option<Trailer> {
        let &WholeFile { index_offset, digest, .. } = self.whole.as_ref()?;
        let (item_count, bit_len) = (self.item_count, self.position.bit_offset);
        Some(Trailer { item_count, bit_len, index_offset, digest })
    }
}
