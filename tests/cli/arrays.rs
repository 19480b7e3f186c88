//! Tests that the utility reads and writes arrays as `.npy` files and as raw binary.

use crate::sandbox::{Sandbox, npy, npy_of_version};

#[test]
fn every_type_round_trips_through_npy() {
    let bytes: Vec<u8> = (0..=255).collect();
    let sandbox = Sandbox::with(&[("s", &bytes)]);
    for dtype in ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64"] {
        let options = format!("--raw --layout bits{} --order msb", &dtype[1..]);
        sandbox.run(&format!("decode s -o {dtype}.NPY --dtype {dtype} {options}"));
        assert!(sandbox.read(&format!("{dtype}.NPY")).starts_with(b"\x93NUMPY"));
        assert_eq!(sandbox.expect(&format!("encode {dtype}.NPY -o - {options}"), 0, dtype), bytes);
        assert_eq!(sandbox.run(&format!("encode - -o - {options} < {dtype}.NPY")), bytes);
    }
}

#[test]
fn npy_variants_are_read_in_c_order() {
    let sandbox = Sandbox::with(&[]);
    let fortran = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];
    for (file, values) in [
        (npy_of_version(2, "<u2", "False", "(2,)", &[1, 0, 2, 0]), vec![1, 2]),
        (npy_of_version(3, ">i4", "False", "(1L,)", &[0, 0, 0, 7]), vec![7]),
        (npy_of_version(1, "|u1", "True", "(2, 3, 1, 2)", &fortran), (0..12).collect()),
        (npy_of_version(1, "|u1", "True", "()", &[9]), vec![9]),
        (npy_of_version(1, "<u4", "True", "(4294967295, 4294967295, 9, 0)", &[]), vec![]),
        (npy("|b1", "(3,)", &[1, 0, 255]), vec![1, 0, 1]),
    ] {
        sandbox.write("a.npy", &file);
        assert_eq!(sandbox.run("encode a.npy -o - --raw --layout u8"), values);
    }
}

#[test]
fn damaged_npy_files_are_refused() {
    let sandbox = Sandbox::with(&[]);
    let good = npy("<u2", "(2,)", &[1, 0, 2, 0]);
    let cuts = (0..good.len()).map(|len| good[..len].to_vec());
    for file in cuts.chain([
        npy("<u2", "(1000000000000000,)", &[0; 4]),
        npy("<u2", "(4294967296, 4294967296)", &[0; 4]),
        npy("<u2", "(-1,)", &[0; 4]),
        npy("|u1", &format!("({})", "1,".repeat(65)), &[0]),
        npy("<c8", "(2,)", &[0; 8]),
        npy("<c32", "(1,)", &[0; 32]),
        npy("|O", "(1,)", &[0; 8]),
        npy("", "(1,)", &[0; 8]),
        npy_of_version(4, "|u1", "False", "(1,)", &[0]),
        b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(),
    ]) {
        sandbox.write("a.npy", &file);
        sandbox.expect("encode a.npy -o s --raw --layout u8", 1, "a.npy: ");
        sandbox.expect("a.npy | encode - --format npy -o s --raw --layout u8", 1, "input: ");
    }
    for index in 0..good.len() {
        let mut file = good.clone();
        file[index] ^= 1 << (index % 8);
        sandbox.write("a.npy", &file);
        let output = sandbox.output("encode a.npy -o - --raw --layout u8");
        assert!(matches!(output.status.code(), Some(0..=2)), "byte {index}");
    }
}

#[test]
fn half_precision_elements() {
    let sandbox = Sandbox::with(&[("in.npy", &npy("<f2", "(2,)", &[0, 0x3c, 0, 0xc0]))]);
    sandbox.run("encode in.npy -o bits --raw --layout i8");
    assert_eq!(sandbox.read("bits"), [1, 0xfe]);
    assert_eq!(
        sandbox.run("decode bits -o - --raw --layout i8 --dtype bf16"),
        [0x80, 0x3f, 0, 0xc0]
    );
}

#[test]
fn bf16_is_saved_as_two_bytes_of_no_type() {
    let values = [0x80, 0x3f, 0, 0xc0];
    let sandbox = Sandbox::with(&[]);
    for descr in ["<u2", "<i2", "|V2", "<V2"] {
        sandbox.write("a.npy", &npy(descr, "(1, 2)", &values));
        sandbox.run("encode a.npy -o s --force --layout i8 --dtype bf16");
        assert_eq!(sandbox.text("decode s -o - --format csv", 0), "1.0,-2.0\n");
        sandbox.run("verify s --against a.npy");
    }
    sandbox.expect("encode a.npy -o - --layout i8", 2, "if it is bfloat16, add --dtype bf16");
    let back = sandbox.run("decode s -o - --format npy");
    assert!(back[10..].starts_with(b"{'descr': '<V2', 'fortran_order': False, 'shape': (1, 2)"));
    assert_eq!(back[128..], values);
}

