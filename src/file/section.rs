//! Sections, of which a file is made after its magic and version. Each is a head of 32 bytes,
//! followed by a body.

use std::fmt;

use super::{MAGIC, VERSION};
use crate::Error;

pub(super) const HEAD_BYTES: usize = 32;
/// The size of the magic and the version, with which a file starts.
pub(super) const PREAMBLE_BYTES: usize = MAGIC.len() + size_of::<u32>();
/// The limit on a section's body, and so on the memory that a reader needs to hold one.
pub(super) const MAX_BODY_BYTES: u64 = 64 << 20;
pub(crate) const MAX_CHUNK_BITS: u64 = 8 * MAX_BODY_BYTES;

/// The bytes of a head that its own CRC covers, which are all but that CRC.
const CHECKED_BYTES: usize = HEAD_BYTES - size_of::<u32>();

pub(super) fn preamble() -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes()].concat()
}

/// Continues the CRC-32 `before` over `bytes`.
pub(super) fn crc_after(before: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(before);
    hasher.update(bytes);
    hasher.finalize()
}

/// Reads a little-endian number of up to 8 bytes.
pub(super) fn read_le(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Four ASCII letters that say what a section is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tag(pub [u8; 4]);

impl Tag {
    pub(super) const HEADER: Self = Self(*b"HEAD");
    pub(super) const CODE: Self = Self(*b"CODE");
    pub(super) const RUNS: Self = Self(*b"runs");
    /// An empty section that comes before a chunk in which some frame has several fills. A release
    /// that cannot read such frames then asks for a newer one, instead of reporting damage.
    pub(super) const SEVERAL_FILLS: Self = Self(*b"FILS");
    pub(super) const CHUNK: Self = Self(*b"DATA");
    pub(super) const INDEX: Self = Self(*b"INDX");
    pub(super) const TRAILER: Self = Self(*b"TAIL");

    /// Whether a reader that does not know the section may skip it.
    pub(super) fn is_optional(self) -> bool {
        self.0[0].is_ascii_lowercase()
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.escape_ascii().fmt(formatter)
    }
}

/// The first 32 bytes of a section. A head has a CRC of its own, so that the length of the body can
/// be trusted before the body is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Head {
    pub tag: Tag,
    /// The number of items in a chunk, and zero in any other section.
    pub item_count: u32,
    pub bit_len: u64,
    /// How many chunks come before the section.
    pub chunk: u64,
    /// The CRC of the body.
    pub body_check: u32,
}

impl Head {
    /// Makes the head for a body that is whole bytes and holds no items.
    pub(super) fn of(tag: Tag, chunk: u64, body: &[u8]) -> Self {
        let (bit_len, body_check) = (body.len() as u64 * 8, crc32fast::hash(body));
        Self { tag, item_count: 0, bit_len, chunk, body_check }
    }

    /// Parses the head at the start of `bytes`, or returns `None` if it is cut short or damaged.
    /// Its CRC continues from `crc_seed`, which ties the section to its own file's header.
    pub(super) fn parse(bytes: &[u8], crc_seed: u32) -> Option<Self> {
        let bytes: &[u8; HEAD_BYTES] = bytes.first_chunk()?;
        let tag = Tag(*bytes.first_chunk()?);
        let (checked, check) = bytes.split_at(CHECKED_BYTES);
        let is_sound = tag.0.iter().all(u8::is_ascii_alphabetic)
            && u64::from(crc_after(crc_seed, checked)) == read_le(check);
        is_sound.then(|| Self {
            tag,
            item_count: read_le(&bytes[4..8]) as u32,
            bit_len: read_le(&bytes[8..16]),
            chunk: read_le(&bytes[16..24]),
            body_check: read_le(&bytes[24..28]) as u32,
        })
    }

    pub(super) fn to_bytes(self, crc_seed: u32) -> [u8; HEAD_BYTES] {
        let mut bytes = [0; HEAD_BYTES];
        bytes[..CHECKED_BYTES].copy_from_slice(&self.checked_bytes());
        bytes[CHECKED_BYTES..].copy_from_slice(&self.check(crc_seed).to_le_bytes());
        bytes
    }

    /// Returns the head's own CRC, continued from `crc_seed`.
    pub(super) fn check(self, crc_seed: u32) -> u32 {
        crc_after(crc_seed, &self.checked_bytes())
    }

    /// Returns the length of the body in bytes.
    pub(super) fn byte_len(self) -> u64 {
        self.bit_len.div_ceil(8)
    }

    /// Whether `body` has the length and the CRC that this head gives.
    pub(super) fn matches(self, body: &[u8]) -> bool {
        body.len() as u64 == self.byte_len() && crc32fast::hash(body) == self.body_check
    }

    fn checked_bytes(self) -> [u8; CHECKED_BYTES] {
        let mut bytes = [0; CHECKED_BYTES];
        bytes[..4].copy_from_slice(&self.tag.0);
        bytes[4..8].copy_from_slice(&self.item_count.to_le_bytes());
        bytes[8..16].copy_from_slice(&self.bit_len.to_le_bytes());
        bytes[16..24].copy_from_slice(&self.chunk.to_le_bytes());
        bytes[24..].copy_from_slice(&self.body_check.to_le_bytes());
        bytes
    }
}

/// Returns the words that say why a head or a body failed its check.
pub(super) fn damage_reason(is_short: bool) -> &'static str {
    if is_short { "the file is cut short" } else { "its checksum is wrong" }
}

/// Makes the error for damage to a part of the file that is not a chunk.
pub(crate) fn damaged(part: &str, reason: &str) -> Error {
    Error::InvalidFile { reason: format!("the {part} is damaged: {reason}") }
}
