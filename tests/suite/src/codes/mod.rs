//! Tests of variable-length codes: known bytes, the longest codes, bad values and bad streams.

pub mod generate;

use arbitrary::Unstructured;
use fastrand::Rng;
use warpbits::Order::{Lsb, Msb};
use warpbits::{Element, Error, Layout, Order, Padding, PrefixCode, Result, Segments, reference};

use crate::case::{Backend, Case, Fields, Part, layout};
use crate::check::{Places, against_reference};
use crate::host::Host;
use crate::tally::Tally;
use crate::{Scale, Test};

pub const TESTS: &[(&str, Test)] = &[
    ("codes_known_bytes", known_bytes),
    ("codes_sizes_on_tile_edges", sizes_on_tile_edges),
    ("codes_of_the_extreme_values", of_the_extreme_values),
    ("codes_with_long_runs", with_long_runs),
    ("codes_in_pairs_near_32_bits", in_pairs_near_32_bits),
    ("codes_of_one_symbol_or_none", of_one_symbol_or_none),
    ("codes_name_a_bad_value", name_a_bad_value),
    ("codes_in_bad_streams", in_bad_streams),
    ("codes_name_a_number_past_the_field", name_a_number_past_the_field),
    ("codes_in_segments", in_segments),
    ("codes_with_no_index", with_no_index),
    ("codes_random_cases", random_cases),
];

fn case_of<T: Element>(values: &[T], fields: Fields) -> Case {
    Case { indexed: true, ..Case::of(Part::new(values, fields)) }
}

fn prefix(field: &str, lengths: &[u8], order: Order) -> Fields {
    let code = PrefixCode::from_lengths(lengths).unwrap();
    Fields::Layout(
        field.parse::<Layout>().unwrap().with_order(order).with_prefix_code(code).unwrap(),
    )
}

/// The stream as text, in the order of its bits.
fn bits_of<T: Element>(backend: &dyn Backend, values: &[T], fields: Fields) -> Result<String> {
    let case = case_of(values, fields);
    let (bytes, bit_len) = against_reference(backend, &case)?;
    let first_high =
        |byte: u8| if case.parts[0].order() == Msb { byte } else { byte.reverse_bits() };
    let text: String = bytes.into_iter().map(|byte| format!("{:08b}", first_high(byte))).collect();
    Ok(text[..bit_len as usize].into())
}

fn known_bytes(backend: &dyn Backend, _: Scale) {
    let expect =
        |found: Result<String>, wanted: &str| assert_eq!(found.unwrap(), wanted.replace(' ', ""));
    // Table 9-2 and table 9-3 of H.264, whose suffixes read backward in the other order.
    expect(
        bits_of(backend, &[0u32, 1, 2, 3, 6, 7], layout("u32/eg0", Msb)),
        "1 010 011 00100 00111 0001000",
    );
    expect(bits_of(backend, &[0, 1, -1, 2, -2], layout("i32/se0", Lsb)), "1 010 011 00100 00110");
    expect(bits_of(backend, &[0u32, 3, 4, 12], layout("u32/eg2", Msb)), "100 111 01000 0010000");
    expect(
        bits_of(backend, &[0i16, -1, 1, -3, 9], layout("i16/rice2", Msb)),
        "100 101 110 0101 0000110",
    );
    expect(bits_of(backend, &[1u32, 6], layout("u3/rice2", Lsb)), "110 0101");
    // The example in section 3.2.2 of RFC 1951.
    let lengths = [3, 3, 3, 3, 3, 2, 4, 4];
    expect(
        bits_of(backend, &[0u8, 4, 5, 6, 7], prefix("u3", &lengths, Lsb)),
        "010 110 00 1110 1111",
    );
    expect(
        bits_of(backend, &[0i8, 2, -3, 3, -4], prefix("i3", &lengths, Msb)),
        "010 110 00 1110 1111",
    );
}

fn sizes_on_tile_edges(backend: &dyn Backend, _: Scale) {
    let rng = &mut Rng::with_seed(8);
    for len in [0, 1, 63, 64, 65, 256, 4095, 4096, 4097, 8192, 16_384, 16_385, 33_000] {
        let values: Vec<u32> = (0..len).map(|_| rng.u32(..64) >> rng.u32(..6)).collect();
        let bytes: Vec<u8> = values.iter().map(|&value| value as u8).collect();
        let lengths: Vec<u8> = (0..64u8).map(|symbol| 2 * (symbol + 1).ilog2() as u8 + 1).collect();
        for case in [
            case_of(&values, layout("u6/rice2", Lsb)),
            case_of(&bytes, prefix("u6", &lengths, Lsb)),
        ] {
            against_reference(backend, &Case { start_bit: len as u64 % 37, ..case }).unwrap();
        }
    }
}

