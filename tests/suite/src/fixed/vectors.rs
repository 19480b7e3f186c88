//! Test vectors: bytes and errors that are worked out from the definition. They test the reference
//! as well as the back end.

use warpbits::Order::{Lsb, Msb};
use warpbits::{Element, Error, Padding, Result, Segments};

use crate::case::{Backend, Case, Fields, Part, layout};
use crate::check::against_reference;
use crate::{Scale, Test};

pub const TESTS: &[(&str, Test)] = &[
    ("integer_fields", integer_fields),
    ("bit_pattern_fields", bit_pattern_fields),
    ("widths_of_0_and_64", widths_of_0_and_64),
    ("a_second_call_keeps_the_first", a_second_call_keeps_the_first),
    ("segments_are_padded", segments_are_padded),
    ("the_first_bad_value_is_named", the_first_bad_value_is_named),
    ("the_first_bad_width_is_named", the_first_bad_width_is_named),
    ("a_small_output_gives_the_size_needed", a_small_output_gives_the_size_needed),
    ("a_short_stream_invents_nothing", a_short_stream_invents_nothing),
    ("a_field_must_fit_its_element", a_field_must_fit_its_element),
    ("no_start_offset_overflows", no_start_offset_overflows),
];

pub fn pack<T: Element>(backend: &dyn Backend, values: &[T], fields: Fields) -> Result<Vec<u8>> {
    against_reference(backend, &Case::of(Part::new(values, fields))).map(|(bytes, _)| bytes)
}

pub fn unpack<T: Element>(
    backend: &dyn Backend,
    bytes: &[u8],
    fields: Fields,
    count: usize,
) -> Result<Vec<T>> {
    let case = Case::of(Part::new(&vec![T::zeroed(); count], fields));
    let mut words = vec![u32::MAX; bytes.len().div_ceil(4)];
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
    let (_, mut parts) = backend.unpack(&case, &words, bytes.len() as u64 * 8, &[])?;
    Ok(Part { patterns: parts.remove(0), ..case.parts[0].clone() }.values())
}

