//! The group layouts, in files and as bare codes and scales.

use warpbits::Layout;

use crate::sandbox::{Sandbox, bytes_of, npy, wave};

#[test]
fn a_file_and_two_bare_arrays_hold_what_the_library_packs() {
    let values = wave(300_001);
    for text in ["mxfp4", "nvfp4:0.01", "group32:u3@bf16"] {
        let layout: Layout = text.parse().unwrap();
        let stream = warpbits::pack(&values, &layout).unwrap();
        let (codes, scales) = layout.grouping().unwrap().split(&stream, values.len()).unwrap();
        let back = warpbits::unpack::<f32>(&stream, &layout, values.len()).unwrap();

        let sandbox = Sandbox::with(&[("a", bytes_of(&values))]);
        let options = format!("--layout {text} --dtype f32");
        sandbox.run(&format!("encode a -o a.wb {options}"));
        assert_eq!(sandbox.run("decode a.wb -o -"), bytes_of(&back));
        sandbox.run("verify a.wb --against a");
        assert!(sandbox.text("inspect a.wb", 0).contains(text));

        sandbox.run(&format!("encode a -o codes --raw --scales scales {options}"));
        assert_eq!((sandbox.read("codes"), sandbox.read("scales")), (codes.into(), scales.into()));
        sandbox.run(&format!("encode a -o - --raw --scales scales.npy {options}"));
        sandbox.run(&format!("encode a -o - --raw --scales scales.csv {options}"));
        for scales in ["scales", "scales.npy", "scales.csv"] {
            let bare = format!("codes --raw --scales {scales} {options} --count 300001");
            assert_eq!(sandbox.run(&format!("decode {bare} -o -")), bytes_of(&back));
            let end = sandbox.run(&format!("decode {bare} -o - --range 299990.."));
            assert_eq!(end, bytes_of(&back[299_990..]));
            sandbox.run(&format!("verify {bare} --against a"));
        }
    }
}

#[test]
fn codes_and_scales_from_elsewhere_are_listed_and_checked() {
    let wrong_type = npy("<f4", "(1,)", &[0; 4]);
    let sandbox =
        Sandbox::with(&[("c", &[0xa7]), ("s", &[128]), ("two", &[1, 2]), ("f.npy", &wrong_type)]);
    let bare = "c --raw --layout mxfp4 --dtype bf16 --count 2";
    let dump = sandbox.text(&format!("dump {bare} --scales s"), 0);
    assert!(dump.contains("0111") && dump.contains("12") && dump.contains("-2"), "{dump}");
    for (more, status, message) in [
        ("", 2, "add --scales"),
        ("--scales two", 1, "need 1"),
        ("--scales f.npy", 1, "holds f32 elements, not u8"),
        ("--scales s --segment 1 --pad 8", 2, "cannot have segments"),
    ] {
        sandbox.expect(&format!("decode {bare} -o - {more}"), status, message);
    }
    sandbox.write("long", &[0; 32]);
    let half = "decode long -o - --raw --layout nvfp4:1 --dtype f32 --scales two --count 32";
    sandbox.expect(half, 1, "64 values in groups of 16 need 4");
    sandbox.expect("decode c -o - --raw --layout u4 --dtype u8 --scales s", 2, "a group layout");
}

#[test]
fn encoding_names_what_groups_cannot_take() {
    let sandbox = Sandbox::with(&[("a", bytes_of(&[1.0, f32::NAN]))]);
    for (options, status, message) in [
        ("--layout mxfp4 --dtype f32", 1, "index 1, nan, does not fit `mxfp4`"),
        ("--layout nvfp4 --dtype f32 --fill 1", 2, "--fill has no effect"),
        ("--layout nvfp4:5e6 --dtype f16", 2, "at most 2^19"),
        ("--layout mxfp4 --dtype f64", 2, "f32, f16 and bf16"),
        ("--layout mxfp8 --dtype f32 --raw", 2, "add --scales"),
        ("--layout mxfp8 --dtype f32 --scales s", 2, "goes with --raw"),
        ("--layout nvfp4 --dtype f32 --raw --scales s", 2, "nvfp4:0.001"),
        ("--layout mxfp4 --dtype f32 --raw --scales s", 1, "does not fit"),
    ] {
        sandbox.expect(&format!("encode a -o out {options}"), status, message);
        assert_eq!(sandbox.file_count(), 1);
    }
}