fn of_the_extreme_values(backend: &dyn Backend, _: Scale) {
    let len = |bits: Result<String>| bits.unwrap().len();
    assert_eq!(len(bits_of(backend, &[u32::MAX - 1, u32::MAX], layout("u32/eg0", Msb))), 63 + 65);
    assert_eq!(
        len(bits_of(backend, &[i32::MAX, -i32::MAX, i32::MIN], layout("i32/se0", Lsb))),
        63 + 63 + 65
    );
    assert_eq!(
        len(bits_of(backend, &[i64::MAX, -i64::MAX, i64::MIN], layout("i64/se0", Lsb))),
        127 + 127 + 129
    );
    assert_eq!(len(bits_of(backend, &[i64::MIN, 0], layout("i64/se63", Lsb))), 66 + 64);
    assert_eq!(len(bits_of(backend, &[u64::MAX, 0], layout("u64/rice63", Msb))), 65 + 64);
    assert_eq!(len(bits_of(backend, &[u32::MAX], layout("u32/rice31", Lsb))), 33);
    let lengths: Vec<u8> =
        (0..=u16::MAX).map(|symbol| if symbol < 16 { symbol as u8 + 1 } else { 32 }).collect();
    assert_eq!(
        len(bits_of(backend, &[u16::MAX, 0, 16, 15], prefix("u16", &lengths, Msb))),
        32 + 1 + 32 + 16
    );
}

/// Runs past a queue, and past what the index's 16 bits can say, alone and side by side.
fn with_long_runs(backend: &dyn Backend, _: Scale) {
    let mut values = vec![1u32; 9000];
    for (index, run) in
        [(5, 65_408), (70, 65_407), (130, 3754), (200, 300_000), (4095, 70_000), (8999, 99_999)]
    {
        values[index] = run;
    }
    against_reference(backend, &case_of(&values, layout("u32/rice0", Lsb))).unwrap();
    let longest =
        against_reference(backend, &case_of(&[3u32, 1 << 24, 2], layout("u32/rice0", Lsb)));
    assert_eq!(longest.unwrap().1, (1 << 24) + 8);
}

/// A kernel joins short pairs. Here longer ones come at every place among a thread's items.
fn in_pairs_near_32_bits(backend: &dyn Backend, _: Scale) {
    let values: Vec<u32> =
        (0..3001).map(|index| if index % 11 < 2 { 12 + index / 11 % 7 } else { 1 }).collect();
    against_reference(backend, &case_of(&values, layout("u32/rice0", Lsb))).unwrap();
}

fn of_one_symbol_or_none(backend: &dyn Backend, _: Scale) {
    for values in [&[][..], &[7u8], &[7; 5000]] {
        let field = Layout::unsigned(8).unwrap();
        let code =
            PrefixCode::from_counts(&warpbits::histogram(values, &field).unwrap(), 15).unwrap();
        let bits = bits_of(backend, values, Fields::Layout(field.with_prefix_code(code).unwrap()));
        assert_eq!(bits.unwrap(), "0".repeat(values.len()));
    }
}

fn name_a_bad_value(backend: &dyn Backend, _: Scale) {
    let error = |case: Case| {
        let mut words = vec![0; 9000];
        backend.pack(&case, &mut words, 9000).unwrap_err()
    };
    let mut values = vec![1u32; 20_000];
    (values[9001], values[17_000]) = ((1 << 24) + 1, u32::MAX);
    assert!(matches!(
        error(case_of(&values, layout("u32/rice0", Lsb))),
        Error::CodeTooLong { index: 9001, .. }
    ));
    assert!(matches!(
        error(case_of(&values, layout("u9/eg0", Msb))),
        Error::ValueDoesNotFit { index: 9001, .. }
    ));
    // The bad value's own code would not fit the output.
    let masked = error(case_of(&[1u32, u32::MAX, 2], layout("u20/rice0", Lsb)));
    assert!(matches!(masked, Error::ValueDoesNotFit { index: 1, .. }));
    let mut bytes = vec![1u8; 20_000];
    (bytes[16_400], bytes[16_401], bytes[19_000]) = (2, 200, 3);
    assert!(matches!(
        error(case_of(&bytes, prefix("u4", &[1, 1], Lsb))),
        Error::NoCodeword { index: 16_400, .. }
    ));
}

