//! Tests of the utility on bare streams, which have no header and are described by options.

use warpbits::{Format, Layout, Order, Padding, Segments};

use crate::sandbox::{CHUNK_LEN, Sandbox, bytes_of, npy, u64s, wave};

#[test]
fn layouts_give_known_bytes() {
    let sandbox = Sandbox::with(&[("a", &[0, 0, 0xf9, 0xff])]);
    let encode = "encode a -o - --raw --dtype i16 --layout i9";
    let summary = "encoded 2 i16 values as i9 on cpu\nsize: 18 bits in 3 bytes";
    assert_eq!(sandbox.expect(encode, 0, summary), [0x00, 0xf2, 0x03]);
    assert_eq!(sandbox.run(&format!("{encode} --order msb")), [0x00, 0x7e, 0x40]);

    sandbox.write("s", &[0xfd, 0x0f]);
    assert_eq!(
        sandbox.run("decode - -o - --raw --layout u9 --dtype u16 --bit-offset 3 < s"),
        [255, 1]
    );
}

#[test]
fn widths_may_be_raw_or_any_integer_npy() {
    let sandbox = Sandbox::with(&[
        ("a", &[5, 0, 0, 0, 255, 1]),
        ("raw", &[3, 0, 9]),
        ("wide.npy", &npy("<i8", "(3,)", &u64s(&[3, 0, 9]))),
        ("big.npy", &npy(">u2", "(1, 3)", &[0, 3, 0, 0, 0, 9])),
    ]);
    for widths in ["raw", "wide.npy", "big.npy"] {
        let options = format!("--raw --dtype u16 --order msb --widths {widths} --force");
        sandbox.run(&format!("encode a -o s {options}"));
        assert_eq!(sandbox.read("s"), [0xbf, 0xf0]);
        assert_eq!(sandbox.run(&format!("decode s -o - {options}")), sandbox.read("a"));
    }
}

#[test]
fn bad_widths_and_lengths_are_refused() {
    let sandbox = Sandbox::with(&[("a", &[1, 1])]);
    for (option, file, message) in [
        ("--widths", npy("|i1", "(2,)", &[1, 255]), "index 1 is -1"),
        ("--widths", npy("<u2", "(2,)", &[1, 1, 1, 0]), "index 0 is 257"),
        ("--widths", npy("|u1", "(2,)", &[1, 9]), "from 0 to 8"),
        ("--widths", npy("|u1", "(1,)", &[1]), "widths for 1 items, but a has 2"),
        ("--widths", npy("<f4", "(2,)", &[0; 8]), "integers"),
        ("--layout u1 --pad 8 --segments", npy("|i1", "(2,)", &[3, 255]), "index 1 is -1"),
        (
            "--layout u1 --pad 8 --segments",
            npy("|u1", "(1,)", &[3]),
            "segments of 3 items, but a has 2",
        ),
        ("--layout u1 --pad 8 --segments", npy("<u8", "(2,)", &u64s(&[u64::MAX, 3])), "length"),
    ] {
        sandbox.write("f.npy", &file);
        sandbox.expect(&format!("encode a -o s --raw --dtype u8 {option} f.npy"), 1, message);
    }
}

#[test]
fn segments_are_padded_and_their_offsets_saved() {
    let sandbox = Sandbox::with(&[("a", &[1, 2, 3]), ("lens", &u64s(&[2, 0, 1]))]);
    for (segments, count, bytes, offsets) in [
        ("--segment 2 --pad 8:ones", "--count 3", &[0xd1, 0xfb][..], &[0, 8, 16][..]),
        ("--segment 2 --pad 1", "--count 3", &[0xd1, 0], &[0, 6, 9]),
        ("--segment 1 --pad 32", "", &[1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0], &[0, 32, 64, 96]),
        ("--segments lens --pad 8", "", &[0x11, 3], &[0, 8, 8, 16]),
    ] {
        let options = format!("--raw --dtype u8 --layout u3 --force {segments}");
        sandbox.run(&format!("encode a -o s --offsets o {options}"));
        assert_eq!((sandbox.read("s"), sandbox.read("o")), (bytes.to_vec(), u64s(offsets)));
        assert_eq!(sandbox.run(&format!("decode s -o - {options} {count}")), [1, 2, 3]);
    }
}

