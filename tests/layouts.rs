//! Tests of parsing layouts, of the messages for invalid ones, and of the properties that a layout
//! reports.

use warpbits::half::{bf16, f16};
use warpbits::{Element, ElementType, Error, Layout, Overflow, Rounding, data_range, pack, unpack};

fn parse(text: &str) -> Layout {
    text.parse().unwrap()
}

#[test]
fn text_and_constructors_agree() {
    let pairs = [
        ("u9", Layout::unsigned(9)),
        ("i9+nan", Layout::signed(9).and_then(Layout::with_nan)),
        ("bits9@14", Layout::bits_at(9, 14)),
        ("e5m3", Layout::small_float(5, 3)),
        ("e4m3fn", Layout::finite_float(4, 3)),
        ("group128:i3", Layout::groups(128, &Layout::signed(3).unwrap())),
        ("mxfp4", "group32:e2m1fn@e8m0".parse()),
        ("group16:u4@bf16", "group16:u4@bf16".parse()),
        ("nvfp4:0.1", "nvfp4:1e-1".parse()),
        ("nvfp4:2", "nvfp4".parse::<Layout>().unwrap().with_range(Some(-5376.0..=1.0))),
        ("e5m2fnuz", Layout::unsigned_zero_float(5, 2)),
        ("e8m0fnu", Ok(Layout::power_of_two())),
        ("q9", Layout::quantized_to_data(9)),
        ("q9:0..1", Layout::quantized(9, -0.0..=1.0)),
        ("q32:-1e-30..1e20", Layout::quantized(32, -1e-30..=1e20)),
        ("fix16:0.0001", Layout::fixed(16, 1e-4, 0.0)),
        ("fix8:0.30000000000000004@-2.5", Layout::fixed(8, 0.1 + 0.2, -2.5)),
        ("ufix12:0.5@250", Layout::unsigned_fixed(12, 0.5, 250.0)),
    ];
    for (text, layout) in pairs {
        assert_eq!(text.parse(), layout);
        assert_eq!(layout.unwrap().to_string(), text);
    }
    assert_eq!("half-up".parse(), Ok(Rounding::HalfUp));
    assert_eq!("saturate".parse(), Ok(Overflow::Saturate));
    assert_eq!("bf16".parse(), Ok(ElementType::Bf16));
}

#[test]
fn a_message_quotes_the_part_and_shows_a_valid_form() {
    let cases = [
        ("q9:1..1", "empty"),
        ("q9:1.0..0", "reversed"),
        ("q9:0..inf", "finite"),
        ("q9:nan..1", "finite"),
        ("q9:-1e308..1e308", "finite"),
        ("q32:0..1e-320", "too short"),
        ("q9:0-1", "a range in place of `0-1`"),
        ("q9:0...5", "a range"),
        ("q9:0..one", "`one`"),
        ("q0", "1 to 32"),
        ("q33:0..1", "1 to 32"),
        ("q200:0..1", "1 to 32"),
        (" q18:0..1", "no spaces"),
        ("q9+nan:0..1", "goes last"),
        ("q9:0..1+NaN", "lower case"),
        ("e3m4fnuz", "`fn` formats"),
        ("group48:i4", "power of two"),
        ("group32:i1", "`i2` to `i24`"),
        ("group32:q4", "a small float"),
        ("group32", "`:` and a field"),
        ("group32:i4@e8m0", "goes with a small float"),
        ("group32:i4@f64", "`bf16`"),
        ("mxfp5", "named group layouts"),
        ("nvfp4:0", "2^-120"),
        ("e7m0fnu", "`fn` formats"),
        ("q1:0..1+nan", "two bits"),
        ("u0+nan", "needs a bit"),
        ("u200+nan", "64 bits"),
        ("fix16", "a step"),
        ("fix16:0", "above zero"),
        ("fix16:-1", "above zero"),
        ("ufix16:inf", "finite"),
        ("fix16:1@nan", "origin"),
        ("e1m3", "2 to 11"),
        ("e4294967295m4294967295", "2 to 11"),
        ("e5", "a mantissa"),
        ("e5m2fn", "`fn` formats"),
        ("e5m2+nan", "goes with"),
        ("u9é", "`9é`"),
        ("float", "looks like"),
    ];
    for (text, advice) in cases {
        let Err(Error::InvalidLayout { part, reason, .. }) = text.parse::<Layout>() else {
            panic!("`{text}` was accepted");
        };
        assert!(part == text && reason.contains(advice), "`{part}`: {reason}");
        let example = reason.rsplit('`').nth(1).unwrap();
        assert!(example.parse::<Layout>().is_ok(), "`{part}`: {reason}");
    }
}

#[test]
fn a_field_must_suit_its_element() {
    fn message<T: Element>(text: &str) -> String {
        pack::<T>(&[], &parse(text)).unwrap_err().to_string()
    }
    assert!(message::<f16>("q17:0..1").contains("needs 17 bits"));
    assert!(message::<f32>("fix33:0.5").contains("`fix32:0.5`"));
    assert!(message::<f16>("e8m7").contains("`e5m10`"));
    assert!(message::<bf16>("e5m10").contains("`e8m7`"));
    for text in ["q9:0..1", "e5m3", "i9+nan"] {
        assert!(message::<i32>(text).contains("`i9`"));
    }
    assert!(message::<f32>("q9").contains("`q9:0..1`"));
}

