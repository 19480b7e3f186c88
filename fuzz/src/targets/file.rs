//! Reads `.wb` files that are damaged, or forged with good checksums. The reader must return an
//! error or the right values.

#[path = "../../../tests/file/forge.rs"]
mod forge;

use std::io::Cursor;

use arbitrary::{Result, Unstructured};
use forge::Forge;
use warpbits::file::{Header, Reader, Writer};
use warpbits::{ElementType, Layout, PrefixCode};

const LAYOUTS: &[&str] = &[
    "u8",
    "i0",
    "bits3,u5",
    "q4:0..1+nan",
    "e4m3fn",
    "lossless",
    "abs:0.5",
    "q4:0..1/rice1",
    "q4:0..1/huffman",
];
const TAGS: &[[u8; 4]] =
    &[*b"note", *b"Need", *b"HEAD", *b"DATA", *b"INDX", *b"TAIL", *b"CODE", *b"runs"];

pub fn run(input: &[u8]) -> Result<()> {
    let mut choices = Unstructured::new(input);
    let layout = *choices.choose(LAYOUTS)?;
    let chunk_len = choices.int_in_range(1..=9)?;
    if choices.arbitrary()? {
        check_damaged(layout, chunk_len, &mut choices)
    } else {
        check_reads_agree(&forged(layout, chunk_len, &mut choices)?);
        Ok(())
    }
}

fn header(layout: &str) -> Header {
    let mut layout: Layout = layout.parse().unwrap();
    if layout.needs_prefix_code() {
        layout = layout
            .with_prefix_code(PrefixCode::from_counts(&[9, 1, 1, 5, 1, 1, 2, 3, 1], 6).unwrap())
            .unwrap();
    }
    Header::new(layout, &[ElementType::F32]).unwrap()
}

/// The bit patterns of each chunk that can be read past every fault, by its first value, and
/// whether there was any fault.
fn salvage(file: &[u8]) -> (Vec<(usize, Vec<u32>)>, bool) {
    let Ok(mut reader) = Reader::new(file) else { return (Vec::new(), true) };
    let (mut chunks, mut has_fault, mut end) = (Vec::new(), false, 0);
    let field_count = reader.header().elements().len();
    // Each turn passes a head or more, but for the last few.
    for _ in 0..file.len() / 16 + 4 {
        let mut values = Vec::<f32>::new();
        match reader.read(&mut values) {
            Ok(None) => return (chunks, has_fault),
            Ok(Some(items)) => {
                assert!(items.start >= end && (has_fault || items.start == end));
                end = items.end;
                chunks.push((items.start as usize * field_count, bytemuck::cast_vec(values)));
            }
            Err(warpbits::Error::Misuse { .. }) => return (chunks, true),
            Err(_) if reader.recover().is_err() => return (chunks, true),
            Err(_) => has_fault = true,
        }
    }
    panic!("salvage does not end");
}

/// Each item as a range of its own, where that can be read.
fn ranges(file: &[u8]) -> Vec<Option<Vec<u32>>> {
    let mut reader = Reader::new(Cursor::new(file)).ok();
    let mut range = |item| reader.as_mut()?.read_range::<f32>(item..item + 1).ok();
    (0..24).map(|item| range(item).map(bytemuck::cast_vec)).collect()
}

fn check_damaged(layout: &str, chunk_len: usize, choices: &mut Unstructured<'_>) -> Result<()> {
    let header = header(layout);
    let (count, field_count) = (choices.int_in_range(0..=24)?, header.elements().len());
    let mut header = header.with_chunk_len(chunk_len).unwrap();
    if choices.arbitrary()? {
        header = header.with_shape(&[count as u64]).unwrap();
    }
    let scale = if layout == "i0" { 0.0 } else { 1.0 / 48.0 };
    let values: Vec<_> = (0..count * field_count).map(|index| index as f32 * scale).collect();
    let mut writer = Writer::new(Vec::new(), header).unwrap();
    writer.write(&values).unwrap();
    let sound = writer.finish().unwrap();
    let expected: Vec<u32> =
        bytemuck::cast_vec(Reader::new(&sound[..]).unwrap().read_to_end::<f32>().unwrap());

    let mut file = sound.clone();
    while !choices.is_empty() && !file.is_empty() && file.len() < 4 * sound.len() {
        let start = choices.choose_index(file.len())?;
        let end = file.len().min(start + choices.int_in_range(0..=255)?);
        match choices.int_in_range(0..=3)? {
            0 => file[start] ^= choices.arbitrary::<u8>()?,
            1 => drop(file.drain(start..end)),
            2 => file[start..end].fill(0),
            _ => {
                let (place, copy) = (choices.choose_index(file.len())?, file[start..end].to_vec());
                file.splice(place..place, copy);
            }
        }
    }
    let (chunks, has_fault) = salvage(&file);
    assert_eq!(has_fault, file != sound);
    for (first, values) in chunks {
        assert_eq!(values, expected[first..][..values.len()]);
    }
    for (item, values) in ranges(&file).into_iter().enumerate() {
        assert!(
            values.is_none_or(|values| values == expected[item * field_count..][..field_count])
        );
    }
    Ok(())
}

