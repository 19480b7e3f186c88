//! Reading what comes before the chunks: the magic, the version and the header.

use std::io::Read;

use super::lookahead::Lookahead;
use super::section::{HEAD_BYTES, Head, PREAMBLE_BYTES, Tag, damaged, fault, number};
use super::{Header, MAGIC, VERSION};
use crate::{Error, Result};

const MAX_HEADER_BYTES: u64 = 64 << 10;

/// Gives the header, its head, and that head's check, from which every later one carries on.
pub(super) fn read_front(input: &mut Lookahead<impl Read>) -> Result<(Header, Head, u32)> {
    let preamble_check = read_preamble(input)?;
    let bytes = input.take(HEAD_BYTES as u64)?;
    let head = Head::parse(&bytes, preamble_check)
        .filter(|head| (head.tag, head.chunk, head.item_count) == (Tag::HEADER, 0, 0))
        .ok_or_else(|| damaged("header", fault(bytes.len() < HEAD_BYTES)))?;
    if head.byte_len() > MAX_HEADER_BYTES {
        let len = head.byte_len();
        return Err(damaged("header", &format!("{len} bytes are over the limit of 64 KiB")));
    }
    let text = input.take(head.byte_len())?;
    if !head.matches(&text) {
        return Err(damaged("header", fault((text.len() as u64) < head.byte_len())));
    }
    Ok((Header::from_text(&text)?, head, head.check(preamble_check)))
}

/// Gives the check of the magic and the version.
fn read_preamble(input: &mut Lookahead<impl Read>) -> Result<u32> {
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
        _ => Ok(crc32fast::hash(&bytes)),
    }
}
