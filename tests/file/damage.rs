//! Tests that damage to a file's bytes always gives an error, and never wrong values.

use std::io::Cursor;

use warpbits::file::Reader;
use warpbits::{ElementType, Error};

use crate::{counting, file_of, small_header};

const COUNT: usize = 13;

fn sound_files() -> impl Iterator<Item = Vec<u8>> {
    ["u9", "lossless"].into_iter().flat_map(|layout| {
        let shaped = small_header(layout).with_shape(&[COUNT as u64]).unwrap();
        [small_header(layout), shaped].map(|header| file_of(header, &counting(COUNT)))
    })
}

/// Where each of the three chunks starts, and then the index.
fn starts(file: &[u8]) -> Vec<usize> {
    let tags = file.windows(4).enumerate().filter(|(_, tag)| matches!(*tag, b"DATA" | b"INDX"));
    tags.map(|(offset, _)| offset).collect()
}

/// The chunks that can be read past every fault, all of which must be right.
fn salvage(file: &[u8]) -> Vec<u64> {
    let Ok(mut reader) = Reader::new(file) else { return Vec::new() };
    let mut chunks = Vec::new();
    loop {
        let mut values = Vec::<u16>::new();
        match reader.read(&mut values) {
            Ok(None) => return chunks,
            Ok(Some(items)) => {
                assert_eq!(values, counting(COUNT)[items.start as usize..items.end as usize]);
                chunks.push(items.start / 5);
            }
            Err(error) => {
                assert_eq!((reader.read(&mut values), values), (Err(error), vec![]));
                reader.recover().unwrap();
            }
        }
    }
}

/// Reading in order must fail. A range may still be read, but only rightly.
fn refusal(file: &[u8]) -> Error {
    for range in [0..5, 4..11, 12..13] {
        let values = Reader::new(Cursor::new(file))
            .and_then(|mut reader| reader.read_range::<u16>(range.clone()));
        if let Ok(values) = values {
            assert_eq!(values, counting(COUNT)[range.start as usize..range.end as usize]);
        }
    }
    Reader::new(file).and_then(|mut reader| reader.read_to_end::<u16>()).unwrap_err()
}

/// The chunk that holds the byte at `offset`, if one does.
fn chunk_at(starts: &[usize], offset: usize) -> Option<u64> {
    starts
        .windows(2)
        .position(|ends| (ends[0]..ends[1]).contains(&offset))
        .map(|chunk| chunk as u64)
}

#[track_caller]
fn assert_blames(error: &Error, blamed: Option<u64>) {
    if let Some(blamed) = blamed {
        let is_right = matches!(error, Error::DamagedChunk { chunk, items, .. } if *chunk == blamed && items.start == 5 * blamed);
        assert!(is_right, "chunk {blamed}: {error}");
    }
}

#[test]
fn a_cut_at_any_byte_is_an_error() {
    for file in sound_files() {
        let starts = starts(&file);
        for len in 0..file.len() {
            let cut = &file[..len];
            let error = refusal(cut);
            assert_blames(&error, chunk_at(&starts, len));
            assert_eq!(
                Reader::new(Cursor::new(cut)).and_then(|mut reader| reader.read_totals()),
                Err(error)
            );
            assert_eq!(salvage(cut).len(), starts[1..].iter().filter(|&&end| end <= len).count());
        }
    }
}

#[test]
fn any_flipped_bit_is_an_error_and_costs_one_chunk_at_most() {
    for file in sound_files() {
        let starts = starts(&file);
        for bit in 0..8 * file.len() {
            let mut flipped = file.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            let lost = chunk_at(&starts, bit / 8);
            assert_blames(&refusal(&flipped), lost);
            let kept = (0..3).filter(|&chunk| Some(chunk) != lost && bit / 8 >= starts[0]);
            assert_eq!(salvage(&flipped), kept.collect::<Vec<_>>(), "bit {bit}");
        }
    }
}

#[test]
fn a_lost_or_added_byte_is_an_error_and_spares_the_other_chunks() {
    for file in sound_files() {
        let starts = starts(&file);
        for offset in starts[0]..=file.len() {
            let (before, after) = file.split_at(offset);
            let changes = [
                Some([before, &[0xa5], after].concat()),
                after.get(1..).map(|rest| [before, rest].concat()),
            ];
            for changed in changes.into_iter().flatten() {
                let totals = Reader::new(Cursor::new(&changed)).unwrap().read_totals();
                assert_eq!(totals, Err(refusal(&changed)), "byte {offset}");
                let kept = salvage(&changed);
                assert!(
                    (0..3)
                        .all(|chunk| kept.contains(&chunk)
                            || Some(chunk) == chunk_at(&starts, offset))
                );
            }
        }
    }
}

#[test]
fn sound_chunks_in_the_wrong_place_are_an_error() {
    for file in sound_files() {
        let [first, second, third, index] = starts(&file)[..] else { panic!("three chunks") };
        let (front, back) = (&file[..first], &file[index..]);
        let chunks = [&file[first..second], &file[second..third], &file[third..index]];
        for order in [&[1, 0, 2][..], &[0, 2], &[0, 1], &[0, 0, 1, 2], &[0, 1, 2, 2], &[]] {
            let middle: Vec<_> = order.iter().flat_map(|&chunk| chunks[chunk]).copied().collect();
            let changed = [front, &middle, back].concat();
            refusal(&changed);
            assert!(salvage(&changed).is_sorted_by(|a, b| a < b));
        }
    }
}

#[test]
fn two_files_with_one_header_cannot_be_mixed() {
    let [ours, theirs] =
        [counting(COUNT), vec![7; COUNT]].map(|values| file_of(small_header("u9"), &values));
    let seam = starts(&ours)[1];
    let mixed = [&ours[..seam], &theirs[seam..]].concat();
    let error = Reader::new(&mixed[..]).unwrap().read_to_end::<u16>().unwrap_err();
    assert!(error.to_string().contains("does not match the sections before it"), "{error}");
}

#[test]
fn salvage_does_not_take_a_file_inside_the_payload_for_its_own() {
    let header = |chunk_len| {
        let header =
            warpbits::file::Header::new("u8".parse().unwrap(), &[ElementType::U8]).unwrap();
        header.with_chunk_len(chunk_len).unwrap()
    };
    for inner_chunk_len in [4, 1000] {
        let inner = file_of(header(inner_chunk_len), &[7u8; 20]);
        let mut outer = file_of(header(1000), &inner);
        let first = starts(&outer)[0];
        outer[first + 9] ^= 1;
        let mut reader = Reader::new(&outer[..]).unwrap();
        assert!(reader.read_packed().is_err());
        assert_eq!((reader.recover(), reader.read_packed()), (Ok(()), Ok(None)));
        assert_eq!(reader.totals().unwrap().item_count, inner.len() as u64);
    }
}

#[test]
fn salvage_finds_the_next_chunk_after_the_end_has_been_sought() {
    let header = warpbits::file::Header::new("u8".parse().unwrap(), &[ElementType::U8]).unwrap();
    let mut file = file_of(header.with_chunk_len(100).unwrap(), &[7u8; 400]);
    let second = starts(&file)[1];
    file.drain(second - 5..second);
    let mut reader = Reader::new(Cursor::new(file)).unwrap();
    assert!(reader.read_totals().is_err() && reader.read_packed().is_err());
    reader.recover().unwrap();
    assert_eq!(reader.read_packed().unwrap().unwrap().items, 100..200);
}
