//! Tests that the utility reads tables of numbers in the many forms of text that people have.

use crate::sandbox::Sandbox;

/// Encodes `text` with no loss, and gives it back as a clean CSV file.
#[track_caller]
fn cleaned(name: &str, text: &[u8], options: &str) -> String {
    let sandbox = Sandbox::with(&[(name, text)]);
    sandbox.run(&format!("encode {name} -o s --layout lossless {options}"));
    sandbox.text("decode s -o - --format csv", 0)
}

#[test]
fn messy_tables_read_as_the_clean_one() {
    for (name, text) in [
        ("a.csv", "1.5,-2\n300,0.25"),
        ("a.CSV", "\u{feff}x,y\r\n1.5,-2\r\n3e2,.25\r\n"),
        ("a.csv", "1.5, -2\r+300., 2.5E-1\r"),
        ("a.csv", "sep=;\nTemperatur;Druck\n1,5;-2\n;\n300;0,25\n;;\n"),
        ("a.csv", "\"a, b\",\"c\"\n\"1,5\",\"\u{2212}2\"\n\"\",\"\"\n\"300\",\"0,25\"\n"),
        ("a.csv", "Run 7 of 2024,,\n,,\nx,y,\n1.5,-2,\n300,0.25,\n\x1a"),
        ("a.csv", ",,\n,x (m),CO2\n,1.5,-2\n,300,0.25\n"),
        ("a.Tsv", "x\ty\n1,5\t-2\n\t\n300\t0,25\n"),
        ("a.txt", "# x y\n% more\n  1.5   -2  # first\n\n// last\n3.0D+02\t 0.25\n"),
        ("a.txt", "Results for day 3\n1,5 -2\n300 0,25\n"),
        ("a.txt", "Station \"A\n1.5 -2\n300 0.25\n"),
        ("a.txt", "1.5\t\t-2\n300\t0.25\n"),
    ] {
        assert_eq!(cleaned(name, text.as_bytes(), ""), "1.5,-2.0\n300.0,0.25\n", "{text:?}");
    }
    let utf16: Vec<_> = "\u{feff}°C\n1.5\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(cleaned("a.txt", &utf16, ""), "1.5\n");
    assert_eq!(cleaned("a.csv", b"\xb0C\n1.5\n", ""), "1.5\n");
    assert_eq!(cleaned("a.csv", b"x,y\n", ""), "");
}

#[test]
fn nan_and_infinity_in_any_spelling() {
    let nans =
        "#N/A null NaN -nan NAN nan(ind) -nan(0x1f) NA N/A <NA> 1.#QNAN0 -1.#IND00 .NaN sNaN";
    let lines = |words: &str| words.replace(' ', "\n") + "\n";
    assert_eq!(cleaned("a.csv", lines(nans).as_bytes(), ""), "nan\n".repeat(14));
    let infinities = "inf -Inf +INFINITY -Infinity ∞ -1.#INF .inf";
    assert_eq!(
        cleaned("a.csv", lines(infinities).as_bytes(), ""),
        lines("inf -inf inf -inf inf -inf inf")
    );
}

#[test]
fn integers_stay_exact() {
    for text in ["-9223372036854775808,9007199254740993\n", "18446744073709551615\n0\n"] {
        assert_eq!(cleaned("a.csv", text.as_bytes(), ""), text);
    }
    let written_as_floats = b"9.007199254740993e+15\n3.000\n-0\n";
    assert_eq!(cleaned("a.txt", written_as_floats, "--dtype i64"), "9007199254740993\n3\n0\n");
    assert_eq!(cleaned("a.txt", b"1,5\n2,25\n", "--format csv"), "1,5\n2,25\n");
    assert_eq!(cleaned("a.txt", b"1,500\n2\n", "--format tsv"), "1.5\n2.0\n");
}

