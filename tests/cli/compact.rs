//! The compact layouts, and reading a region.

use warpbits::Layout;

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
    sandbox.expect(
        "encode a.npy -o b --layout abs:1/compact --raw",
        2,
        "nowhere to keep the shape",
    );
    sandbox.expect(
        "decode a -o - --layout abs:1/compact --dtype f32 --raw",
        2,
        "nowhere to keep the shape",
    );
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
    sandbox.expect("diff a.wb a --raw", 2, "nowhere to keep the shape");
}
