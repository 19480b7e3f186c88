//! Tests that the utility refuses options that would have no effect, and accepts the rest.

use crate::sandbox::{Sandbox, bytes_of};

fn sandbox() -> Sandbox {
    Sandbox::with(&[("a", bytes_of(&[0.25f32, 0.5]))])
}

#[test]
fn pack_and_unpack_are_other_names_for_encode_and_decode() {
    let sandbox = sandbox();
    sandbox.run("pack a -o s --dtype f32 --layout lossless");
    assert_eq!(sandbox.read("s"), sandbox.run("encode a -o - --dtype f32 --layout lossless"));
    assert_eq!(sandbox.run("unpack s -o - --format raw"), sandbox.read("a"));
}

#[test]
fn an_option_that_affects_no_field_is_refused() {
    let sandbox = sandbox();
    for (options, reason) in [
        ("e8m3 --rounding floor", "--rounding floor has no effect on `e8m3`: a small float always"),
        ("bits9/eg0 --rounding zero", "only u, i, q, fix and ufix fields"),
        ("rel:0.1 --rounding half-up", "only u, i, q, fix and ufix fields"),
        ("abs:0.1 --overflow wrap", "--overflow wrap has no effect on `abs:0.1`: every value fits"),
        ("bits9 --overflow saturate", "every value fits"),
        ("bits9,e5m2 --overflow wrap", "can saturate, but not wrap"),
        ("q9:0..1 --fill 1e20", "only a field with +nan"),
    ] {
        sandbox.expect(&format!("encode a -o s --dtype f32 --layout {options}"), 2, reason);
    }
    sandbox.expect(
        "decode a -o - --raw --dtype f32 --layout u8 --fill 7",
        2,
        "--fill has no effect",
    );
    sandbox.expect("verify a --format csv", 2, "goes with --against");
    assert_eq!(sandbox.file_count(), 1);
}

#[test]
fn a_default_or_an_option_that_affects_one_field_is_taken() {
    let sandbox = sandbox();
    for options in [
        "lossless --rounding even --overflow error",
        "e5m2 --overflow saturate",
        "e5m2,fix8:0.1 --rounding floor --overflow wrap",
        "q4/huffman --rounding zero",
        "bits9,u4+nan --fill 1e20",
        "q4 --fill 1e20",
        "rel:0.1 --fill 1e20",
        "abs:0.1 --fill -999",
        "lossless --fill -999 --order msb",
    ] {
        sandbox.expect(&format!("encode a -o - --dtype f32 --layout {options}"), 0, "encoded 2");
    }
}