#[test]
fn a_count_is_inferred_only_when_one_fits() {
    let sandbox = Sandbox::with(&[]);
    for (byte_len, options, outcome) in [
        (0, "u3", Ok(0)),
        (3, "u9", Ok(2)),
        (2, "u8", Ok(2)),
        (3, "u8 --bit-offset 3", Ok(2)),
        (6, "u9 --segment 2 --pad 8", Ok(4)),
        (5, "u9 --segment 2 --pad 8", Ok(3)),
        (7, "u9 --segment 2 --pad 8 --bit-offset 7", Ok(4)),
        (1, "u4 --count 1", Ok(1)),
        (0, "u0 --count 5", Ok(5)),
        (1, "u4", Err((2, "from 1 to 2 items"))),
        (4, "u9 --segment 3 --pad 32", Err((2, "from 1 to 3 items"))),
        (0, "u0", Err((2, "--count is required"))),
        (3, "u16", Err((1, "no whole number"))),
        (1, "u8 --bit-offset 18446744073709551615", Err((1, "past the stream's end"))),
        (1, "u8 --count 2", Err((1, "16 are needed"))),
        (1, "u8 --count 18446744073709551615", Err((1, "are needed"))),
    ] {
        sandbox.write("s", &vec![0; byte_len]);
        let line = format!("decode s -o - --raw --dtype u16 --layout {options}");
        match outcome {
            Ok(count) => assert_eq!(sandbox.run(&line).len(), 2 * count, "{line}"),
            Err((status, message)) => assert!(sandbox.expect(&line, status, message).is_empty()),
        }
    }
}

#[test]
fn floats_are_rounded_and_overflow_as_asked() {
    let values = [0.5f32, 2.75, 300.0];
    let sandbox = Sandbox::with(&[("in", bytemuck::cast_slice(&values))]);
    let encode = "encode in -o - --raw --dtype f32 --layout";
    sandbox.expect(&format!("{encode} u8"), 1, "index 2");
    assert_eq!(sandbox.run(&format!("{encode} u8 --overflow saturate")), [0, 3, 255]);
    assert_eq!(sandbox.run(&format!("{encode} u8 --overflow wrap --rounding floor")), [0, 2, 44]);
    assert_eq!(sandbox.run(&format!("{encode} ufix8:2 --rounding half-up")), [0, 1, 150]);
    sandbox.expect(&format!("{encode} u8 --rounding up"), 2, "`half-up`");
    sandbox.expect(&format!("{encode} q9"), 2, "`q9:0..1`");
    sandbox.expect(&format!("{encode} q9:1..0"), 2, "reversed");
}

#[test]
fn camera_rows_have_any_stride_that_is_a_power_of_two() {
    let pixels: Vec<u16> = (1..=16).collect();
    let sandbox = Sandbox::with(&[("a", bytes_of(&pixels))]);
    let options = "--raw --dtype u16 --layout u10 --segment 8 --pad 256";
    let rows = sandbox.run(&format!("encode a -o - {options}"));
    let mut wanted = [0; 64];
    wanted[..10].copy_from_slice(&[0x01, 0x08, 0x30, 0x00, 0x01, 0x05, 0x18, 0x70, 0x00, 0x02]);
    wanted[32..42].copy_from_slice(&[0x09, 0x28, 0xb0, 0x00, 0x03, 0x0d, 0x38, 0xf0, 0x00, 0x04]);
    assert_eq!(rows, wanted);
    // The last row's padding may be missing.
    for byte_len in [64, 42] {
        let sandbox = Sandbox::with(&[("s", &rows[..byte_len])]);
        assert_eq!(sandbox.run(&format!("decode s -o - --count 16 {options}")), bytes_of(&pixels));
    }
}

#[test]
fn the_scales_of_a_microscaled_tensor_are_powers_of_two() {
    let sandbox = Sandbox::with(&[("s", &[0x7f, 0x80, 0x81, 0x82])]);
    let line = "decode s -o - --format txt --raw --dtype f32 --layout e8m0fnu";
    assert_eq!(sandbox.text(line, 0), "1.0\n2.0\n4.0\n8.0\n");
}

