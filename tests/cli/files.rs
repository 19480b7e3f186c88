//! Tests of the utility on `.wb` files, both intact and damaged.

use warpbits::file::{Header, Reader, Writer};
use warpbits::{ElementType, Layout};

use crate::sandbox::{CHUNK_LEN, Sandbox, bytes_of, wave};

const COUNT: usize = 3 * CHUNK_LEN + 77;

#[test]
fn files_and_pipes_give_the_librarys_bytes() {
    let values = wave(COUNT);
    let sandbox = Sandbox::with(&[("a", bytes_of(&values))]);
    for text in ["bits9", "abs:0.01"] {
        let layout: Layout = text.parse().unwrap();
        let flat = Header::new(layout.clone(), &[ElementType::F32]).unwrap();
        let shaped = flat.clone().with_shape(&[COUNT as u64]).unwrap();
        let stream = warpbits::pack(&values, &layout).unwrap();
        let decoded = warpbits::unpack::<f32>(&stream, &layout, COUNT).unwrap();
        for (input, header) in [("encode a", shaped), ("a | encode -", flat)] {
            let mut writer = Writer::new(Vec::new(), header).unwrap();
            writer.write(&values).unwrap();
            sandbox.run(&format!("{input} -o s --force --dtype f32 --layout {text}"));
            assert!(sandbox.read("s") == writer.finish().unwrap(), "{input} {text}");

            assert!(sandbox.run("decode s -o -") == bytes_of(&decoded));
            sandbox.run("s | decode - -o back.npy --force");
            assert!(sandbox.read("back.npy") == sandbox.run("s | decode - -o - --format npy"));
            assert!(sandbox.read("back.npy")[128..] == *bytes_of(&decoded));
        }
    }
}

#[test]
fn a_range_is_a_flat_array_of_items() {
    let values: Vec<_> = (0..COUNT as u32).collect();
    let sandbox = Sandbox::with(&[("a", bytes_of(&values)), ("pairs.csv", b"1,2.5\n3,4\n5,6\n")]);
    sandbox.run("a | encode - -o s --dtype u32 --layout u20");
    for decode in ["decode s", "s | decode -"] {
        for range in [0..0, 5..6, CHUNK_LEN - 1..2 * CHUNK_LEN + 1, COUNT - 1..COUNT, COUNT..COUNT]
        {
            assert!(
                sandbox.run(&format!("{decode} -o - --range {range:?}"))
                    == bytes_of(&values[range])
            );
        }
        assert_eq!(sandbox.text(&format!("{decode} -o - --format csv --range ..2"), 0), "0\n1\n");
        let past = format!("{decode} -o out --range 5..{}", COUNT + 1);
        sandbox.expect(&past, 1, &format!("has {COUNT} items"));
        assert!(!sandbox.path("out").exists());
    }
    sandbox.run("encode pairs.csv -o r --layout u4,fix8:0.5 --dtype u8,f32");
    assert_eq!(sandbox.text("decode r -o - --format csv --range 1..", 0), "3,4.0\n5,6.0\n");
}

#[test]
fn the_datas_range_is_found_in_a_first_pass() {
    let mut values = wave(COUNT);
    (values[3], values[CHUNK_LEN], values[COUNT - 1], values[9]) = (-2.0, 1e20, 6.0, f32::NAN);
    let sandbox = Sandbox::with(&[("a", bytes_of(&values)), ("pairs.csv", b"1,20,7\n3,40.5,8\n")]);
    let layout_of = |line: &str, message: &str| {
        let file = sandbox.expect(&format!("{line} -o -"), 0, message);
        Reader::new(&file[..]).unwrap().header().layout().to_string()
    };
    for input in ["encode a", "a | encode -"] {
        let encode = format!("{input} --dtype f32 --fill 1e20 --layout");
        assert_eq!(layout_of(&format!("{encode} q9+nan"), "range: -2..6\n"), "q9:-2..6+nan");
        assert_eq!(layout_of(&format!("{encode} rel:0.125"), "error bound: 1\n"), "abs:1");
        sandbox.expect(
            &format!("{encode} q9 -o s"),
            1,
            "index 9, nan, does not fit `q9:-2..6`; add +nan",
        );
    }
    sandbox.expect(
        "encode a -o - --dtype f32 --layout q9+nan",
        0,
        "missing data, add --fill 1e20\n",
    );
    let record = layout_of("encode pairs.csv --layout q4,q4,u4", "range of field 1: 20..40.5");
    assert_eq!(record, "q4:1..3,q4:20..40.5,u4");
    sandbox.expect("encode a -o s --raw --dtype f32 --layout rel:0.1", 2, "abs:");
}

