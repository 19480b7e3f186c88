//! The running account of a file's sections, from which its index and trailer follow.
//!
//! A writer keeps it to make those two, and a reader keeps the same one to check them.

use super::section::{HEAD_BYTES, Head, PREAMBLE_BYTES, Tag, number};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Trailer {
    pub item_count: u64,
    pub bit_len: u64,
    pub index_offset: u64,
    /// Covers every earlier head, so sections of two files with one header cannot be mixed.
    pub digest: u32,
}

impl Trailer {
    pub(super) fn parse(body: &[u8]) -> Option<Self> {
        (body.len() == TRAILER_BODY_BYTES).then(|| Self {
            item_count: number(&body[..8]),
            bit_len: number(&body[8..16]),
            index_offset: number(&body[16..24]),
            digest: number(&body[24..]) as u32,
        })
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        let numbers = [self.item_count, self.bit_len, self.index_offset].map(u64::to_le_bytes);
        [numbers.as_flattened(), &self.digest.to_le_bytes()].concat()
    }
}

/// A place between two chunks.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    /// The chunks before it.
    pub chunk: u64,
    /// Where the next chunk's sections start.
    pub byte_offset: u64,
    /// The bits in the streams before it.
    pub bit_offset: u64,
}

/// The places before chunks 0, `stride`, 2 `stride` and so on.
#[derive(Clone, Debug)]
pub(super) struct Index {
    bytes: Vec<u8>,
    stride: u64,
}

impl Index {
    /// The index of `chunk_count` chunks, if `bytes` have its length.
    pub(super) fn parse(bytes: Vec<u8>, chunk_count: u64) -> Option<Self> {
        let stride = chunk_count.div_ceil(MAX_INDEX_ENTRIES).next_power_of_two();
        let byte_len = chunk_count.div_ceil(stride) * ENTRY_BYTES as u64;
        (bytes.len() as u64 == byte_len).then_some(Self { bytes, stride })
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The last listed place that is not after `chunk`, which must exist.
    pub(super) fn place_before(&self, chunk: u64) -> Place {
        let position = chunk / self.stride;
        let entry = &self.bytes[position as usize * ENTRY_BYTES..][..ENTRY_BYTES];
        let (byte_offset, bit_offset) = (number(&entry[..8]), number(&entry[8..]));
        Place { chunk: position * self.stride, byte_offset, bit_offset }
    }

    fn push(&mut self, place: Place) {
        if place.chunk == self.stride * MAX_INDEX_ENTRIES {
            let kept = self.bytes.chunks(ENTRY_BYTES).step_by(2);
            self.bytes = kept.flatten().copied().collect();
            self.stride *= 2;
        }
        if place.chunk.is_multiple_of(self.stride) {
            self.bytes.extend(place.byte_offset.to_le_bytes());
            self.bytes.extend(place.bit_offset.to_le_bytes());
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Ledger {
    /// After the last chunk so far.
    pub place: Place,
    pub item_count: u64,
    /// `None` once a reader has passed over sections, and so cannot check the file as a whole.
    pub whole: Option<Whole>,
}

#[derive(Clone, Debug)]
pub(super) struct Whole {
    pub index: Index,
    byte_len: u64,
    index_offset: u64,
    digest: u32,
}

impl Ledger {
    /// The account of a file that so far has these heads: the header's, and any code table's.
    pub(super) fn new(front: &[Head]) -> Self {
        let index = Index { bytes: Vec::new(), stride: 1 };
        let whole = Whole { index, byte_len: PREAMBLE_BYTES as u64, index_offset: 0, digest: 0 };
        let mut ledger = Self { place: Place::default(), item_count: 0, whole: Some(whole) };
        front.iter().for_each(|&head| ledger.record(head));
        ledger
    }

    /// The account of a reader that has jumped to `place`.
    pub(super) fn from_place(place: Place, item_count: u64) -> Self {
        Self { place, item_count, whole: None }
    }

    pub(super) fn record(&mut self, head: Head) {
        if let Some(whole) = &mut self.whole {
            match head.tag {
                Tag::CHUNK => whole.index.push(self.place),
                Tag::INDEX => whole.index_offset = whole.byte_len,
                _ => {}
            }
            whole.digest = head.check(whole.digest);
            whole.byte_len += HEAD_BYTES as u64 + head.byte_len();
            if matches!(head.tag, Tag::HEADER | Tag::CODE | Tag::CHUNK) {
                self.place.byte_offset = whole.byte_len;
            }
        }
        if head.tag == Tag::CHUNK {
            self.place.chunk += 1;
            self.place.bit_offset = self.place.bit_offset.saturating_add(head.bit_len);
            self.item_count += u64::from(head.item_count);
        }
    }

    /// The trailer that must follow, once the index has been recorded.
    pub(super) fn trailer(&self) -> Option<Trailer> {
        let &Whole { index_offset, digest, .. } = self.whole.as_ref()?;
        let (item_count, bit_len) = (self.item_count, self.place.bit_offset);
        Some(Trailer { item_count, bit_len, index_offset, digest })
    }
}
