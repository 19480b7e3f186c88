//! Reading the start of a file, which is everything before the chunks: the magic, the version, the
//! header and any code table.

use std::io::Read;

use super::lookahead::Lookahead;
use super::section::{HEAD_BYTES, Head, PREAMBLE_BYTES, Tag, damage_reason, damaged, read_le};
use super::{Header, MAGIC, VERSION, code_table};
use crate::{Error, Result};

/// What the start of a file holds.
pub(super) struct FileStart {
    pub version: u32,
    pub header: Header,
    /// The head of the header's section, and then that of the code table's, if there is one.
    pub heads: Vec<Head>,
    /// The CRC in the header's head. The CRC of every later head continues from it.
    pub crc_seed: u32,
}

pub(super) fn read_file_start(input: &mut Lookahead<impl Read>) -> Result<FileStart> {
    let (version, preamble_check) = read_preamble(input)?;
    let (head, text) = read_section(input, preamble_check, Tag::HEADER, "header", 64)?;
    let (crc_seed, mut heads) = (head.check(preamble_check), vec![head]);
    let header = Header::from_text(&text, || {
        let (head, table) = read_section(input, crc_seed, Tag::CODE, "code table", 256)?;
        heads.push(head);
        code_table::parse(&table).ok_or_else(|| damaged("code table", "it is not a prefix code"))
    })?;
    Ok(FileStart { version, header, heads, crc_seed })
}

/// Reads and checks a section that must have `tag`, and a body of at most `max_kib` KiB. Errors
/// call it `name`.
fn read_section(
    input: &mut Lookahead<impl Read>,
    crc_seed: u32,
    tag: Tag,
    name: &str,
    max_kib: u64,
) -> Result<(Head, Vec<u8>)> {
    let bytes = input.take(HEAD_BYTES as u64)?;
    let head = Head::parse(&bytes, crc_seed)
        .ok_or_else(|| damaged(name, damage_reason(bytes.len() < HEAD_BYTES)))?;
    if (head.tag, head.chunk, head.item_count) != (tag, 0, 0) {
        return Err(damaged(name, "it is missing"));
    }
    if head.byte_len() > max_kib << 10 {
        let len = head.byte_len();
        return Err(damaged(name, &format!("{len} bytes are over the limit of {max_kib} KiB")));
    }
    let body = input.take(head.byte_len())?;
    if !head.matches(&body) {
        return Err(damaged(name, damage_reason((body.len() as u64) < head.byte_len())));
    }
    Ok((head, body))
}

/// Reads the magic and the version. Returns the version, and the CRC of both.
fn read_preamble(input: &mut Lookahead<impl Read>) -> Result<(u32, u32)> {
    let bytes = input.take(PREAMBLE_BYTES as u64)?;
    let (magic, version) = bytes.split_at(bytes.len().min(MAGIC.len()));
    if magic.is_empty() || !MAGIC.starts_with(magic) {
        let hint = if magic.is_empty() { ": it is empty" } else { "" };
        return Err(Error::InvalidFile { reason: format!("not a .wb file{hint}") });
    }
    match read_le(version) {
        _ if bytes.len() < PREAMBLE_BYTES => Err(damaged("header", damage_reason(true))),
        0 => Err(damaged("header", "there is no version 0")),
        version if version > VERSION.into() => Err(Error::NewerFile {
            feature: format!("format version {version}, and this release reads up to {VERSION}"),
        }),
        version => Ok((version as u32, crc32fast::hash(&bytes))),
    }
}