/// The utility works a piece at a time, and must give what the library gives in one call.
#[test]
fn batches_leave_no_seam() {
    const COUNT: usize = 2 * CHUNK_LEN + 1001;
    let mut random = fastrand::Rng::with_seed(2);
    let values: Vec<_> = (0..COUNT).map(|_| random.u32(..8)).collect();
    let widths: Vec<_> = (0..COUNT).map(|_| random.u8(3..=11)).collect();
    let lens = [5, 0, CHUNK_LEN + 7, 0, CHUNK_LEN - 12, 1001, 0];
    let lens_file = u64s(&lens.map(|len| len as u64));
    let sandbox = Sandbox::with(&[("a", bytes_of(&values)), ("w", &widths), ("lens", &lens_file)]);
    let layout: Layout = "u3".parse().unwrap();
    let (ones, long) = (Padding::WORD.with_ones(), CHUNK_LEN + 3);
    let [page, stride] = [4096, 65_536].map(|bits| Padding::to_multiple_of(bits).unwrap());
    for (fields, format) in [
        ("--layout u3", Format::from(&layout)),
        ("--widths w --order msb", Format::widths(&widths, Order::Msb)),
    ] {
        for (option, segments) in [
            ("--segment 77 --pad 8".into(), Segments::equal(77, Padding::BYTE)),
            (format!("--segment {long} --pad 32:ones"), Segments::equal(long, ones)),
            ("--segments lens --pad 32:ones".into(), Segments::ragged(lens, ones)),
            (format!("--segment {long} --pad 4096"), Segments::equal(long, page)),
            // The padding cuts these into more pieces than the items alone would.
            ("--segment 1500 --pad 65536:ones".into(), Segments::equal(1500, stride.with_ones())),
        ] {
            let (stream, offsets) =
                warpbits::pack_segments(&values, format, &segments.unwrap()).unwrap();
            let options = format!("--raw --dtype u32 --force {fields} {option}");
            sandbox.run(&format!("a | encode - -o s --offsets o {options}"));
            assert!(
                sandbox.read("s") == stream.as_bytes() && sandbox.read("o") == u64s(&offsets),
                "{options}"
            );
            let decode = format!("-o - --count {COUNT} {options}");
            assert!(
                sandbox.run(&format!("s | decode - {decode}")) == bytes_of(&values),
                "{options}"
            );
            let part = sandbox.run(&format!("decode s {decode} --range {}..", COUNT - 1500));
            assert!(part == bytes_of(&values[COUNT - 1500..]), "{options}");
        }
    }
}

#[test]
fn a_long_segment_that_ends_with_a_batch_is_padded() {
    let sandbox = Sandbox::with(&[("a", &vec![0; 4 * CHUNK_LEN])]);
    sandbox.run(
        "a | encode - -o s --raw --dtype u32 --layout u1 --segment 1000000 --pad 8 --offsets o.txt",
    );
    assert_eq!(sandbox.read("o.txt"), format!("0\n{CHUNK_LEN}\n").as_bytes());
}

#[test]
fn an_adaptive_stream_shows_its_own_count() {
    for count in [0, 1, 2048, CHUNK_LEN, CHUNK_LEN + 5] {
        let values = wave(count);
        let sandbox = Sandbox::with(&[("a", bytes_of(&values))]);
        let options = "--raw --dtype f32 --layout lossless";
        let stream = sandbox.run(&format!("encode a -o - {options}"));
        assert!(stream == warpbits::pack(&values, &Layout::lossless()).unwrap().as_bytes());
        sandbox.write("s", &[&[7], &stream[..]].concat());
        let decode = format!("s | decode - -o - --bit-offset 3 {options}");
        assert!(sandbox.run(&decode) == bytes_of(&values), "{count}");
        assert!(
            sandbox.run(&format!("{decode} --count {}", count / 2))
                == bytes_of(&values[..count / 2])
        );
        sandbox.expect(
            &format!("{decode} --count {}", count + 1),
            1,
            &format!("has {count} items"),
        );
        sandbox.write("s", &[&[7], &stream[..], &[9]].concat());
        sandbox.expect(&decode, 1, "frame");
    }
}

#[test]
fn the_last_padding_may_be_missing() {
    let sandbox = Sandbox::with(&[
        ("a.txt", b"1\n2\n3\n4\n"),
        ("lens", &u64s(&[3, 1, 0])),
        ("widths", &[10; 4]),
    ]);
    sandbox.write("rows", &[0x01, 0x08, 0x30, 0x00, 0x04, 0x00]);
    let line = "decode rows -o - --format txt --raw --dtype u16 --layout u10 --count 4 --segment 3 --pad 32";
    assert_eq!(sandbox.text(line, 0), "1\n2\n3\n4\n");

    // The last item ends in the sixth byte of each of these streams.
    for form in [
        "--layout u10 --segment 3",
        "--widths widths --segments lens",
        "--layout u10/rice9 --segment 3",
    ] {
        let options = format!("--raw --dtype u16 --pad 32:ones {form}");
        let stream = sandbox.run(&format!("encode a.txt -o - {options}"));
        for len in 0..=stream.len() {
            sandbox.write("s", &stream[..len]);
            for input in ["decode s", "s | decode -"] {
                let line = format!("{input} -o - --format txt --count 4 {options}");
                match len {
                    ..6 => _ = sandbox.expect(&line, 1, "the stream "),
                    _ => assert_eq!(sandbox.text(&line, 0), "1\n2\n3\n4\n"),
                }
            }
        }
    }
}