/// Mostly as a writer would make it, so that one false part is reached.
fn forged(layout: &str, chunk_len: usize, choices: &mut Unstructured<'_>) -> Result<Vec<u8>> {
    let elements = if layout.contains(',') { "f32,f32" } else { "f32" };
    let mut text = format!("layout={layout}\norder=msb\nelements={elements}\nchunk={chunk_len}\n")
        .into_bytes();
    for _ in 0..choices.int_in_range(0..=2)? {
        let key = choices.choose(&["shape=", "fill=", ".meaning=", "layout=", ""])?;
        let len = choices.int_in_range(0..=24)?;
        let start = choices.choose_index(text.len())? * usize::from(key.is_empty());
        let end = if key.is_empty() { &b""[..] } else { b"\n" };
        text.splice(
            start..start,
            [key.as_bytes(), choices.bytes(len.min(choices.len()))?, end].concat(),
        );
    }
    let width = layout.parse::<Layout>().unwrap().bits_per_item().map(u64::from);
    let mut forge = Forge::new(&text);
    if layout.ends_with("huffman") {
        forge.section(*b"CODE", &changed_table(layout, choices)?);
    }
    while !choices.is_empty() {
        let count =
            if choices.ratio(1, 4)? { choices.int_in_range(0..=10)? } else { chunk_len as u32 };
        let bit_len = match width {
            Some(width) => width * u64::from(count),
            None => 8 * choices.int_in_range(0..=48)?,
        };
        let mut body = vec![0; bit_len.div_ceil(8) as usize];
        choices.fill_buffer(&mut body)?;
        match choices.int_in_range(0..=15)? {
            15 => {
                _ = forge.claim(
                    *choices.choose(TAGS)?,
                    choices.arbitrary()?,
                    choices.arbitrary()?,
                    &body,
                )
            }
            14 => _ = forge.section(*choices.choose(TAGS)?, &body),
            13 => forge.chunk_count = choices.arbitrary()?,
            12 => forge.item_count = choices.arbitrary()?,
            11 => forge.index.iter_mut().rev().zip(body).for_each(|(byte, mask)| *byte ^= mask),
            _ => _ = forge.chunk(count, bit_len, &body),
        }
    }
    Ok(forge.finish())
}

/// The body of a sound code table, with a few bytes changed.
fn changed_table(layout: &str, choices: &mut Unstructured<'_>) -> Result<Vec<u8>> {
    let mut front = Vec::new();
    drop(Writer::new(&mut front, header(layout)).unwrap());
    let mut table = front.split_off(front.windows(4).position(|tag| tag == b"CODE").unwrap() + 32);
    for _ in 0..choices.int_in_range(0..=6)? {
        let place = choices.choose_index(table.len())?;
        table[place] ^= choices.arbitrary::<u8>()?;
    }
    Ok(table)
}

/// A file that reads in order with no fault gives the same values by its index.
fn check_reads_agree(file: &[u8]) {
    let ((chunks, has_fault), ranges) = (salvage(file), ranges(file));
    if has_fault {
        return;
    }
    let in_order: Vec<_> = chunks.into_iter().flat_map(|(_, values)| values).collect();
    let field_count = Reader::new(file).unwrap().header().elements().len();
    let mut items = in_order.chunks(field_count);
    ranges.iter().for_each(|range| assert_eq!(range.as_deref(), items.next()));
}