#[test]
fn complex_numbers_keep_their_type_and_shape() {
    let parts = || (1..=8u8).map(f32::from);
    let little = Vec::from_iter(parts().flat_map(f32::to_le_bytes));
    let wide = Vec::from_iter(parts().flat_map(|part| f64::from(part).to_le_bytes()));
    let big = Vec::from_iter(parts().flat_map(|part| f64::from(part).to_be_bytes()));
    let transposed = [&little[..8], &little[16..24], &little[8..16], &little[24..]].concat();
    let sandbox = Sandbox::with(&[]);
    for (file, descr, data) in [
        (npy(">c16", "(2, 2)", &big), "<c16", &wide),
        (npy_of_version(1, "<c8", "True", "(2, 2)", &transposed), "<c8", &little),
        (npy("<c8", "(2, 2)", &little), "<c8", &little),
    ] {
        sandbox.write("a.npy", &file);
        for layout in ["lossless", "u4,i5"] {
            sandbox.run(&format!("encode a.npy -o {layout} --force --layout {layout}"));
            sandbox.run(&format!("verify {layout} --against a.npy"));
            let back = sandbox.run(&format!("decode {layout} -o - --format npy"));
            let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': (2, 2),");
            assert!(back[10..].starts_with(header.as_bytes()) && back[128..] == **data);
        }
    }
    assert!(sandbox.text("inspect lossless --json", 0).contains("\"complex\": true"));
    // A range of records is whole numbers, but a range of single parts need not be.
    for (name, header) in [
        ("u4,i5", "'<c8', 'fortran_order': False, 'shape': (2,)"),
        ("lossless", "'<f4', 'fortran_order': False, 'shape': (2,)"),
    ] {
        let part = sandbox.run(&format!("decode {name} -o - --format npy --range 1..3"));
        assert!(String::from_utf8_lossy(&part).contains(header), "{header}");
    }
}

#[test]
fn records_are_the_last_axis_or_raw_rows() {
    let floats = [-7.0f32, 3.0, 1.0, 2.0];
    let floats: &[u8] = bytemuck::cast_slice(&floats);
    let mixed = [&[5][..], &floats[..4], &[1], &floats[4..8]].concat();
    let (pairs, flat) = (npy("<f4", "(2, 2)", floats), npy("<f4", "(4,)", floats));
    let sandbox = Sandbox::with(&[("pairs.npy", &pairs), ("flat.npy", &flat), ("mixed", &mixed)]);
    let run = |line: &str| sandbox.run(&format!("{line} --raw --force"));
    run("encode pairs.npy -o bits --layout i4,u4");
    assert_eq!(sandbox.read("bits"), [0x39, 0x21]);
    run("decode bits -o back.npy --layout i4,u4 --dtype f32");
    let back = sandbox.read("back.npy");
    assert!(back.ends_with(floats) && String::from_utf8_lossy(&back).contains("(2, 2"));

    let options = "--layout u3,i4 --dtype u8,f32 --segment 1 --pad 8";
    run(&format!("encode mixed -o bits {options}"));
    assert_eq!(sandbox.read("bits"), [0x4d, 0x19]);
    assert_eq!(run(&format!("decode bits -o - {options}")), mixed);
    sandbox.expect("encode flat.npy -o - --raw --layout i4,u4", 1, "last axis");
    sandbox.expect("encode mixed -o - --raw --layout u3,i4 --dtype u8,u16", 1, "whole rows");
    sandbox.expect("encode mixed -o - --raw --layout u3 --dtype u8,u16", 2, "2 types");
    sandbox.expect("encode pairs.npy -o - --raw --layout u3,i4 --dtype u8,f32", 2, "holds f32");

    sandbox.write("bits", &[0x11, 0xd2]);
    let message = "index 1 in field 1, -3, does not fit u8; another --dtype";
    sandbox.expect("decode bits -o - --raw --layout u4,i4 --dtype i8,u8", 1, message);
}

#[test]
fn records_of_several_types_are_structured_arrays() {
    let structured = |fields: &str, fortran: &str, shape: &str, data: &[u8]| {
        let text = format!("{{'descr': {fields}, 'fortran_order': {fortran}, 'shape': {shape}, }}");
        [b"\x93NUMPY\x01\x00", &[text.len() as u8, 0][..], text.as_bytes(), data].concat()
    };
    let columns = [1, 0, 10, 3, 0, 30, 2, 0, 20, 4, 0, 40];
    let file = structured("[('id', '|u1'), ('x', '>i2')]", "True", "(2, 2)", &columns);
    let sandbox = Sandbox::with(&[("a.npy", &file)]);
    sandbox.run("encode a.npy -o s --layout u3,i7");
    sandbox.run("decode s -o back.npy");
    let back = sandbox.read("back.npy");
    let header =
        "{'descr': [('f0', '|u1'), ('f1', '<i2')], 'fortran_order': False, 'shape': (2, 2), }";
    assert!(back[10..].starts_with(header.as_bytes()));
    assert_eq!(back[128..], [1, 10, 0, 2, 20, 0, 3, 30, 0, 4, 40, 0]);
    assert_eq!(sandbox.run("encode back.npy -o - --layout u3,i7"), sandbox.read("s"));
    sandbox.run("verify s --against a.npy");

    sandbox.expect(
        "encode a.npy -o - --layout u3,i6",
        1,
        "index 3 in field 1, 40, does not fit `i6`",
    );
    sandbox.expect("encode a.npy -o - --layout u3", 1, "has 2 fields, and the layout 1");
    let titled = structured("[(('Title', 'a'), '|u1'), ('b', '|u1')]", "False", "(1,)", &[1, 2]);
    sandbox.write("a.npy", &titled);
    assert_eq!(sandbox.run("encode a.npy -o - --raw --layout u4,u4"), [0x21]);
    for (fields, reason) in [
        ("[]", "malformed"),
        ("[('a', '|u1', (2,))]", "must be one number"),
        ("[('a', '|u1'), ('', '|V3')]", "has padding between its fields"),
        ("[('a', '<u2'), ('b', '>u2')]", "one byte order"),
    ] {
        sandbox.write("a.npy", &structured(fields, "False", "(1,)", &[0; 4]));
        sandbox.expect("encode a.npy -o - --layout u3,u3", 1, reason);
    }
}

