//! Tests of the utility with layouts that have a variable-length code.

use warpbits::{Layout, Padding, Segments};

use crate::forge::Forge;
use crate::sandbox::{CHUNK_LEN, Sandbox, bytes_of, wave};

const COUNT: usize = CHUNK_LEN + 1001;

#[test]
fn a_code_changes_the_size_and_not_the_values() {
    let mut values: Vec<_> = wave(COUNT).iter().map(|value| value.powi(9)).collect();
    values[CHUNK_LEN] = 1e20;
    let sandbox = Sandbox::with(&[("a", bytes_of(&values)), ("empty", &[])]);
    let options = "--dtype f32 --fill 1e20 --force --layout";
    for (field, code) in
        [("q9+nan", "huffman"), ("fix12:0.004+nan", "rice5"), ("fix12:0.004+nan", "se2")]
    {
        sandbox.run(&format!("encode a -o plain {options} {field}"));
        sandbox.run(&format!("a | encode - -o s {options} {field}/{code}"));
        assert!(sandbox.read("s").len() < sandbox.read("plain").len() * 4 / 5, "{code}");
        let decoded = sandbox.run("decode plain -o -");
        assert!(sandbox.run("s | decode - -o -") == decoded);
        assert!(
            sandbox.run(&format!("decode s -o - --range {CHUNK_LEN}.."))
                == decoded[4 * CHUNK_LEN..]
        );
        sandbox.run("verify s --against a");
        assert!(sandbox.text("diff s plain", 1).contains("otherwise they have the same"));
        assert!(sandbox.text("inspect s", 0).contains("width values share"));

        sandbox.run(&format!("encode empty -o s {options} {field}/{code}"));
        assert_eq!(sandbox.run("decode s -o -"), b"");
    }
    let options = "--dtype f32 --force --layout";
    sandbox.expect(&format!("encode a -o s {options} u4/huffman"), 1, "does not fit `u4`");
    sandbox.expect(&format!("encode a -o s --raw {options} u4/huffman"), 2, "`u4/eg0`");
}

#[test]
fn bare_codes_are_the_librarys() {
    // Some pieces take several times as much as their elements.
    let values: Vec<_> = (0..COUNT as u32).map(|index| index % 200).collect();
    let sandbox = Sandbox::with(&[("a", bytes_of(&values))]);
    let rows = Segments::equal(1000, Padding::BYTE).unwrap();
    for text in ["u32/eg0", "u32/rice0"] {
        let layout: Layout = text.parse().unwrap();
        let segmented = warpbits::pack_segments(&values, &layout, &rows).unwrap().0;
        for (stream, segments) in
            [(warpbits::pack(&values, &layout).unwrap(), ""), (segmented, "--segment 1000 --pad 8")]
        {
            let options = format!("--raw --dtype u32 --layout {text} {segments}");
            sandbox.run(&format!("encode a -o s --force {options}"));
            assert!(sandbox.read("s") == stream.as_bytes(), "{options}");
            let decode = format!("s | decode - -o - {options}");
            assert!(sandbox.run(&format!("{decode} --count {COUNT}")) == bytes_of(&values));
            sandbox.expect(
                &format!("{decode} --count {}", COUNT + 9),
                1,
                &format!("index {COUNT}"),
            );
            sandbox.expect(&decode, 2, "--count is required");
        }
    }
}

#[test]
fn dump_shows_each_code_as_it_lies() {
    let sandbox = Sandbox::with(&[("a.txt", b"0\n-1\n40\n")]);
    for order in ["lsb", "msb"] {
        sandbox.run(&format!("encode a.txt -o s --force --layout i8/rice0 --order {order}"));
        let long = format!("2 3 81 ...{:064b} 40 40\n", 1);
        assert_eq!(
            sandbox.text("dump s", 0),
            format!("index offset width bits code value\n0 0 1 1 0 0\n1 1 2 01 -1 -1\n{long}")
        );
    }
    assert!(sandbox.text("inspect s", 0).contains("\n65+ 1 33.3%"));
    let json = sandbox.text("inspect s --json", 0);
    let widths = "\"widths\": {\"1\": 1, \"2\": 1},\n\"widths_over_64\": 1,\n\"widths_counted\": 3";
    assert!(json.contains(widths), "{json}");
}

#[test]
fn dump_takes_a_bare_streams_count_from_its_range() {
    let sandbox = Sandbox::with(&[("a", &[3, 0, 9, 1, 7])]);
    for layout in ["u8/rice1", "u8/eg0", "lossless", "u8"] {
        let options = format!("--raw --dtype u8 --layout {layout}");
        sandbox.run(&format!("encode a -o s --force {options}"));
        for range in ["0..3", "2..4", "0..0", "1..20", "0..1000000"] {
            let line = format!("s | dump - {options} --range {range}");
            assert_eq!(sandbox.text(&line, 0), sandbox.text(&format!("{line} --count 5"), 0));
        }
    }
    sandbox.expect("dump s --raw --dtype u8 --layout u8/eg0 --range 1..", 2, "--count is required");
}

#[test]
fn inspect_gathers_rare_widths() {
    let values: Vec<u8> = (0..60).chain((0..1200).map(|index| 2 + (index % 12) as u8)).collect();
    let sandbox = Sandbox::with(&[("a", &values)]);
    sandbox.run("encode a -o s --dtype u8 --layout u8/rice0");
    let table = sandbox.text("inspect s", 0);
    let rows: Vec<_> = table.lines().skip_while(|line| !line.starts_with("width")).collect();
    assert_eq!((rows.len(), rows[1]), (15, "1-2 2 0.2% #"));
    assert!(rows[2].starts_with("3 101 8.0%") && rows[14].starts_with("15-60 46 3.7%"), "{table}");
    assert!(sandbox.text("inspect s --json", 0).contains(r#""59": 1, "60": 1},"#));
}

#[test]
fn verify_checks_the_index_that_only_a_gpu_uses() {
    // 65 codes of one bit, in runs that are said to take 63 bits and 2.
    let runs = warpbits::pack(&[63u16, 2], &Layout::lossless()).unwrap();
    let mut forge = Forge::new(b"layout=u8/eg0\norder=lsb\nelements=u8\nchunk=100\n");
    forge.section(*b"runs", runs.as_bytes()).chunk(65, 65, &[&[0xff; 8][..], &[1]].concat());
    let sandbox = Sandbox::with(&[("s", &forge.finish())]);
    assert_eq!(sandbox.run("decode s -o -"), [0; 65]);
    sandbox.expect("verify s", 1, "its runs are not those of its codes");
}

#[test]
fn codes_that_are_too_long_are_named() {
    let sandbox =
        Sandbox::with(&[("a", bytes_of(&[1u32 << 24; 33])), ("b", bytes_of(&[0, u32::MAX]))]);
    sandbox.expect(
        "encode a -o s --dtype u32 --layout u32/rice0",
        1,
        "items 0..33 take over 64 MiB",
    );
    sandbox.expect(
        "encode b -o s --dtype u32 --layout u32/rice0",
        1,
        "index 1 has over 2^24 zeros",
    );
}