#[test]
fn floats_get_the_fewest_digits_that_read_back() {
    let text = "0.1\n1e20\n-0.0\n1e-45\n16777216.0\n";
    assert_eq!(cleaned("a.txt", text.as_bytes(), "--dtype f32"), text);
    // Just above a tie, and on one if it were rounded to f32 first.
    assert_eq!(cleaned("a.txt", b"0.1\n1.00048828125001\n", "--dtype f16"), "0.1\n1.001\n");

    let patterns: Vec<_> = (0..0x7c01u16).step_by(3).flat_map(u16::to_le_bytes).collect();
    let sandbox = Sandbox::with(&[("s", &patterns)]);
    for dtype in ["f16", "bf16"] {
        let options = format!("--raw --layout bits16 --dtype {dtype}");
        sandbox.run(&format!("decode s -o {dtype}.tsv {options}"));
        assert!(sandbox.run(&format!("encode {dtype}.tsv -o - {options}")) == patterns);
    }
}

#[test]
fn doubt_is_an_error_that_names_the_line() {
    let long = "1 ".repeat(9 << 20);
    for (name, text, message) in [
        ("a.csv", "x,y\n1,2\n3,z\n", "line 3, column 2: `z` is not a number"),
        ("a.csv", "1,2O\n3,4\n", "line 1, column 2: `2O` is not a number"),
        ("a.csv", "red,1\nblue,2\n", "line 1, column 1: `red` is not a number"),
        ("a.csv", "1.5\n#DIV/0!\n", "line 2, column 1: `#DIV/0!` is not a number"),
        ("a.csv", "#VALUE!\n1.5\n", "line 1, column 1"),
        ("a.csv", "1\n2\ntotal\n", "line 3, column 1"),
        ("a.txt", "Dear Sir,\nwe write\n", "is not a number"),
        ("a.csv", "1,2,3\n4,,6\n", "line 2, column 2: it is empty"),
        ("a.csv", "1,2\n3,\n", "line 2, column 2: it is empty"),
        ("a.csv", ",2\n3,4\n", "line 1, column 1: it is empty"),
        ("a.csv", "x\n1.5\n\"\"\n", "line 3, column 1: it is empty"),
        ("a.tsv", "1\t\t3\n", "line 1, column 2: it is empty"),
        ("a.txt", "1 2\n\n3 4 5\n", "line 3 has 3 values, but line 1 has 2"),
        ("a.csv", "depth\n1,5\n2,25\n", "line 2: `1,5` may be two integers"),
        ("a.csv", "1,5\n2,05\n", "line 2: `2,05` may be two integers"),
        ("a.txt", "1,5\n2,25\n", "line 1: `1,5` may be two integers"),
        ("a.csv", "1,5\n2\n", "decimal commas"),
        ("a.tsv", "1,234\t5\n", "line 1, column 1: `1,234` may have a decimal comma"),
        ("a.csv", "1.234;2\n3,5;4\n", "line 2, column 1: `3,5` has a comma, but `1.234` on line 1"),
        ("a.csv", "1;2\n1.234,5;2\n", "line 2, column 1: `1.234,5` is not a number"),
        (
            "a.csv",
            "0.5\n9007199254740993\n",
            "line 2, column 1: `9007199254740993` is not exact in f64",
        ),
        ("a.csv", "-1\n9223372036854775808\n", "does not fit i64"),
        ("a.csv", "18446744073709551616\n", "does not fit 64 bits"),
        ("a.csv", "1.5\n1e999\n", "line 2, column 1: `1e999` does not fit f64"),
        ("a.txt", &long, "line 1 is over the limit of 16 MiB"),
    ] {
        let sandbox = Sandbox::with(&[(name, text.as_bytes())]);
        sandbox.expect(&format!("encode {name} -o s --layout lossless"), 1, message);
    }
    let sandbox = Sandbox::with(&[("a.csv", b"1,2,3\n4,256,2.5\n"), ("b.csv", b"1\n")]);
    sandbox.expect(
        "encode a.csv -o s --layout u8 --dtype u8",
        1,
        "line 2, column 2: `256` does not fit u8",
    );
    sandbox.expect("encode a.csv -o s --layout u9 --dtype u16", 1, "`2.5` does not fit u16");
    sandbox.expect("encode a.csv -o s --layout u8,u8", 1, "the layout has 2 fields");
    sandbox.expect("encode b.csv -o s --layout q8", 2, "--dtype f64");
}
