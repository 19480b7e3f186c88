//! Tests of how the host API behaves. The bytes that it writes are tested in `tests/suite/`.

use warpbits::Order::{Lsb, Msb};
use warpbits::{
    BitReader, BitWriter, ElementType, Error, Format, Input, Layout, Output, Padding, Segments,
    Stream,
};

#[test]
fn layouts_print_as_they_parse() {
    let typed = [Layout::unsigned(0), Layout::signed(64), Layout::bits(9), Layout::bits_at(9, 55)];
    for (text, layout) in ["u0", "i64", "bits9", "bits9@55"].into_iter().zip(typed) {
        assert_eq!(text.parse(), layout);
        assert_eq!(layout.unwrap().to_string(), text);
    }
}

#[test]
fn a_malformed_layout_shows_a_valid_form() {
    let texts = [
        "",
        "9",
        "u",
        "u+9",
        "u 9",
        "U9",
        "u65",
        "u99999999999",
        "bits9@",
        "bits9@56",
        "bits1@4294967295",
    ];
    for text in texts {
        let error = text.parse::<Layout>().unwrap_err();
        assert!(
            matches!(&error, Error::InvalidLayout { reason, .. } if reason.contains('`')),
            "{error}"
        );
    }
}

#[test]
fn a_field_is_no_wider_than_its_element() {
    let pack = |layout: &str| warpbits::pack(&[0u16], &layout.parse::<Layout>().unwrap());
    for layout in ["u17", "i17", "bits17", "bits9@8"] {
        assert!(matches!(pack(layout), Err(Error::UnsuitableElement { .. })), "{layout}");
    }
    assert!(pack("bits9@7").is_ok());
}

#[test]
fn arrays_that_go_together_have_one_length() {
    let mismatch = |outcome: warpbits::Result<u64>| match outcome {
        Err(Error::LengthMismatch { expected, found, .. }) => (expected, found),
        other => panic!("{other:?}"),
    };
    let (layout, mut bytes) = (Layout::unsigned(3).unwrap(), [0; 8]);
    let widths = Format::widths(&[1, 1], Lsb);
    assert_eq!(mismatch(warpbits::pack_into(&[0u8; 3], widths, &mut bytes)), (3, 2));
    assert_eq!(mismatch(warpbits::unpack_into(&bytes, widths, &mut [0u8; 1])), (1, 2));
    let segments = Segments::ragged([1, 1], Padding::BYTE).unwrap();
    let output = Output::new(&mut bytes).segments(&segments);
    assert_eq!(mismatch(warpbits::pack_into(&[0u8; 3], &layout, output)), (3, 2));
    let mut offsets = [0; 2];
    let output = Output::new(&mut bytes).segments(&segments).segment_offsets(&mut offsets);
    assert_eq!(mismatch(warpbits::pack_into(&[0u8; 2], &layout, output)), (3, 2));
}

#[test]
fn absurd_sizes_are_errors() {
    let unpack =
        |layout| warpbits::unpack::<u64>(&[0; 3], &Layout::unsigned(layout).unwrap(), usize::MAX);
    assert!(matches!(unpack(9), Err(Error::StreamTooShort { present_bits: 24, .. })));
    assert!(matches!(unpack(0), Err(Error::OutOfMemory { .. })));
    assert!(Segments::ragged([usize::MAX, 1], Padding::BYTE).is_err());
    assert!(Segments::equal(0, Padding::BYTE).is_err());
    assert!(Stream::new(vec![0], 9).is_err());
}

#[test]
fn a_short_stream_counts_its_padding() {
    let (segments, layout) =
        (Segments::equal(1, Padding::BYTE).unwrap(), Layout::unsigned(1).unwrap());
    let outcome = warpbits::unpack::<u8>(Input::new(&[0]).segments(&segments), &layout, 9);
    assert!(matches!(outcome, Err(Error::StreamTooShort { needed_bits: 72, .. })));
    let outcome = warpbits::unpack::<u8>(Input::new(&[0]).segments(&segments), &layout, 1 << 60);
    assert!(
        matches!(outcome, Err(Error::StreamTooShort { needed_bits, .. }) if needed_bits == 1 << 63)
    );
}

