//! The compact layouts, and reading a region.

use std::io::Cursor;

use warpbits::Layout;
use warpbits::array::Packed;

use crate::sandbox::{Sandbox, bytes_of, npy, wave};

/// An array of two chunks as raw binary, as `.npy` and packed, and the values that it unpacks to.
fn field() -> (Sandbox, Vec<f32>) {
    let values = wave(600 * 500);
    let layout = "abs:0.01/compact".parse::<Layout>().unwrap().with_shape(&[600, 500]).unwrap();
    let back = warpbits::unpack(&warpbits::pack(&values, &layout).unwrap(), &layout, values.len())
        .unwrap();
    let sandbox = Sandbox::with(&[
        ("a", bytes_of(&values)),
        ("a.npy", &npy("<f4", "(600, 500)", bytes_of(&values))),
    ]);
    sandbox.run("encode a.npy -o a.wb --layout abs:0.01/compact");
    (sandbox, back)
}

#[test]
fn a_file_holds_what_the_library_packs() {
    let (sandbox, back) = field();
    assert!(sandbox.run("decode a.wb -o -") == bytes_of(&back));
    assert!(
        sandbox.run(
            "a | encode - -o - --layout abs:0.01/compact --dtype f32 --format raw --shape 600,500"
        ) == sandbox.read("a.wb")
    );
    sandbox.run("verify a.wb --against a.npy");
    assert!(sandbox.text("inspect a.wb", 0).contains("abs:0.01/compact"));
    assert!(sandbox.text("dump a.wb --range 501..502", 0).contains(&back[501].to_string()));
    sandbox.expect(
        "encode a -o b.wb --layout abs:1/compact --dtype f32 --shape 60,500",
        2,
        "has 300000",
    );
}

#[test]
fn a_bare_stream_is_read_with_its_shape() {
    let (sandbox, back) = field();
    let (layout, raw) =
        ("--layout abs:0.01/compact --raw", "--layout abs:0.01/compact --raw --dtype f32");
    sandbox.run(&format!("encode a.npy -o b {layout}"));
    let stream = sandbox.read("b");
    let packed = Packed::read(Cursor::new(sandbox.read("a.wb"))).unwrap();
    assert!(packed.stream().unwrap().as_bytes() == stream);
    assert!(
        sandbox.run(&format!("a | encode - -o - {raw} --format raw --shape 600,500")) == stream
    );

    let read = format!("{raw} --shape 600,500");
    assert!(sandbox.run(&format!("b | decode - -o - {read}")) == bytes_of(&back));
    assert!(
        sandbox.run(&format!("decode b -o - {read} --range 295000.."))
            == bytes_of(&back[590 * 500..])
    );
    sandbox.write("c", &[&[7; 8], &stream[..]].concat());
    assert!(sandbox.run(&format!("decode c -o - {read} --bit-offset 64")) == bytes_of(&back));
    sandbox.run(&format!("verify b {read} --against a.npy"));
    sandbox.run("diff a.wb b --raw");
    assert!(sandbox.text(&format!("inspect b {read}"), 0).contains("(600, 500)"));
    assert!(
        sandbox
            .text(&format!("dump b {read} --range 501..502"), 0)
            .contains(&back[501].to_string())
    );

    sandbox.write("short", &stream[..stream.len() - 4]);
    for (line, status, message) in [
        (format!("decode b -o - {raw}"), 2, "needs its array's shape"),
        (format!("decode b -o - {raw} --shape 500,600"), 1, "another --shape"),
        (format!("decode b -o - {raw} --shape 599,500"), 1, "another --shape"),
        (format!("decode b -o - {raw} --shape 600x500"), 2, "as in 330,360"),
        (format!("decode short -o - {read}"), 1, "ends within a tile"),
        (format!("decode c -o - {read} --bit-offset 8"), 2, "multiple of 32 bits"),
        (format!("a | encode - -o d {raw} --format raw --shape 60,500"), 1, "has 300000"),
        (
            "encode a.npy -o d --layout lossless --raw --shape 600,500".into(),
            2,
            "only for a compact",
        ),
        (
            "decode a -o - --layout bits9 --dtype f32 --raw --shape 9".into(),
            2,
            "only for a compact",
        ),
        ("decode a.wb -o - --shape 600,500".into(), 2, "goes with --raw"),
    ] {
        sandbox.expect(&line, status, message);
    }
}