#[test]
fn a_file_restores_the_shape_and_the_type() {
    let sandbox = Sandbox::with(&[]);
    for (file, layout, header, data) in [
        (
            npy(">i2", "(1, 2)", &[0, 1, 0, 2]),
            "i3",
            "'<i2', 'fortran_order': False, 'shape': (1, 2)",
            &[1, 0, 2, 0][..],
        ),
        (
            npy_of_version(1, "|u1", "True", "(2, 2)", &[1, 3, 2, 4]),
            "u3,u3",
            "False, 'shape': (2, 2)",
            &[1, 2, 3, 4],
        ),
        (
            npy("|b1", "(2,)", &[1, 0]),
            "u1",
            "'|b1', 'fortran_order': False, 'shape': (2,)",
            &[1, 0],
        ),
        (
            npy("<f2", "()", &[0, 0x3c]),
            "q4",
            "'<f2', 'fortran_order': False, 'shape': ()",
            &[0, 0x3c],
        ),
        (npy("<f8", "(3, 0, 5)", &[]), "rel:0.1", "'shape': (3, 0, 5)", &[]),
        (npy("|u1", "(2,)", &[5, 6]), "u3,u3", "'shape': (2,)", &[5, 6]),
    ] {
        sandbox.write("a.NpY", &file);
        sandbox.run(&format!("encode a.NpY -o s --force --layout {layout}"));
        let back = sandbox.run("s | decode - -o - --format npy");
        assert!(String::from_utf8_lossy(&back).contains(header), "{header}");
        assert_eq!(&back[128..], data);
    }
}

#[test]
fn an_unnamed_format_is_recognised_or_asked_for() {
    let sandbox = Sandbox::with(&[("table", b"x\n1.5\n2.5\n"), ("a.bin", b"PK\x03\x04")]);
    sandbox.expect("table | encode - -o - --layout q4", 0, "2 f64 values");
    sandbox.expect("encode table -o - --layout u8 --dtype u8", 2, "looks like text");
    sandbox.expect("encode table -o s --layout u8 --dtype u8 --format raw", 0, "10 u8 values");
    sandbox.expect("encode a.bin -o - --layout u8", 2, "zip archive");
    sandbox.expect("encode s -o - --layout u8", 2, "decode it first");
}

#[test]
fn other_containers_are_refused_by_name() {
    let sandbox = Sandbox::with(&[]);
    for (start, what) in [
        (&b"RIFF\x24\0\0\0WAVEfmt "[..], "a WAV file"),
        (b"\x89HDF\r\n\x1a\n", "an HDF5 or netCDF-4 file"),
        (b"CDF\x01", "a netCDF file"),
        (b"\x1f\x8b\x08\x08", "compressed with gzip: pipe it through gunzip"),
        (b"II*\0", "a TIFF file"),
        (b"PAR1\x15", "a Parquet file"),
    ] {
        let mut file = start.to_vec();
        file.resize(64, 0);
        sandbox.write("a", &file);
        sandbox.write("a.csv", &file);
        for line in ["encode a", "encode a --dtype f32", "a | encode - --dtype f32", "encode a.csv"]
        {
            sandbox.expect(&format!("{line} -o s --layout lossless"), 2, what);
        }
        assert_eq!(sandbox.run("encode a -o - --raw --layout u8 --dtype u8 --format raw"), file);
    }
    sandbox.write("a.csv", b"time,hs,WAVE\n1,2,3\n");
    assert_eq!(sandbox.run("a.csv | encode - -o - --raw --layout u8"), [1, 2, 3]);
}

#[test]
fn raw_binary_under_the_name_of_a_container_gets_a_warning() {
    let sandbox = Sandbox::with(&[("s", &[1, 2])]);
    for name in ["x.wav", "x.csv.gz"] {
        let line = format!("decode s -o {name} --raw --layout u8 --dtype u8 --force");
        sandbox.expect(&line, 0, &format!("warning: {name} is named as if"));
        assert_eq!(sandbox.read(name), [1, 2]);
        let told = sandbox.output(&format!("{line} --format raw"));
        assert!(!String::from_utf8_lossy(&told.stderr).contains("warning"));
    }
}
