//! Tests on files that have good checksums but that this release did not write: those of a newer
//! release, and those whose contents are inconsistent.

use std::io::Cursor;

use warpbits::file::Reader;
use warpbits::{Error, Result};

use crate::forge::Forge;
use crate::{file_of, small_header};

const HEADER: &str = "layout=u8\norder=lsb\nelements=u16\nchunk=5\n";

fn forge(header: &str) -> Forge {
    Forge::new(header.as_bytes())
}

fn read(file: &[u8]) -> Result<Vec<u16>> {
    Reader::new(file)?.read_to_end()
}

#[test]
fn the_writer_follows_the_specification() {
    let forged = forge(HEADER).chunk(5, 40, &[1, 2, 3, 4, 5]).chunk(1, 8, &[6]).finish();
    assert_eq!(forged, file_of(small_header("u8"), &[1u16, 2, 3, 4, 5, 6]));
}

#[test]
fn optional_keys_and_sections_are_passed_over() {
    let mut forge = forge(&format!(".units=K\n{HEADER}.rounding=later\n"));
    forge.section(*b"note", b"first").chunk(5, 40, &[1; 5]).section(*b"seEK", &[]).chunk(
        1,
        8,
        &[6],
    );
    let mut file = forge.section(*b"note", b"last").finish();
    assert_eq!(read(&file).unwrap(), [1, 1, 1, 1, 1, 6]);
    assert_eq!(Reader::new(Cursor::new(&file)).unwrap().read_range::<u16>(5..6).unwrap(), [6]);

    let note = file.windows(4).position(|bytes| bytes == b"last").unwrap();
    file[note] ^= 1;
    assert!(read(&file).is_err());
}

#[test]
fn what_is_newer_is_refused_by_name() {
    let mut version = forge(HEADER).finish();
    version[8] = 7;
    let table =
        forge(HEADER).chunk(5, 40, &[1; 5]).section(*b"Huff", &[1]).chunk(1, 8, &[6]).finish();
    let ranged = Reader::new(Cursor::new(&table)).unwrap().read_range::<u16>(5..6);
    assert_eq!(ranged, read(&table));
    for (file, name) in [
        (version, "version 7"),
        (table, "`Huff` section"),
        (forge(&format!("{HEADER}filter=shuffle\n")).finish(), "key `filter`"),
        (forge(&HEADER.replace("=u8", "=u8/future")).finish(), "layout `u8/future`"),
        (forge(&HEADER.replace("u16", "u128")).finish(), "type `u128`"),
    ] {
        let error = read(&file).unwrap_err();
        assert!(
            matches!(error, Error::NewerFile { .. }) && error.to_string().contains(name),
            "{error}"
        );
    }
}

#[test]
fn false_claims_are_refused_before_anything_is_allocated() {
    let with = |line: &str| forge(&format!("{HEADER}{line}\n"));
    let adaptive = || forge(&HEADER.replace("=u8", "=lossless"));
    for (file, reason) in [
        (with(&format!(".pad={}", "x".repeat(64 << 10))).finish(), "limit of 64 KiB"),
        (with(&format!("shape=1{}", ",1".repeat(64))).finish(), "limit of 64"),
        (with("shape=4294967296,4294967296").finish(), "limit of 2^50"),
        (with("shape=1000000000000").finish(), "chunk 0 (items 0..5) is damaged: it is missing"),
        (with("shape=-1").finish(), "cannot hold `-1`"),
        (with("chunk=5").finish(), "`chunk` twice"),
        (with("fill=1").finish(), "+nan"),
        (with(".title=\x1b[2J").finish(), "printable"),
        (with("shape=7").chunk(4, 32, &[0; 4]).finish(), "the header calls for 5"),
        (forge(&HEADER.replace("=5", "=8388609")).finish(), "1 to 8388608"),
        (forge(&HEADER.replace("=5", "=0")).finish(), "1 to 8388608"),
        (forge(&HEADER.replace("order=lsb\n", "")).finish(), "no `order`"),
        (forge(&HEADER.replace("=u8", "=u17")).finish(), "cannot be used"),
        (forge(HEADER).chunk(u32::MAX, 8 << 32, &[]).finish(), "limit of 64 MiB"),
        (forge(HEADER).chunk(6, 48, &[0; 6]).finish(), "it has 6 items"),
        (forge(HEADER).chunk(0, 0, &[]).finish(), "it has 0 items"),
        (forge(HEADER).chunk(5, 32, &[0; 4]).finish(), "do not take 32 bits"),
        (forge(HEADER).chunk(1, 8, &[0]).chunk(1, 8, &[0]).finish(), "no chunk can follow"),
        (adaptive().chunk(5, 8 << 25, &[]).finish(), "cut short"),
        (adaptive().chunk(5, 16, &[0xff, 0xff]).finish(), "chunk 0 (items 0..5) is damaged"),
        (adaptive().chunk(5, 24, &[0, 0, 0]).finish(), "end before its stream does"),
    ] {
        let error = read(&file).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_false_index_or_trailer_gives_no_wrong_range() {
    let changes: [fn(&mut Forge); 5] = [
        |forge| forge.index.rotate_left(16),
        |forge| forge.index[16..24].fill(0xff),
        |forge| forge.index.truncate(16),
        |forge| forge.item_count += 1,
        |forge| forge.item_count = 1 << 40,
    ];
    for change in changes {
        let mut forge = forge(HEADER);
        change(forge.chunk(5, 40, &[1; 5]).chunk(1, 8, &[6]));
        let file = forge.finish();
        assert!(read(&file).is_err());
        assert!(Reader::new(Cursor::new(file)).unwrap().read_range::<u16>(5..6).is_err());
    }
}
