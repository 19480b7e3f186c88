//! Tests that the utility reads and writes `.npz` and `.safetensors` files. `scripts/check_arrays.py`
//! checks them against NumPy and the safetensors package.

use std::io::Write;

use flate2::write::DeflateEncoder;

use crate::sandbox::{CHUNK_LEN, Sandbox, bytes_of, npy, wave};

/// A member of a zip archive, whose description a test can falsify.
struct Member {
    name: &'static str,
    method: u16,
    checksum: u32,
    byte_len: u32,
    stored: Vec<u8>,
}

fn stored(name: &'static str, file: &[u8]) -> Member {
    let (checksum, byte_len) = (crc32fast::hash(file), file.len() as u32);
    Member { name, method: 0, checksum, byte_len, stored: file.into() }
}

fn deflated(name: &'static str, file: &[u8]) -> Member {
    let mut encoder = DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(file).unwrap();
    Member { method: 8, stored: encoder.finish().unwrap(), ..stored(name, file) }
}

fn zip(members: &[Member]) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for Member { name, method, checksum, byte_len, stored } in members {
        let sizes = [*checksum, stored.len() as u32, *byte_len, name.len() as u32];
        let shared = [bytes_of(&[20, 0, *method, 0, 0]), bytes_of(&sizes)].concat();
        let (name, offset) = (name.as_bytes(), (file.len() as u32).to_le_bytes());
        directory.extend([&b"PK\x01\x02\x14\0"[..], &shared, &[0; 10], &offset, name].concat());
        file.extend([&b"PK\x03\x04"[..], &shared, name, stored].concat());
    }
    let (counts, place) = (
        [0, 0, members.len() as u16, members.len() as u16],
        [directory.len() as u32, file.len() as u32],
    );
    [&file, &directory, &b"PK\x05\x06"[..], bytes_of(&counts), bytes_of(&place), &[0, 0]].concat()
}

pub fn safetensors(json: &str, data: &[u8]) -> Vec<u8> {
    [&(json.len() as u64).to_le_bytes(), json.as_bytes(), data].concat()
}

fn two_arrays() -> [(&'static str, Vec<u8>); 2] {
    let (first, second) = (npy("|u1", "(3,)", &[1, 2, 3]), npy("<i2", "(1, 2)", &[4, 0, 5, 0]));
    let json = r#"{"__metadata__": {"format": "pt"},
        "b.c": {"dtype": "I16", "shape": [1, 2], "data_offsets": [3, 7]},
        "a": {"dtype": "U8", "shape": [3], "data_offsets": [0, 3]}}"#;
    [
        ("two.npz", zip(&[stored("a.npy", &first), deflated("b.c.npy", &second)])),
        ("two.safetensors", safetensors(json, &[1, 2, 3, 4, 0, 5, 0])),
    ]
}

#[test]
fn a_key_picks_one_of_several_arrays() {
    for (name, file) in two_arrays() {
        let sandbox = Sandbox::with(&[(name, &file), ("unnamed", &file)]);
        for input in [&format!("encode {name}"), "encode unnamed", "unnamed | encode -"] {
            let line = format!("{input} -o - --raw --layout u8");
            assert_eq!(sandbox.run(&format!("{line} --key a")), [1, 2, 3]);
            assert_eq!(sandbox.expect(&format!("{line} --key b.c"), 0, "(1, 2)"), [4, 5]);
            sandbox.expect(&line, 2, "2 arrays, so --key must name one: `a`, `b.c`");
            sandbox.expect(&format!("{line} --key d"), 2, "no array `d`; it has `a`, `b.c`");
            sandbox.expect(&format!("{line} --key a --dtype f32"), 2, "holds u8 elements, not f32");
        }
    }
}

#[test]
fn an_array_of_many_chunks_is_read_in_several_passes() {
    let values = wave(2 * CHUNK_LEN + 5);
    let file = npy("<f4", &format!("({},)", values.len()), bytes_of(&values));
    let sandbox = Sandbox::with(&[("a.npy", &file)]);
    let wanted = sandbox.run("encode a.npy -o - --layout q9/huffman");
    for member in [stored("x.npy", &file), deflated("x.npy", &file)] {
        sandbox.write("a.npz", &zip(&[member]));
        assert!(sandbox.run("encode a.npz -o - --layout q9/huffman") == wanted);
    }
}

