//! Tests of `inspect`, `dump`, `verify` and `diff`, and of the commands that read no stream.

use crate::sandbox::{CHUNK_LEN, Sandbox, bytes_of, npy, wave};

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

#[test]
fn devices_lists_the_cpu_and_accounts_for_gpus() {
    let listing = String::from_utf8(Sandbox::with(&[]).run("devices")).unwrap();
    assert!(listing.starts_with("cpu "), "{listing}");
    assert!(listing.contains("cuda:0") || listing.contains("no usable GPU"), "{listing}");
}

#[test]
fn help_has_layouts_and_completions_have_options() {
    let sandbox = Sandbox::with(&[]);
    assert_has(&sandbox.text("encode --help", 0), &["Examples:", "fix16:0.0001", "lossless"]);
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&sandbox.text(&format!("completions {shell}"), 0), &["verify", "salvage"]);
    }
}

#[test]
fn inspect_gives_the_header_the_sizes_and_the_widths() {
    let sandbox =
        Sandbox::with(&[("a.npy", &npy("<f4", "(2, 2)", bytes_of(&[0.0f32, 1.0, 2.0, 3.0])))]);
    sandbox.run("encode a.npy -o s --layout q2 --order msb --rounding floor");
    let size = sandbox.read("s").len();
    for line in ["inspect s", "s | inspect -"] {
        let facts = [
            "layout q2:0..3\n",
            "order msb\n",
            "rounding floor\n",
            "shape (2, 2)\n",
            "stream 8 bits, 2 a value\n",
        ];
        assert_has(&sandbox.text(line, 0), &facts);
        let members = ["\"shape\": [2, 2],", "\"widths\": null,", &format!("\"bytes\": {size},")];
        assert_has(&sandbox.text(&format!("{line} --json"), 0), &members);
    }

    let recorded = ["\"version\": 1,", "\"rounding\": \"floor\",", "\"overflow\": \"error\","];
    assert_has(&sandbox.text("inspect s --json", 0), &recorded);
    let unknown = ["\"version\": null,", "\"rounding\": null,", "\"overflow\": null,"];
    assert_has(&sandbox.text("inspect a.npy --json --raw --layout u8 --dtype u8", 0), &unknown);

    // A frame of one repeated value, and one too short to be worth coding.
    sandbox.write("a", &[&[7; 1024][..], &[1, 200, 3]].concat());
    sandbox.run("encode a -o s --dtype u8 --layout lossless --force");
    assert_has(&sandbox.text("inspect s", 0), &["\n0 1024 99.7% ####", "\n8 3 0.3% #\n"]);
    assert_has(&sandbox.text("s | inspect - --json", 0), &[r#""widths": {"0": 1024, "8": 3},"#]);
}

#[test]
fn dump_lists_each_field() {
    let sandbox = Sandbox::with(&[
        ("s", &[0x00, 0x7e, 0x40]),
        ("w", &[3, 0, 9]),
        ("a.txt", b"1 -0.5\n2 1.5\n"),
    ]);
    let heading = "index offset width bits code value\n";
    let dump = |options: &str| sandbox.text(&format!("dump {options}"), 0).replace(heading, "");
    assert_eq!(
        dump("s --raw --layout i9 --dtype i16 --order msb"),
        "0 0 9 000000000 0 0\n1 9 9 111111001 -7 -7\n"
    );
    assert_eq!(
        dump(
            "s --raw --widths w --dtype u16 --order msb --bit-offset 1 --segment 2 --pad 8 --range 1..9"
        ),
        "1 4 0 - 0 0\n2 8 9 011111100 252 252\n"
    );
    sandbox.run("encode a.txt -o r --layout u2,fix4:0.5 --dtype u8,f32");
    assert_eq!(dump("r --range ..1"), "0.0 0 2 01 1 1\n0.1 2 4 1111 -1 -0.5\n");
    sandbox.expect("dump r --range 3..", 1, "has 2 items");
}

#[test]
fn diff_names_the_first_field_that_differs() {
    let mut values = vec![1u32; CHUNK_LEN + 10];
    let sandbox = Sandbox::with(&[("a", bytes_of(&values)), ("short", bytes_of(&values[..7]))]);
    values[CHUNK_LEN + 2] = 6;
    sandbox.write("b", bytes_of(&values));
    for (name, layout) in [("a", "u3"), ("b", "u3"), ("short", "u3"), ("a", "lossless")] {
        sandbox.run(&format!("encode {name} -o {name}.{layout} --dtype u32 --layout {layout}"));
    }
    let options = format!("--raw --dtype u32 --layout u3 --count {}", values.len());
    sandbox.run("encode b -o b.bits --raw --dtype u32 --layout u3");

    let places =
        ["index 262146:", "offset 786438, bits 001, code 1, value 1", "bits 110, code 6, value 6"];
    assert_has(&sandbox.text("diff a.u3 b.u3", 1), &places);
    assert_has(&sandbox.text(&format!("diff a.u3 b.bits {options}"), 1), &places);
    assert_has(
        &sandbox.text(&format!("diff b.u3 b.bits {options}"), 0),
        &["the same 262154 values"],
    );
    assert_has(&sandbox.text("a.u3 | diff - a.u3", 0), &["the same 262154 values"]);
    assert_has(
        &sandbox.text("diff a.u3 short.u3", 1),
        &["shapes differ", "index 7:", "short.u3 has ended"],
    );
    assert_has(
        &sandbox.text("diff a.u3 a.lossless", 1),
        &["layouts differ", "the same 262154 values"],
    );

    sandbox.write("sea", bytes_of(&[1.5f32, 1e20]));
    for (name, fill) in [("typed", "1e20"), ("exact", "1.0000000200408773e20")] {
        sandbox.run(&format!("encode sea -o {name} --dtype f32 --layout abs:1 --fill {fill}"));
    }
    assert_has(&sandbox.text("diff typed exact", 0), &["the same 2 values"]);

    sandbox.write("zeros", &[0b0000_0101, 1]);
    sandbox.write("ones", &[0b1111_1101, 1]);
    let padded = "diff zeros ones --raw --dtype u8 --layout u3 --segment 1 --pad 8";
    assert_has(&sandbox.text(padded, 1), &["the padding differs at bit offset 3"]);
}

#[test]
fn diff_reads_a_bare_stream_as_the_file_beside_it_says() {
    let mut values = wave(3000);
    values[5] = 1e20;
    let (all, short) = (bytes_of(&values), bytes_of(&values[..2048]));
    let sandbox = Sandbox::with(&[("a", all), ("short", short)]);
    for layout in ["q3:-1..1+nan --fill 1e20", "bits9,bits5", "bits9/eg3", "abs:0.01"] {
        let options = format!("--force --dtype f32 --order msb --layout {layout}");
        for name in ["a", "short"] {
            sandbox.run(&format!("encode {name} -o {name}.wb {options}"));
            sandbox.run(&format!("encode {name} -o {name}.bits --raw {options}"));
        }
        // As a GPU leaves it.
        let mut words = sandbox.read("a.bits");
        words.resize(words.len().next_multiple_of(4), 0);
        sandbox.write("words", &words);
        for line in
            ["diff a.bits a.wb --raw", "words | diff a.wb - --raw", "a.wb | diff words - --raw"]
        {
            assert_has(&sandbox.text(line, 0), &["the same 3000 values"]);
        }
        assert_has(&sandbox.text("diff short.bits a.wb --raw", 1), &["short.bits has ended"]);
        assert_has(
            &sandbox.text("diff short.wb a.bits --raw", 1),
            &["but a.bits has", "bits more"],
        );
    }
    assert_has(&sandbox.text("diff a.bits a.wb --raw --order lsb", 1), &["bit orders differ"]);
    sandbox.expect("diff a.bits short.bits --raw", 2, "needs --layout");
}

#[test]
fn verify_says_how_much_of_a_bare_stream_is_left() {
    let sandbox = Sandbox::with(&[("s", &[0; 10])]);
    for input in ["verify s", "s | verify -"] {
        let line = format!("{input} --raw --layout u9 --dtype u16");
        let counted = sandbox.text(&format!("{line} --count 2"), 0);
        // A pipe is not read past the count, as it may never end.
        assert_eq!(counted.contains("62 bits after"), input == "verify s");
        assert_has(&sandbox.text(&format!("{line} --bit-offset 8"), 0), &["unread 0 bits after"]);
    }
}

#[test]
fn diff_takes_the_count_from_the_trailer_of_a_piped_file() {
    let sandbox = Sandbox::with(&[("values", &[1, 2, 3]), ("padded", &[0x21, 0x03, 0, 0])]);
    sandbox.run("values | encode - -o s --layout u4 --dtype u8");
    sandbox.run("s | diff padded - --raw");
    sandbox.write("longer", &[0x21, 0x03, 0, 0, 0, 0]);
    sandbox.text("longer | diff - s --raw", 1);
}

#[test]
fn verify_measures_the_error() {
    let floats = |values: &[f64]| npy("<f8", &format!("({},)", values.len()), bytes_of(values));
    let sandbox = Sandbox::with(&[
        ("a.npy", &floats(&[1.0, 2.375, f64::NAN, 3.5, 4.0, 5.0])),
        ("other.npy", &floats(&[1.0, 2.375, f64::NAN, 3.5, 9.0, f64::NAN])),
        ("short.csv", b"1\n2.375\n"),
        ("short", bytes_of(&[1.0f64])),
    ]);
    sandbox.run("encode a.npy -o s --layout u4+nan");
    assert_has(
        &sandbox.text("s | verify -", 0),
        &["checksums good, in 1 chunk\n", "6 values, the same on cpu"],
    );
    let figures =
        ["largest error 0.5, at index 3, where 3.5 decodes as 4.0\n", "RMS error 0.2795\n"];
    assert_has(&sandbox.text("verify s --against a.npy", 0), &figures);
    sandbox.expect("verify s --against other.npy", 1, "2 values, the first at index 4");
    sandbox.expect("verify s --against short.csv", 1, "has the shape (2,), but s has (6,)");
    sandbox.write("floats.npy", &npy("<f4", "(6,)", &[0; 24]));
    sandbox.expect("verify s --against floats.npy", 1, "holds f32 elements, not f64");
    sandbox.write("long", &[0; 56]);
    sandbox.expect("long | verify s --against -", 1, "s has 6 items, but standard input has more");
    sandbox.expect("short | verify s --against -", 1, "has 1 item, but s has more");
}

#[test]
fn verify_accepts_whatever_encode_made() {
    let mut values = wave(3000);
    values[5] = 1e20;
    let sandbox = Sandbox::with(&[("a", bytes_of(&values)), ("w", &[13; 3000])]);
    for (stream, options) in [
        ("--layout bits9", ""),
        ("--layout bits9@14", ""),
        ("--layout e5m2", "--overflow saturate"),
        ("--layout fix4:0.01", "--overflow saturate --rounding floor"),
        ("--layout abs:0.01", ""),
        ("--layout q9:-1..1+nan --fill 1e20", ""),
        ("--layout bits20,e8m3,bits32", ""),
    ] {
        sandbox.run(&format!("encode a -o s --dtype f32 --force {stream} {options}"));
        sandbox.run("verify s --against a");
        sandbox.run(&format!("encode a -o s --raw --dtype f32 --force {stream} {options}"));
        let count = if stream.contains(',') { 1000 } else { 3000 };
        sandbox.run(&format!("verify s --against a --raw --dtype f32 --count {count} {stream}"));
    }
    sandbox.run("encode a -o s --raw --dtype f32 --force --widths w");
    sandbox.run("verify s --against a --raw --dtype f32 --widths w");
}