#[test]
fn a_fill_value_comes_back() {
    let sandbox = Sandbox::with(&[("a.txt", b"1\n-999\n3\n"), ("b.txt", b"1\n-999\n3\nnan\n")]);
    let options = "-o s --force --dtype f32 --fill -999 --layout";
    sandbox.expect(&format!("encode a.txt {options} q2"), 1, "keep a code for the fill");
    sandbox.run(&format!("encode a.txt {options} q2+nan"));
    assert_eq!(sandbox.text("decode s -o - --format txt", 0), "1.0\n-999.0\n3.0\n");
    sandbox.expect(&format!("encode b.txt {options} q2+nan"), 0, "1 NaN will decode as -999");
}

#[test]
fn a_value_that_does_not_fit_is_named_in_the_whole_array() {
    let mut values = vec![0u32; 3 * CHUNK_LEN];
    (values[2 * CHUNK_LEN - 1], values[2 * CHUNK_LEN]) = (600, 700);
    let sandbox = Sandbox::with(&[("a", bytes_of(&values))]);
    let message = "index 524287, 600, does not fit `u9`, which holds 0..511; --overflow saturate";
    sandbox.expect("encode a -o s --dtype u32 --layout u9", 1, message);
    sandbox.expect("encode a -o s --dtype u32 --layout u9 --raw", 1, message);
    sandbox.expect(
        "encode a -o s --dtype u32 --layout u9,u9,u9",
        1,
        "index 174762 in field 1, 600",
    );
}

#[test]
fn damage_is_named_and_the_rest_is_salvaged() {
    let values = wave(COUNT);
    let sandbox = Sandbox::with(&[("a", bytes_of(&values))]);
    let file = sandbox.run("encode a -o - --dtype f32 --layout bits32");
    let (before, after) = file.split_at(6 * CHUNK_LEN);
    let without = |lost: std::ops::Range<usize>| {
        let mut kept = values.clone();
        kept[lost].fill(f32::NAN);
        bytes_of(&kept).to_vec()
    };
    let second = CHUNK_LEN..2 * CHUNK_LEN;
    for (damaged, lost) in [
        ([before, &[!after[0]], &after[1..]].concat(), second.clone()),
        ([before, &after[100..]].concat(), second.clone()),
        ([before, b"more", after].concat(), second),
        (before.to_vec(), CHUNK_LEN..COUNT),
    ] {
        sandbox.write("s", &damaged);
        for line in ["decode s -o out", "s | decode - -o out", "verify s", "verify s --against a"] {
            sandbox.expect(line, 1, "chunk 1 (items 262144..524288) is damaged");
        }
        assert!(!sandbox.path("out").exists());
        for decode in ["decode s", "s | decode -"] {
            let message = format!("items {lost:?} are lost");
            assert!(
                sandbox.expect(&format!("{decode} -o - --salvage"), 1, &message)
                    == without(lost.clone())
            );
        }
    }
    sandbox.write("s", &file);
    assert!(sandbox.run("decode s -o - --salvage") == bytes_of(&values));
}

#[test]
fn salvage_keeps_what_a_stream_had_when_it_was_cut() {
    let sandbox = Sandbox::with(&[("a", &vec![1; 4 * COUNT])]);
    let file = sandbox.run("a | encode - -o - --dtype u32 --layout bits8");
    sandbox.write("s", &file[..file.len() / 2]);
    sandbox.expect("decode s -o out.npy --salvage", 1, "262144 items recovered");
    let out = sandbox.read("out.npy");
    assert!(
        String::from_utf8_lossy(&out[..128]).contains("(262144,)")
            && out.len() == 128 + 4 * CHUNK_LEN
    );
}

#[test]
fn a_header_that_claims_too_much_costs_nothing() {
    let header = Header::new("u8".parse().unwrap(), &[ElementType::U64]).unwrap();
    let mut file = Vec::new();
    drop(Writer::new(&mut file, header.with_shape(&[1 << 25, 1 << 25]).unwrap()).unwrap());
    let sandbox = Sandbox::with(&[("s", &file)]);
    for line in [
        "decode s -o out.npy",
        "s | decode - -o out.npy",
        "inspect s",
        "verify s",
        "dump s",
        "diff s s",
    ] {
        sandbox.expect(line, 1, "cut short");
    }
    assert!(sandbox.text("inspect s", 1).contains("shape (33554432, 33554432)"));
    assert_eq!(sandbox.expect("decode s -o - --salvage", 1, "far more than the file holds"), b"");

    file[8] = 2;
    sandbox.write("s", &file);
    sandbox.expect("decode s -o - --salvage", 1, "needs a newer warpbits: it has format version 2");
}