#[test]
fn the_range_leaves_out_nan_infinities_and_the_fill() {
    let values = [f32::NAN, -0.0, f32::INFINITY, 2.5, -1e20, f32::NEG_INFINITY];
    assert_eq!(data_range(&values, None), Ok(Some(f64::from(-1e20f32)..=2.5)));
    assert_eq!(data_range(&values, Some(0.0)), data_range(&values, None));
    let range = data_range(&values, Some(-1e20)).unwrap().unwrap();
    assert_eq!((range.start().to_bits(), *range.end()), (0, 2.5));
    assert_eq!(data_range(&values[..3], Some(0.0)), Ok(None));
    assert_eq!(data_range(&[f64::MIN, -5e-324], None), Ok(Some(f64::MIN..=-5e-324)));
    assert_eq!(data_range(&[f16::MAX, f16::ONE], None), Ok(Some(1.0..=65504.0)));
    assert!(data_range(&[1u8], None).is_err());
}

#[test]
fn constant_and_all_nan_arrays_come_back_under_a_bare_q() {
    for constant in [0.0, -5.25, 1e-310, 1e308, f64::MIN, f64::NAN] {
        let values = [constant; 3];
        let layout = parse("q9+nan").with_range(data_range(&values, None).unwrap()).unwrap();
        let back: Vec<f64> = unpack(&pack(&values, &layout).unwrap(), &layout, 3).unwrap();
        assert!(back.iter().all(|value| value.to_bits() == constant.to_bits()), "{layout}");
    }
}

#[test]
fn the_worst_error_is_a_tight_bound() {
    let mut rng = fastrand::Rng::with_seed(1);
    let texts = ["u8", "q9:-1..3", "q18:0..1", "q23:0..1", "fix16:0.0001@3", "e4m3fn", "e5m2"];
    for text in texts {
        for rounding in [Rounding::Even, Rounding::HalfUp, Rounding::Floor, Rounding::TowardZero] {
            let layout = parse(text).with_rounding(rounding);
            let (low, high) = layout.range().unwrap().into_inner();
            let values = (0..20_000).map(|_| (low + rng.f64() * (high - low)) as f32);
            let values: Vec<_> = values.filter(|&x| (low..=high).contains(&x.into())).collect();
            let stream = pack(&values, &layout).unwrap();
            let back: Vec<f32> = unpack(&stream, &layout, values.len()).unwrap();
            let errors = values.iter().zip(back).map(|(&x, y)| (f64::from(x) - f64::from(y)).abs());
            let worst = errors.fold(0.0, f64::max);
            let bound = layout.max_error(ElementType::F32).unwrap();
            assert!(worst <= bound && worst > bound / 2.5, "{layout:?}: {worst} and {bound}");
        }
    }
    assert_eq!(parse("u9").max_error(ElementType::U16), Some(0.0));
    assert_eq!(parse("bits9").max_error(ElementType::F32), None);
    assert_eq!(parse("e8m7").max_relative_error(), Some(1.0 / 256.0));
}

#[test]
fn a_record_is_its_fields() {
    let record = parse("u14,q18:0..1+nan");
    assert_eq!(
        (record.to_string(), record.max_bits(ElementType::F32, 3)),
        ("u14,q18:0..1+nan".into(), 96)
    );
    assert_eq!(Layout::record(record.fields()), Ok(record.clone()));
    let unlike = [record.clone(), record.clone().with_order(warpbits::Order::Msb)];
    assert!(Layout::record(unlike).unwrap_err().to_string().contains("one order"));
    assert_eq!(record.fields().map(|field| field.range()).collect::<Vec<_>>()[1], Some(0.0..=1.0));
    assert!(["u1"; 64].join(",").parse::<Layout>().is_ok() && Layout::record([]).is_err());
    let message = |text: &str| text.parse::<Layout>().unwrap_err().to_string();
    assert!(message(&["u1"; 65].join(",")).contains("1 to 64 fields"));
    assert!(message("u14,q18:1..0,u2").starts_with("invalid `q18:1..0`"));
    assert!(message("u14,").contains("between two fields"));
}

#[test]
fn a_flat_array_holds_fields_side_by_side() {
    let (layout, values) = (parse("u3,i5"), [5i16, -1, 2, 3]);
    let stream = pack(&values, &layout).unwrap();
    assert_eq!(stream.as_bytes(), [0xfd, 0x1a]);
    assert_eq!(warpbits::reference::pack(&values, &layout).as_ref(), Ok(&stream));
    assert_eq!(unpack::<i16>(&stream, &layout, 2).unwrap(), values);
    assert_eq!(warpbits::reference::unpack::<i16>(&stream, &layout, 2).unwrap(), values);
    assert!(matches!(pack(&values[..3], &layout), Err(Error::LengthMismatch { .. })));
    assert!(matches!(pack(&[0, 0, 0, 16], &layout), Err(Error::ValueDoesNotFit { index: 1, .. })));
    assert!(matches!(
        unpack::<i16>(&stream, &layout, usize::MAX),
        Err(Error::StreamTooShort { .. })
    ));
}

#[test]
fn saturating_keeps_an_infinity_only_where_the_field_has_one() {
    let pack = |text: &str| {
        let layout = text.parse::<Layout>().unwrap().with_overflow(warpbits::Overflow::Saturate);
        warpbits::pack(&[1e9f32, f32::INFINITY], &layout).unwrap().into_bytes()
    };
    assert_eq!(pack("e5m2"), [0x7b, 0x7c]);
    assert_eq!(pack("e4m3fn"), [0x7e, 0x7e]);
    assert_eq!(pack("u8"), [0xff, 0xff]);
}
