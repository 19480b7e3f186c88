//! Tests that the utility names everything in a text file that it leaves out, and of the options that
//! choose what to read.

use crate::sandbox::Sandbox;

/// Checks that encoding `text` prints `note`, and returns the values as a clean CSV file.
#[track_caller]
fn read(name: &str, text: &str, options: &str, note: &str) -> String {
    let sandbox = Sandbox::with(&[(name, text.as_bytes())]);
    sandbox.expect(&format!("encode {name} -o s --layout lossless {options}"), 0, note);
    sandbox.run(&format!("verify s --against {name} {options}"));
    sandbox.text("decode s -o - --format csv", 0)
}

#[track_caller]
fn refuse(name: &str, text: &str, options: &str, status: i32, message: &str) {
    let sandbox = Sandbox::with(&[(name, text.as_bytes())]);
    sandbox.expect(&format!("encode {name} -o s --layout lossless {options}"), status, message);
    assert_eq!(sandbox.file_count(), 1);
}

#[test]
fn an_empty_cell_is_an_error_or_nan() {
    for (name, text, place, values) in [
        ("a.txt", "a\tb\tc\n1\t\t3\n4\t5\t\n", "line 2, column 2", "1.0,nan,3.0\n4.0,5.0,nan\n"),
        ("a.csv", "a,b\n,10.25\n2.5,20.5\n", "line 2, column 1", "nan,10.25\n2.5,20.5\n"),
        ("a.csv", ",0\n0,1.5\n", "line 1, column 1", "nan,0.0\n0.0,1.5\n"),
        ("a.csv", "1;2\r\n3;\"\"\r\n", "line 2, column 2", "1.0,2.0\n3.0,nan\n"),
    ] {
        refuse(name, text, "", 1, &format!("{place}: it is empty; --empty nan"));
        assert_eq!(read(name, text, "--empty nan", "as NaN"), values);
    }
    refuse(
        "a.csv",
        "1,\n2,3\n",
        "--empty nan --dtype u8",
        1,
        "line 1, column 2: it is empty, and NaN",
    );
}

#[test]
fn a_blank_row_is_named_or_nan() {
    for (text, line, values, with_nan) in [
        (
            "a,b\n1.5,10.25\n,\n3.5,30.75\n",
            3,
            "1.5,10.25\n3.5,30.75\n",
            "1.5,10.25\nnan,nan\n3.5,30.75\n",
        ),
        ("1.5\r\r2.5\r", 2, "1.5\n2.5\n", "1.5\nnan\n2.5\n"),
        ("v\r\n\r\n2.5\r\n", 2, "2.5\n", "nan\n2.5\n"),
    ] {
        assert_eq!(read("a.csv", text, "", &format!("left out the empty line {line};")), values);
        assert_eq!(read("a.csv", text, "--empty nan", "as NaN"), with_nan);
    }
    assert_eq!(read("a.csv", "1.5\n\n\n", "--empty nan", "the empty lines 2-3"), "1.5\n");
}

#[test]
fn an_empty_column_is_named_or_nan() {
    let text = "a,b\n,10.25\n,20.5\n";
    assert_eq!(
        read("a.csv", text, "", "left out column 1, with no value from line 2"),
        "10.25\n20.5\n"
    );
    assert_eq!(read("a.csv", text, "--empty nan", "2 empty cells"), "nan,10.25\nnan,20.5\n");
}

#[test]
fn lines_that_could_be_data_are_never_dropped_in_silence() {
    refuse("a.csv", "1.5,2\n3.5,4\n####,5\n6,7\n", "", 1, "line 3, column 1: `####`");
    refuse("a.csv", "a,b\n1,2\n\"3,4\n5,6\n", "", 1, "line 3: a quote is not closed");
    let note = "warning: left out lines 1-3 as titles and a header: `v`, `missing`, `missing`";
    assert_eq!(read("a.csv", "v\nmissing\nmissing\n1.5\n2\n", "", note), "1.5\n2.0\n");
    assert_eq!(read("a.txt", "1 2\n#3 4\n5 6 # 7\n", "", "comments on lines 2-3"), "1,2\n5,6\n");
}

#[test]
fn a_header_of_numbers_is_data_unless_it_is_skipped() {
    let text = "0,1\n1.5,10.25\n2.5,20.5\n";
    assert_eq!(read("a.csv", text, "", "add --skip-rows 1"), "0.0,1.0\n1.5,10.25\n2.5,20.5\n");
    assert_eq!(read("a.csv", text, "--skip-rows 1", ""), "1.5,10.25\n2.5,20.5\n");
    assert_eq!(read("a.csv", ",0\n0,1.5\n1,2.5\n", "--skip-rows 1 --columns 2", ""), "1.5\n2.5\n");
    refuse("a.csv", "1\n2\nx\n", "--skip-rows 1", 1, "line 3, column 1");
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    let text = "t,a,b\n2020-01-01 00:00:00,1.5,10.25\n\"Tue, #2\nnoon\",2.5,20.5\n";
    refuse("a.csv", text, "", 1, "--columns a,b");
    for columns in ["a,b", "2,3", "2-3", "2-", "a,3"] {
        let values = read("a.csv", text, &format!("--columns {columns}"), "line 1 as a header");
        assert_eq!(values, "1.5,10.25\n2.5,20.5\n", "{columns}");
    }
    assert_eq!(read("unnamed", text, "--columns b,a", ""), "10.25,1.5\n20.5,2.5\n");
    assert_eq!(read("a.txt", "# x y\n1 2\n", "--columns y", ""), "2\n");

    refuse(
        "a.csv",
        text,
        "--columns c",
        2,
        "no header has the columns `c`; line 1 has `t`, `a`, `b`",
    );
    refuse("a.csv", text, "--columns 4", 1, "more columns than the 3");
    refuse("a.csv", text, "--columns 0", 2, "counted from 1");
    refuse("a.csv", "a,a\n1,2\n", "--columns a", 1, "has `a` twice");
    // An unquoted separator in a cell of text would shift the numbers after it.
    refuse("a.csv", "t,a\nx,1\ny,2,3\n", "--columns a", 1, "line 3 has 3 cells, but line 2 has 2");
    refuse("a.csv", "a,b\nx,1,2\n", "--columns b", 1, "line 1 names 2 columns, but line 2 has 3");
}

#[test]
fn options_for_text_are_refused_elsewhere() {
    refuse("a.raw", "12", "--dtype u8 --skip-rows 1", 2, "--skip-rows is for text");
    refuse("a.csv", "12", "--key a", 2, "--key is for .npz and .safetensors");
    Sandbox::with(&[]).expect("verify s --columns a", 2, "goes with --against");
}

#[test]
fn short_rows_may_follow_one_with_many_empty_cells() {
    let text = format!("1.5{}\n{}", ",".repeat(300_000), "2.5\n".repeat(300_000));
    assert_eq!(read("a.csv", &text, "", "left out columns 2-300001").len(), 4 * 300_001);
}