fn integer_fields(backend: &dyn Backend, _: Scale) {
    let full = pack(backend, &[i32::MIN, 0], layout("i32", Msb));
    assert_eq!(full.unwrap(), [0x80, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(pack(backend, &[0, -7], layout("i9", Msb)).unwrap(), [0x00, 0x7e, 0x40]);
    assert_eq!(unpack::<i32>(backend, &[0x00, 0x7e, 0x40], layout("i9", Msb), 2).unwrap(), [0, -7]);
    assert_eq!(pack(backend, &[0i16, -7], layout("i9", Lsb)).unwrap(), [0x00, 0xf2, 0x03]);
    let counting: Vec<u8> = (0..8).collect();
    assert_eq!(pack(backend, &counting, layout("u3", Lsb)).unwrap(), [0x88, 0xc6, 0xfa]);
    assert_eq!(pack(backend, &counting, layout("u3", Msb)).unwrap(), [0x05, 0x39, 0x77]);
    assert_eq!(pack(backend, &[0u64; 5], layout("u0", Lsb)).unwrap(), []);
    assert_eq!(unpack::<u32>(backend, &[0; 4], layout("u8", Lsb), 4).unwrap(), [0; 4]);
}

fn bit_pattern_fields(backend: &dyn Backend, _: Scale) {
    // 1.0 is 3f80_0000 and -2.5 is c020_0000.
    let floats = [1.0f32, -2.5];
    assert_eq!(pack(backend, &floats, layout("bits9", Msb)).unwrap(), [0x3f, 0xe0, 0x00]);
    assert_eq!(pack(backend, &floats, layout("bits9", Lsb)).unwrap(), [0x7f, 0x00, 0x03]);
    let back = unpack::<f32>(backend, &[0x7f, 0x00, 0x03], layout("bits9", Lsb), 2);
    assert_eq!(back.unwrap(), [1.0, -2.0]);
    assert_eq!(pack(backend, &floats, layout("bits8@16", Lsb)).unwrap(), [0x80, 0x20]);
    let back = unpack::<u32>(backend, &[0x80, 0x20], layout("bits8@16", Lsb), 2);
    assert_eq!(back.unwrap(), [0x80_0000, 0x20_0000]);
    let widths = Fields::Widths(vec![12, 4], Msb);
    assert_eq!(pack(backend, &[1.0f64, -2.5], widths).unwrap(), [0x3f, 0xfc]);
}

fn widths_of_0_and_64(backend: &dyn Backend, _: Scale) {
    let bytes = pack(backend, &[1, 0, u64::MAX], Fields::Widths(vec![1, 0, 64], Msb));
    assert_eq!(bytes.unwrap(), [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x80]);
    let bytes = pack(backend, &[0, i64::MIN], Fields::Widths(vec![4, 64], Lsb));
    assert_eq!(bytes.unwrap(), [0, 0, 0, 0, 0, 0, 0, 0, 0x08]);
}

fn a_second_call_keeps_the_first(backend: &dyn Backend, _: Scale) {
    for (order, wanted) in [(Msb, [0xbf, 0xf0]), (Lsb, [0xfd, 0x0f])] {
        let parts =
            vec![Part::new(&[5u8], layout("u3", order)), Part::new(&[511u32], layout("u9", order))];
        let case = Case { parts, ..Case::default() };
        assert_eq!(against_reference(backend, &case).unwrap(), (wanted.to_vec(), 12));
    }
}

fn segments_are_padded(backend: &dyn Backend, _: Scale) {
    let run = |segments: Result<Segments>| {
        let mut case = Case::of(Part::new(&[1u32, 2, 3], layout("u3", Msb)));
        case.parts[0].segments = Some(segments.unwrap());
        let offsets = backend.pack(&case, &mut [0; 4], 4).unwrap().segment_offsets.remove(0);
        (against_reference(backend, &case).unwrap().0, offsets)
    };
    let ones = run(Segments::ragged([0, 2, 0, 1], Padding::BYTE.with_ones()));
    assert_eq!(ones, (vec![0b0010_1011, 0b0111_1111], vec![0, 0, 8, 8, 16]));
    let words = run(Segments::equal(2, Padding::WORD));
    assert_eq!(words, (vec![0x28, 0, 0, 0, 0x60, 0, 0, 0], vec![0, 32, 64]));
    assert_eq!(run(Segments::equal(1, Padding::NONE)), (vec![0x29, 0x80], vec![0, 3, 6, 9]));
    assert_eq!(run(Segments::equal(usize::MAX, Padding::BYTE)), (vec![0x29, 0x80], vec![0, 16]));
}

pub fn misfit_index<T: std::fmt::Debug>(result: Result<T>) -> u64 {
    match result {
        Err(Error::ValueDoesNotFit { index, .. }) => index,
        other => panic!("expected a value that does not fit, not {other:?}"),
    }
}

fn the_first_bad_value_is_named(backend: &dyn Backend, scale: Scale) {
    assert_eq!(misfit_index(pack(backend, &[7, -1, 7], layout("u4", Lsb))), 1);
    assert_eq!(misfit_index(pack(backend, &[512u16], layout("u9", Lsb))), 0);
    assert_eq!(misfit_index(pack(backend, &[-256, 255, 256], layout("i9", Lsb))), 2);
    assert_eq!(misfit_index(pack(backend, &[0i8, -1], layout("u8", Lsb))), 1);
    assert_eq!(misfit_index(pack(backend, &[127u8, 128], layout("i8", Lsb))), 1);
    assert_eq!(misfit_index(pack(backend, &[0, -1], Fields::Widths(vec![0, 0], Msb))), 1);
    let first = scale.tile_items + 17;
    let values: Vec<u32> =
        (0..3 * first).map(|index| if index < first { 1 } else { 512 }).collect();
    assert_eq!(misfit_index(pack(backend, &values, layout("u9", Lsb))), first as u64);
    let widths = Fields::Widths(vec![9; values.len()], Lsb);
    assert_eq!(misfit_index(pack(backend, &values, widths)), first as u64);
}

fn the_first_bad_width_is_named(backend: &dyn Backend, _: Scale) {
    // The bad value before them does not hide the widths.
    let outcome = pack(backend, &[9u32, 0, 0, 0], Fields::Widths(vec![1, 32, 33, 255], Lsb));
    assert!(matches!(outcome, Err(Error::WidthOverLimit { index: 2, limit: 32, .. })));
    let outcome = pack(backend, &[0u64, 0], Fields::Widths(vec![64, 65], Lsb));
    assert!(matches!(outcome, Err(Error::WidthOverLimit { index: 1, limit: 64, .. })));
}

fn a_small_output_gives_the_size_needed(backend: &dyn Backend, _: Scale) {
    for fields in [layout("u9", Lsb), Fields::Widths(vec![9; 8], Lsb)] {
        let case = Case { spare_words: -1, ..Case::of(Part::new(&[1u32; 8], fields)) };
        let outcome = against_reference(backend, &case);
        assert!(matches!(
            outcome,
            Err(Error::OutputTooSmall { needed_bits: 72, capacity_bits: 64, .. })
        ));
    }
}

fn a_short_stream_invents_nothing(backend: &dyn Backend, _: Scale) {
    for fields in [layout("u9", Lsb), Fields::Widths(vec![9; 3], Lsb)] {
        let outcome = unpack::<u32>(backend, &[1, 2, 3], fields, 3);
        assert!(matches!(
            outcome,
            Err(Error::StreamTooShort { needed_bits: 27, present_bits: 24, .. })
        ));
    }
}

fn a_field_must_fit_its_element(backend: &dyn Backend, _: Scale) {
    assert_eq!(misfit_index(unpack::<i8>(backend, &[127, 128], layout("u8", Lsb), 2)), 1);
    assert_eq!(misfit_index(unpack::<u32>(backend, &[0x87], layout("i4", Lsb), 2)), 1);
}

fn no_start_offset_overflows(backend: &dyn Backend, _: Scale) {
    for start_bit in [1 << 32, 1 << 60, u64::MAX - 18, u64::MAX - 1, u64::MAX] {
        for fields in [layout("u9", Lsb), Fields::Widths(vec![9; 2], Lsb)] {
            let case = Case { start_bit, ..Case::of(Part::new(&[1u32; 2], fields)) };
            let end = start_bit.saturating_add(18);
            let mut words = [7; 4];
            let packed = backend.pack(&case, &mut words, 4);
            assert!(
                matches!(packed, Err(Error::OutputTooSmall { needed_bits, .. }) if needed_bits == end)
            );
            assert_eq!(words, [7; 4]);
            let read = backend.unpack(&case, &words, 128, &[]);
            assert!(
                matches!(read, Err(Error::StreamTooShort { needed_bits, .. }) if needed_bits == end)
            );
        }
    }
}