#[test]
fn appending_clears_the_rest_of_the_last_byte() {
    let dirty = Stream::new(vec![0xff], 3).unwrap();
    assert_eq!(BitWriter::append_to(dirty, Msb).finish().as_bytes(), [0xe0]);
}

#[test]
fn the_worst_case_size_holds() {
    let layout = Layout::unsigned(1).unwrap();
    let segments = Segments::equal(1, Padding::WORD).unwrap();
    let (stream, _) = warpbits::pack_segments(&[1u8; 7], &layout, &segments).unwrap();
    assert_eq!(
        stream.bit_len(),
        layout.max_bits(ElementType::U64, 7) + segments.max_padding_bits(7)
    );
    assert_eq!(Layout::bits(64).unwrap().max_bits(ElementType::U64, usize::MAX), u64::MAX);
}

#[test]
fn a_stream_may_pass_2_to_the_32_bits() {
    let layout = Layout::unsigned(9).unwrap().with_order(Msb);
    let stream = warpbits::pack(&vec![511u16; 477_218_589], &layout).unwrap();
    assert_eq!((stream.bit_len(), stream.as_bytes().last()), (4_294_967_301, Some(&0xf8)));
    let last = warpbits::unpack::<u16>(Input::from(&stream).at(4_294_967_292), &layout, 1);
    assert_eq!(last.unwrap(), [511]);
}

#[test]
fn single_fields_match_the_reference() {
    let mut rng = fastrand::Rng::with_seed(1);
    for order in [Lsb, Msb] {
        let widths: Vec<u8> = (0..2000).map(|_| rng.u8(..=64)).collect();
        let signed = |&width: &u8| if width == 0 { 0 } else { rng.i64(..) >> (64 - width) };
        let values: Vec<i64> = widths.iter().map(signed).collect();
        let mut writer = BitWriter::new(order);
        for (&value, &width) in values.iter().zip(&widths) {
            writer.put_signed(value, width.into()).unwrap();
        }
        let stream = writer.finish();
        assert_eq!(
            stream,
            warpbits::reference::pack(&values, Format::widths(&widths, order)).unwrap()
        );
        let mut reader = BitReader::new(&stream, order);
        assert!(widths.iter().map(|&width| reader.get_signed(width.into()).unwrap()).eq(values));
    }
}

#[test]
fn a_failed_field_changes_nothing() {
    let mut writer = BitWriter::new(Msb);
    writer.put(5, 3).unwrap();
    assert!(matches!(writer.put(8, 3), Err(Error::ValueDoesNotFit { index: 1, .. })));
    assert!(matches!(writer.put(0, 65), Err(Error::WidthOverLimit { index: 1, .. })));
    writer.pad(Padding::BYTE.with_ones());
    let stream = writer.finish();
    assert_eq!(stream.as_bytes(), [0xbf]);

    let mut reader = BitReader::new(&stream, Msb);
    assert!(matches!(reader.get(9), Err(Error::StreamTooShort { needed_bits: 9, .. })));
    assert!(reader.skip(u64::MAX).is_err());
    assert_eq!(reader.get(3), Ok(5));
    reader.skip_padding(Padding::BYTE).unwrap();
    assert_eq!(reader.bit_offset(), 8);
}

/// It passes with a GPU or without: either way there is no panic, and the error names the cause.
#[cfg(feature = "cuda")]
#[test]
fn a_missing_gpu_is_a_typed_error() {
    let error = warpbits::gpu::Gpu::new(usize::MAX).unwrap_err();
    assert!(matches!(&error, Error::NoGpu { .. }), "{error}");
}

#[test]
fn stuffing_refuses_an_output_with_segments() -> warpbits::Result<()> {
    let (scan, segments) = (Stream::default(), Segments::equal(1, Padding::BYTE)?);
    let outcome = warpbits::stuff_jpeg(&scan, &[], Output::new(&mut []).segments(&segments));
    assert!(matches!(outcome, Err(Error::Misuse { .. })));
    assert_eq!(
        warpbits::reference::stuff_jpeg(&scan, &[], Output::new(&mut []).segments(&segments)),
        outcome
    );
    Ok(())
}
