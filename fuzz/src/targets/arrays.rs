//! Gives arbitrary bytes to the utility's array readers. Each must return an error, or as many
//! values as it said that the array has.

#[allow(dead_code, unused_imports, reason = "the utility uses the rest")]
#[path = "../../../src/bin/warpbits/array/mod.rs"]
mod array;
#[allow(dead_code, reason = "the utility uses the rest")]
#[path = "../../../src/bin/warpbits/failure.rs"]
mod failure;

use std::fmt::Write;
use std::io::Cursor;

use arbitrary::{Result, Unstructured};
use array::{ArrayReader, Buffer, FileFormat, Request, Row, TextOptions, npy_header};
use failure::Failure;
use warpbits::ElementType;

type Reader<'a> = ArrayReader<Cursor<&'a [u8]>>;

/// Four bytes choose the options, and the rest is the file.
pub fn run(input: &[u8]) -> Result<()> {
    let mut choices = Unstructured::new(input);
    let (_, format) = *choices.choose(&FileFormat::NAMED)?;
    let (element, flags) = (*choices.choose(ElementType::ALL)?, choices.arbitrary::<u8>()?);
    let flag = |bit: u8| flags >> bit & 1 == 1;
    let dtype = Row::of(&[element]);
    let field_count = 1 + usize::from(flag(0));
    let columns = *choices.choose(&["", "", "", "a", "b,a", "2", "1-2", "2-,a"])?;
    let text = &TextOptions {
        is_empty_nan: flag(5),
        skipped_lines: flag(6).into(),
        columns: columns.split_terminator(',').map(|column| column.parse().unwrap()).collect(),
    };
    let (dtype, key) = (flag(2).then_some(&dtype), flag(7).then_some("a"));
    let request = Request { format, is_format_given: flag(1), dtype, field_count, key, text };
    let mut file = choices.take_rest().to_vec();
    if !flag(3) {
        file = with_framing(format, file);
    }
    let _ = FileFormat::recognise(&file, flag(1).then_some(format), flag(2));

    let is_pipe = flag(4) && !format.needs_seeking();
    let byte_len = (!is_pipe).then_some(file.len() as u64);
    if let Err(Failure::Data(message) | Failure::Usage(message)) = check(&file, byte_len, request) {
        assert!(!message.contains(char::is_control), "{message:?}");
    }
    Ok(())
}

/// Adds the lengths and the checksum that the format needs around `contents`. A change to a header
/// would seldom come with the right ones.
fn with_framing(format: FileFormat, contents: Vec<u8>) -> Vec<u8> {
    let is_brace = |&byte: &u8| byte == b'}';
    match format {
        FileFormat::Npy => {
            let len = contents.iter().position(is_brace).map_or(0, |end| end + 1) as u16;
            [npy_header::MAGIC, &[1, 0], &len.to_le_bytes(), &contents].concat()
        }
        FileFormat::Npz => {
            let (member, mut archive) = (with_framing(FileFormat::Npy, contents), Vec::new());
            array::npz::write(
                &mut archive,
                "a",
                Failure::from,
                |file| Ok(file.write_all(&member)?),
            )
            .unwrap();
            archive
        }
        FileFormat::Safetensors => {
            let len = contents.iter().rposition(is_brace).map_or(0, |end| end + 1) as u64;
            [&len.to_le_bytes(), &contents[..]].concat()
        }
        FileFormat::Csv | FileFormat::Tsv | FileFormat::Txt | FileFormat::Raw => contents,
    }
}

fn check(file: &[u8], byte_len: Option<u64>, request: Request<'_>) -> failure::Result<()> {
    let mut reader = Reader::open(Cursor::new(file), byte_len, request)?;
    let (rows, row) = (read_all(&mut reader, 64)?, reader.description.row.clone());
    let count = (rows.len() / row.byte_len()) as u64;
    assert!(reader.description.item_count().is_none_or(|promised| promised == count));
    reader.rewind().unwrap();
    assert_eq!(read_all(&mut reader, 3).unwrap(), rows);

    reader.rewind().unwrap();
    reader.skip(count / 2).unwrap();
    assert_eq!(read_all(&mut reader, 5).unwrap(), rows[count as usize / 2 * row.byte_len()..]);

    // What it prints reads back the same, apart from the payloads of NaNs.
    let text = print(&row, &rows);
    let (format, dtype, options) = (FileFormat::Csv, Some(&row), TextOptions::default());
    let request = Request { format, is_format_given: true, dtype, text: &options, ..request };
    let mut clean =
        Reader::open(Cursor::new(text.as_bytes()), Some(text.len() as u64), request).unwrap();
    let again = read_all(&mut clean, 64).unwrap();
    assert_eq!(again.len(), rows.len());
    for (first, second) in row.values(&rows).zip(row.values(&again)) {
        assert!(first == second || (first.to_f64().is_nan() && second.to_f64().is_nan()));
    }
    Ok(())
}

fn read_all(reader: &mut Reader<'_>, batch_len: usize) -> failure::Result<Vec<u8>> {
    let (mut all, mut rows) = (Vec::new(), Buffer::default());
    while reader.read(&mut rows, batch_len)? > 0 {
        all.extend_from_slice(&rows);
    }
    Ok(all)
}

fn print(row: &Row, rows: &[u8]) -> String {
    let mut text = String::new();
    for (count, value) in (1usize..).zip(row.values(rows)) {
        let end = if count.is_multiple_of(row.elements().len()) { '\n' } else { ',' };
        write!(text, "{value}{end}").unwrap();
    }
    text
}