/// A back end with an index may blame that instead, but never gives values that the reference does
/// not. One that builds its own index finds a bad code before any number that does not fit.
pub fn compare_damaged(
    backend: &dyn Backend,
    case: &Case,
    words: &[u32],
    bit_len: u64,
    indexes: &[Vec<u64>],
) -> Option<Error> {
    let wanted = Host::Reference.unpack(case, words, bit_len, &[]);
    let found = backend.unpack(case, words, bit_len, indexes);
    // A kernel and the reference consume different numbers of bits from a bad code. So near the end of
    // the stream, one of them may run out of bits where the other does not.
    let is_bad_and_cut = match (&found, &wanted) {
        (Err(Error::EndsInsideCode { index, .. }), Err(Error::InvalidCode { index: at, .. }))
        | (
            Err(Error::ValueDoesNotFit { index, .. }),
            Err(Error::EndsInsideCode { index: at, .. }),
        ) => index == at && backend.index_stride().is_some(),
        _ => false,
    };
    assert!(
        found == wanted
            || is_bad_and_cut
            || found.is_err()
                && (!indexes.is_empty() || matches!(wanted, Err(Error::ValueDoesNotFit { .. }))),
        "{:?} is not {:?}: {case:?}",
        found.as_ref().err(),
        wanted.err()
    );
    found.err()
}

fn in_bad_streams(backend: &dyn Backend, _: Scale) {
    /// It is given the words, the length and the index.
    type Change<'a> = &'a dyn Fn(&mut [u32], &mut u64, &mut [u64]);
    let read = |case: &Case, change: Change<'_>| {
        let (mut words, Places { mut end_bit, mut indexes }) = super::check::packed(backend, case);
        change(&mut words, &mut end_bit, indexes.first_mut().map_or(&mut [], |index| index));
        compare_damaged(backend, case, &words, end_bit, &indexes)
    };
    let rice = case_of(&[37u32; 20_000], layout("u32/rice3", Lsb));
    let golomb = case_of(&[37u32; 20_000], layout("u32/eg0", Msb));
    let huffman = case_of(&[1u8; 20_000], prefix("u8", &[1, 2], Lsb));
    for case in [&rice, &golomb, &huffman] {
        let cut = read(case, &|_, end_bit, _| *end_bit -= 1).unwrap();
        assert!(
            matches!(
                cut,
                Error::EndsInsideCode { index: 19_999, .. } | Error::StreamTooShort { .. }
            ),
            "{cut}"
        );
        let filler = if std::ptr::eq(case, &huffman) { u32::MAX } else { 0 };
        assert!(read(case, &|words, _, _| words[100..].fill(filler)).is_some());
        if backend.index_stride().is_some() {
            for entry in [0, 2, 5, 6, 40] {
                let moved = read(case, &|_, _, index| index[entry] += 1).unwrap();
                assert!(
                    matches!(moved, Error::IndexMismatch { .. } | Error::StreamTooShort { .. }),
                    "{moved}"
                );
            }
            assert!(
                read(case, &|_, _, index| index[6..].fill(u64::MAX))
                    .is_none_or(|error| matches!(error, Error::IndexMismatch { .. }))
            );
        }
    }
    // The stream ends after the first bit of `10`. The bit that lies past its end would make `11`,
    // which is no codeword.
    let two = Case { indexed: false, ..case_of(&[0u8, 1], prefix("u8", &[1, 2], Lsb)) };
    let cut = compare_damaged(backend, &two, &[0b110], 2, &[]);
    assert!(matches!(cut, Some(Error::EndsInsideCode { index: 1, .. })), "{cut:?}");

    // More zeros than any code has.
    let (zeros, one) = (vec![0; (1 << 19) + 2], case_of(&[0u32], layout("u32/rice0", Lsb)));
    let index = backend.index_stride().map(|_| vec![0, 32 * zeros.len() as u64, 0xffff]);
    let endless = backend.unpack(&one, &zeros, 32 * zeros.len() as u64, index.as_slice());
    assert!(
        matches!(
            endless,
            Err(Error::InvalidCode { index: 0, .. } | Error::IndexMismatch { index: 0, .. })
        ),
        "{endless:?}"
    );
}

