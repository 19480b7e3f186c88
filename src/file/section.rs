//! The frame around every part of a file: a head of 32 bytes, then a body.

use std::fmt;

use super::{MAGIC, VERSION};
use crate::Error;

pub(super) const HEAD_BYTES: usize = 32;
pub(super) const PREAMBLE_BYTES: usize = MAGIC.len() + size_of::<u32>();
/// No body is longer, so a reader never needs more than this to hold one.
pub(super) const MAX_BODY_BYTES: u64 = 64 << 20;
pub(crate) const MAX_CHUNK_BITS: u64 = 8 * MAX_BODY_BYTES;

/// The bytes of a head that its own check covers.
const CHECKED_BYTES: usize = HEAD_BYTES - size_of::<u32>();

pub(super) fn preamble() -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes()].concat()
}

/// The CRC-32 of `bytes`, carried on from that of what came before them.
pub(super) fn crc_after(before: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(before);
    hasher.update(bytes);
    hasher.finalize()
}

/// The little-endian number that `bytes`, at most 8, spell.
pub(super) fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Four ASCII letters that say what a section is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tag(pub [u8; 4]);

impl Tag {
    pub(super) const HEADER: Self = Self(*b"HEAD");
    pub(super) const CODE: Self = Self(*b"CODE");
    pub(super) const RUNS: Self = Self(*b"runs");
    /// It is empty, and stands before a chunk in which some frame has several fills. A release that
    /// cannot read those then says so, where it would otherwise report damage.
    pub(super) const SEVERAL_FILLS: Self = Self(*b"FILS");
    pub(super) const CHUNK: Self = Self(*b"DATA");
    pub(super) const INDEX: Self = Self(*b"INDX");
    pub(super) const TRAILER: Self = Self(*b"TAIL");

    /// Whether a reader that does not know the section may pass over it.
    pub(super) fn is_optional(self) -> bool {
        self.0[0].is_ascii_lowercase()
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.escape_ascii().fmt(formatter)
    }
}

/// A head has a check of its own, so that the length is trusted before anything is read by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Head {
    pub tag: Tag,
    /// Zero except in a chunk.
    pub item_count: u32,
    pub bit_len: u64,
    /// How many chunks come before the section.
    pub chunk: u64,
    pub body_check: u32,
}

impl Head {
    /// The head of a section that is whole bytes and no items.
    pub(super) fn of(tag: Tag, chunk: u64, body: &[u8]) -> Self {
        let (bit_len, body_check) = (body.len() as u64 * 8, crc32fast::hash(body));
        Self { tag, item_count: 0, bit_len, chunk, body_check }
    }

    /// The head that `bytes` start with, if its check holds. That is carried on from `key`, which
    /// ties the section to its own file's header.
    pub(super) fn parse(bytes: &[u8], key: u32) -> Option<Self> {
        let bytes: &[u8; HEAD_BYTES] = bytes.first_chunk()?;
        let tag = Tag(*bytes.first_chunk()?);
        let (checked, check) = bytes.split_at(CHECKED_BYTES);
        let is_sound = tag.0.iter().all(u8::is_ascii_alphabetic)
            && u64::from(crc_after(key, checked)) == number(check);
        is_sound.then(|| Self {
            tag,
            item_count: number(&bytes[4..8]) as u32,
            bit_len: number(&bytes[8..16]),
            chunk: number(&bytes[16..24]),
            body_check: number(&bytes[24..28]) as u32,
        })
    }

    pub(super) fn to_bytes(self, key: u32) -> [u8; HEAD_BYTES] {
        let mut bytes = [0; HEAD_BYTES];
        bytes[..CHECKED_BYTES].copy_from_slice(&self.checked_bytes());
        bytes[CHECKED_BYTES..].copy_from_slice(&self.check(key).to_le_bytes());
        bytes
    }

    pub(super) fn check(self, key: u32) -> u32 {
        crc_after(key, &self.checked_bytes())
    }

    pub(super) fn byte_len(self) -> u64 {
        self.bit_len.div_ceil(8)
    }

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

/// Why a head or a body is not sound.
pub(super) fn fault(is_short: bool) -> &'static str {
    if is_short { "the file is cut short" } else { "its checksum is wrong" }
}

/// Damage to a section that is not a chunk.
pub(crate) fn damaged(part: &str, reason: &str) -> Error {
    Error::InvalidFile { reason: format!("the {part} is damaged: {reason}") }
}