#[test]
fn archives_are_written_to_files_and_pipes() {
    let bytes = Vec::from_iter(0..48);
    let sandbox = Sandbox::with(&[("a.npy", &npy("<f2", "(4, 6)", &bytes)), ("raw", &bytes)]);
    sandbox.run("encode a.npy -o shaped --layout lossless");
    // This file does not know its count until its end.
    sandbox.run("raw | encode - -o flat --layout lossless --dtype bf16");
    for format in ["npz", "safetensors"] {
        for (name, dtype, array) in
            [("shaped", "f16", "in the shape (4, 6)"), ("flat", "bf16", "24 bf16 values as")]
        {
            let file = format!("{name}.{format}");
            sandbox.run(&format!("{name} | decode - -o {file} --key x/é"));
            sandbox
                .write("piped", &sandbox.run(&format!("{name} | decode - -o - --format {format}")));
            for input in [format!("{file} --key x/é"), "piped --key arr_0".into()] {
                let line = format!("encode {input} -o - --raw --layout bits16 --dtype {dtype}");
                assert_eq!(sandbox.expect(&line, 0, array), bytes);
            }
        }
    }
    let file_count = sandbox.file_count();
    sandbox.expect("decode flat -o b.npy --key x", 2, "--key is for");
    sandbox.expect("decode flat -o b.npz --key ../x", 2, "cannot name an array");
    sandbox.expect(
        "decode raw -o b.safetensors --raw --layout u8,u8 --dtype u8,i16",
        2,
        "no records",
    );
    assert_eq!(sandbox.file_count(), file_count);
    sandbox.expect(
        "encode a.npy -o stream.npz --layout lossless",
        0,
        "warning: stream.npz is named",
    );
}

#[test]
fn a_false_size_is_refused() {
    let small = npy("|u1", "(4,)", &[1, 2, 3, 4]);
    let huge = npy("|u1", "(4000000000,)", &[0; 5000]);
    let huge_len = (huge.len() - 5000) as u32 + 4_000_000_000;
    let long = npy("|u1", "(6000,)", &[0; 5000]);
    let tensor = |shape: &str, end: &str| {
        let json = format!(
            r#"{{"a": {{"dtype": "U8", "shape": [{shape}], "data_offsets": [0, {end}]}}}}"#
        );
        safetensors(&json, &[0; 4])
    };
    let npz = |member| ("a.npz", zip(&[member]));
    for ((name, file), message) in [
        (
            npz(Member { byte_len: huge_len, ..stored("a.npy", &huge) }),
            "cannot hold its stated size",
        ),
        (
            npz(Member { byte_len: huge_len, ..deflated("a.npy", &huge) }),
            "cannot hold its stated size",
        ),
        (
            npz(Member { byte_len: long.len() as u32 + 1000, ..deflated("a.npy", &long) }),
            "cut short",
        ),
        (npz(deflated("a.npy", &huge)), "only 5000 bytes follow"),
        (npz(deflated("a.npy", &[&small[..], &[0; 9]].concat())), "more than its shape needs"),
        (npz(Member { checksum: 0, ..stored("a.npy", &small) }), "checksum is wrong"),
        (npz(Member { method: 12, ..stored("a.npy", &small) }), "only deflate"),
        (npz(stored("notes.txt", b"hello")), "has no arrays"),
        (("a.safetensors", tensor("1000000000000", "1000000000000")), "but 4 follow"),
        (("a.safetensors", tensor("4294967296, 4294967296", "4")), "malformed"),
        (("a.safetensors", tensor("5", "4")), "malformed"),
        (("a.safetensors", vec![0xff; 16]), "over the limit of 16 MiB"),
    ] {
        let sandbox = Sandbox::with(&[(name, &file)]);
        sandbox.expect(&format!("encode {name} -o s --layout lossless"), 1, message);
        assert_eq!(sandbox.file_count(), 1);
    }
}

#[test]
fn damage_never_changes_the_values_of_an_npz_file() {
    let [(name, good), _] = two_arrays();
    let sandbox = Sandbox::with(&[]);
    for index in 0..good.len() {
        let mut flipped = good.clone();
        flipped[index] ^= 1 << (index % 8);
        for file in [&flipped, &good[..index]] {
            sandbox.write(name, file);
            let output = sandbox.output("encode two.npz -o - --raw --layout u8 --key b.c");
            match output.status.code() {
                Some(0) => assert_eq!(output.stdout, [4, 5], "byte {index}"),
                status => assert!(matches!(status, Some(1 | 2)), "byte {index}"),
            }
        }
    }
}
