//! Reading what comes before the chunks: the magic, the version, the header and any code table.

use std::io::Read;

use super::lookahead::Lookahead;
use super::section::{HEAD_BYTES, Head, PREAMBLE_BYTES, Tag, damaged, fault, number};
use super::{Header, MAGIC, VERSION, code_table};
use crate::{Error, Result};

pub(super) struct Front {
    pub version: u32,
    pub header: Header,
    /// The header's head, and then that of any code table.
    pub heads: Vec<Head>,
    /// The check of the header's head, from which every later one carries on.
    pub key: u32,
}

pub(super) fn read_front(input: &mut Lookahead<impl Read>) -> Result<Front> {
    let (version, preamble_check) = read_preamble(input)?;
    let (head, text) = read_section(input, preamble_check, Tag::HEADER, "header", 64)?;
    let (key, mut heads) = (head.check(preamble_check), vec![head]);
    let header = Header::from_text(&text, || {
        let (head, table) = read_section(input, key, Tag::CODE, "code table", 256)?;
        heads.push(head);
        code_table::parse(&table).ok_or_else(|| damaged("code table", "it is not a prefix code"))
    })?;
    Ok(Front { version, header, heads, key })
}

fn read_section(
    input: &mut Lookahead<impl Read>,
    key: u32,
    tag: Tag,
    name: &str,
    max_kib: u64,
) -> Result<(Head, Vec<u8>)> {
    let bytes = input.take(HEAD_BYTES as u64)?;
    let head =
        Head::parse(&bytes, key).ok_or_else(|| damaged(name, fault(bytes.len() < HEAD_BYTES)))?;
    if (head.tag, head.chunk, head.item_count) != (tag, 0, 0) {
        return Err(damaged(name, "it is missing"));
    }
    if head.byte_len() > max_kib << 10 {
        let len = head.byte_len();
        return Err(damaged(name, &format!("{len} bytes are over the limit of {max_kib} KiB")));
    }
    let body = input.take(head.byte_len())?;
    if !head.matches(&body) {
        return Err(damaged(name, fault((body.len() as u64) < head.byte_len())));
    }
    Ok((head, body))
}

/// Gives the version, and the check of the magic and the version.
fn read_preamble(input: &mut Lookahead<impl Read>) -> Result<(u32, u32)> {
    let bytes = input.take(PREAMBLE_BYTES as u64)?;
    let (magic, version) = bytes.split_at(bytes.len().min(MAGIC.len()));
    if magic.is_empty() || !MAGIC.starts_with(magic) {
        let hint = if magic.is_empty() { ": it is empty" } else { "" };
        return Err(Error::InvalidFile { reason: format!("not a .wb file{hint}") });
    }
    match number(version) {
        _ if bytes.len() < PREAMBLE_BYTES => Err(damaged("header", fault(true))),
        0 => Err(damaged("header", "there is no version 0")),
        version if version > VERSION.into() => Err(Error::NewerFile {
            feature: format!("format version {version}, and this release reads up to {VERSION}"),
        }),
        version => Ok((version as u32, crc32fast::hash(&bytes))),
    }
}