/// A kernel decodes codes in pairs, and the bad one may be either. The index is sound, so it cannot be blamed.
fn name_a_number_past_the_field(backend: &dyn Backend, _: Scale) {
    for (at, number) in [(1000, 300), (1001, 300), (1000, 5000), (1001, 5000)] {
        let mut values = vec![37u32; 20_000];
        values[at] = number;
        let [wide, narrow] =
            ["u32/rice4", "u8/rice4"].map(|text| case_of(&values, layout(text, Lsb)));
        let (words, Places { end_bit, indexes }) = super::check::packed(backend, &wide);
        let error = backend.unpack(&narrow, &words, end_bit, &indexes).unwrap_err();
        assert_eq!(error.index(), Some(at as u64), "{error}");
    }
}

fn in_segments(backend: &dyn Backend, _: Scale) {
    let rng = &mut Rng::with_seed(9);
    let ragged =
        [vec![0, 0, 63, 1, 0, 0, 64, 8192, 1], vec![3; 500], vec![0; 900], vec![9000, 0]].concat();
    for lens in [vec![], vec![0, 0], vec![777; 30], ragged] {
        let values: Vec<i16> = (0..lens.iter().sum()).map(|_| rng.i16(-40..40)).collect();
        // With the widest unit, a run is longer than the index can say.
        for unit_bits in [1, 8, 512, 1 << 16] {
            let padding = Padding::to_multiple_of(unit_bits).unwrap().with_ones();
            let mut case = Case { start_bit: 37, ..case_of(&values, layout("i16/rice3", Msb)) };
            case.parts[0].segments = Some(Segments::ragged(lens.clone(), padding).unwrap());
            against_reference(backend, &case).unwrap();
        }
    }
}

/// A walk that starts inside one of these codes never falls into step.
fn with_no_index(backend: &dyn Backend, _: Scale) {
    let rng = &mut Rng::with_seed(10);
    let symbols: Vec<u8> = (0..150_000).map(|_| rng.u8(..64)).collect();
    let mut numbers = vec![15u32; 150_000];
    numbers[70_000] = 9_000_000;
    for case in [
        case_of(&symbols, prefix("u6", &[6; 64], Lsb)),
        case_of(&numbers, layout("u32/rice4", Lsb)),
    ] {
        against_reference(backend, &Case { indexed: false, start_bit: 5, ..case }).unwrap();
    }
}

fn random_cases(backend: &dyn Backend, scale: Scale) {
    let (rng, mut tally) = (&mut Rng::with_seed(7), Tally::default());
    for _ in 0..scale.codec_cases.min(200) {
        let mut choices = [0; 256];
        rng.fill(&mut choices);
        let (choices, on_device) =
            (&mut Unstructured::new(&choices), backend.index_stride().is_some());
        let case =
            crate::codes::generate::case(choices, scale.random_len.min(20_000), on_device).unwrap();
        // A bad case must fail as it does in the reference, and that is checked inside.
        tally.note_case(&case, against_reference(backend, &case).is_ok());
    }
    tally.assert_enough_succeeded(&["Golomb codes", "prefix codes"]);
}

/// `count(values, layout)` must give the reference's histograms and errors, for an `i16` and an
/// `f32`.
pub fn check_histograms(
    integers: impl Fn(&[i16], &Layout) -> Result<Vec<u64>>,
    floats: impl Fn(&[f32], &Layout) -> Result<Vec<u64>>,
) {
    let rng = &mut Rng::with_seed(5);
    for len in [0, 1, 5000, 270_000] {
        let values: Vec<i16> = (0..len).map(|_| rng.i16(..) >> rng.u32(..16)).collect();
        let scaled: Vec<f32> = values.iter().map(|&value| f32::from(value) / 32_768.0).collect();
        for text in ["i16", "i15/huffman"] {
            let layout = text.parse().unwrap();
            assert!(
                integers(&values, &layout) == reference::histogram(&values, &layout),
                "{len} as {text}"
            );
        }
        for text in ["q9:-1..1", "q1:-0.9..1"] {
            let layout = text.parse().unwrap();
            assert!(
                floats(&scaled, &layout) == reference::histogram(&scaled, &layout),
                "{len} as {text}"
            );
        }
    }
}