#[test]
fn every_type_is_kept_exactly() {
    // Only the lowest byte of an element changes, which makes a slope in any type.
    let types = [
        "|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f2", "<f4", "<f8", "<c8", "<c16",
        "|b1",
    ];
    for descr in types {
        let (size, top): (usize, _) =
            (descr[2..].parse().unwrap(), if descr == "|b1" { 2 } else { 60 });
        let slope = |item: usize| ((item % 90 + item / 90) / 4 % top) as u8;
        let byte = |at: usize| if at.is_multiple_of(size) { slope(at / size) } else { 0x3f };
        let bytes = Vec::from_iter((0..100 * 90 * size).map(byte));
        let sandbox = Sandbox::with(&[("a.npy", &npy(descr, "(100, 90)", &bytes))]);
        sandbox.run("encode a.npy -o a.wb --layout lossless/compact");
        assert!(sandbox.read("a.wb").len() < bytes.len() / 3, "{descr}");
        sandbox.run("verify a.wb --against a.npy");
        assert!(sandbox.text("inspect a.wb", 0).contains("lossless/compact"));
        sandbox.run("decode a.wb -o b.npy");
        let back = sandbox.read("b.npy");
        assert!(
            back.ends_with(&bytes) && String::from_utf8_lossy(&back).contains(descr),
            "{descr}"
        );
        let part = sandbox.run("decode a.wb -o - --region 98..99,3..7");
        assert!(part == bytes[(98 * 90 + 3) * size..][..4 * size], "{descr}");
    }
}

#[test]
fn lost_integers_are_salvaged_as_zeros() {
    let values = Vec::from_iter((0..700 * 500).map(|at| 1 + at % 500 * 3 + at / 500));
    let sandbox = Sandbox::with(&[("a.npy", &npy("<i4", "(700, 500)", bytes_of::<i32>(&values)))]);
    let mut file = sandbox.run("encode a.npy -o - --layout lossless/compact");
    file[400] ^= 1;
    sandbox.write("b.wb", &file);
    let salvaged: Vec<i32> =
        bytemuck::pod_collect_to_vec(&sandbox.expect("decode b.wb -o - --salvage", 1, "recovered"));
    assert!(salvaged[0] == 0 && salvaged[690 * 500..] == values[690 * 500..]);
}

#[test]
fn text_is_packed_with_the_shape_of_its_table() {
    let rows: String =
        (0..200).map(|row| format!("{}.5,{},7,{row},1\n", row % 9, row * row)).collect();
    let sandbox = Sandbox::with(&[("a.csv", rows.as_bytes())]);
    sandbox.run("encode a.csv -o a.wb --layout lossless/compact");
    assert_eq!(
        sandbox.text("decode a.wb -o - --format csv --region 3..5,..2", 0),
        "3.5,9.0\n4.5,16.0\n"
    );
}

#[test]
fn a_region_is_a_box_of_the_array() {
    let (sandbox, back) = field();
    for (region, rows, columns) in [
        ("10..590,100..103", 10..590, 100..103),
        ("580..", 580..600, 0..500),
        ("..,499..", 0..600, 499..500),
        ("5..5", 5..5, 0..500),
    ] {
        let wanted =
            Vec::from_iter(rows.flat_map(|row| back[500 * row..][columns.clone()].to_vec()));
        assert!(
            sandbox.run(&format!("decode a.wb -o - --region {region}")) == bytes_of(&wanted),
            "{region}"
        );
        assert!(
            sandbox.run(&format!("a.wb | decode - -o - --region {region}")) == bytes_of(&wanted),
            "{region}"
        );
    }
    sandbox.run("decode a.wb -o part.npy --region 1..3,4..9");
    assert!(String::from_utf8_lossy(&sandbox.read("part.npy")).contains("(2, 5)"));
    for region in ["..601", "..,..,..", "700.."] {
        sandbox.expect(
            &format!("decode a.wb -o - --region {region}"),
            1,
            "is not a region of the shape [600, 500]",
        );
    }
}

#[test]
fn damage_costs_one_chunk() {
    let (sandbox, back) = field();
    let mut file = sandbox.read("a.wb");
    file[1000] ^= 1;
    sandbox.write("b.wb", &file);
    sandbox.expect("decode b.wb -o -", 1, "--salvage");
    let salvaged: Vec<f32> =
        bytemuck::pod_collect_to_vec(&sandbox.expect("decode b.wb -o - --salvage", 1, "recovered"));
    assert!(salvaged[0].is_nan() && salvaged[590 * 500..] == back[590 * 500..]);
    assert!(sandbox.run("decode b.wb -o - --region 590..") == bytes_of(&back[590 * 500..]));
}

#[test]
fn diff_does_not_trust_equal_tiles_in_other_places() {
    // Both arrays are four constant tiles with the same values, as two rows of two or as one of four.
    let tiles = |across: usize| {
        Vec::from_iter(
            (0..4 * 77 * 97)
                .map(|item| (item / (77 * 97 * across) * across + item / 97 % across) as f32),
        )
    };
    let sandbox = Sandbox::with(&[("a", bytes_of(&tiles(2))), ("b", bytes_of(&tiles(4)))]);
    sandbox.run("encode a -o a.wb --layout abs:0.1/compact --dtype f32 --shape 154,194");
    sandbox.run("encode b -o b.wb --layout abs:0.1/compact --dtype f32 --shape 77,388");
    let report = sandbox.text("diff a.wb b.wb", 1);
    assert!(!report.contains("the same 29876 values"), "{report}");
}
