//! Tests of the fixed format at the widths, sizes and alignments where a kernel is most likely to
//! go wrong, such as the edges of tiles.

use fastrand::Rng;
use warpbits::ElementType::{self, U8, U32, U64};
use warpbits::Order::{Lsb, Msb};
use warpbits::{Element, Error, Layout, Padding, Segments, reference};

use crate::case::{Backend, Case, Fields, Packed, Part};
use crate::check::{Places, against_reference, compare_unpacking};
use crate::generate::{with_layout, with_widths};
use crate::host::Host;
use crate::{Scale, Test};

pub const TESTS: &[(&str, Test)] = &[
    ("every_width", every_width),
    ("every_byte_in_every_field", every_byte_in_every_field),
    ("sizes_around_warps_and_tiles", sizes_around_warps_and_tiles),
    ("misaligned_arrays", misaligned_arrays),
    ("tiles_with_few_bits_or_none", tiles_with_few_bits_or_none),
    ("segments_that_end_on_tile_edges", segments_that_end_on_tile_edges),
    ("offsets_past_32_bits", offsets_past_32_bits),
    ("an_error_stops_later_calls", an_error_stops_later_calls),
];

/// For back ends with an index.
pub const INDEX_TEST: (&str, Test) = ("a_wrong_index_is_caught", a_wrong_index_is_caught);

fn passes(backend: &dyn Backend, case: &Case) {
    against_reference(backend, case).unwrap();
}

/// One fixed-width part and one with random widths.
fn both_kinds(element: ElementType, len: usize, rng: &mut Rng) -> [Part; 2] {
    let order = [Lsb, Msb][rng.usize(..2)];
    let widths = (0..len).map(|_| rng.u8(..=element.bits() as u8)).collect();
    let layout = Layout::bits(rng.u32(1..=element.bits())).unwrap().with_order(order);
    [with_layout(element, layout, len, rng), with_widths(element, widths, order, rng)]
}

fn every_width(backend: &dyn Backend, scale: Scale) {
    let mut rng = Rng::with_seed(1);
    for (element, order) in [(U8, Msb), (U32, Lsb), (U32, Msb), (U64, Lsb), (U64, Msb)] {
        for width in 0..=element.bits() {
            let layout = Layout::unsigned(width).unwrap().with_order(order);
            let part = with_layout(element, layout, scale.tile_items / 2 + 70, &mut rng);
            passes(backend, &Case { start_bit: u64::from(width % 3 * 13), ..Case::of(part) });
        }
    }
}

/// A kernel converts four bytes in one word, where none may spill into its neighbour.
fn every_byte_in_every_field(backend: &dyn Backend, _: Scale) {
    let mut rng = Rng::with_seed(9);
    for (width, order) in (1..=8).flat_map(|width| [(width, Lsb), (width, Msb)]) {
        let bits = Layout::bits_at(width, rng.u32(..=8 - width));
        for layout in [Layout::unsigned(width), Layout::signed(width), bits] {
            let layout = layout.unwrap().with_order(order);
            every_byte(backend, (0..=u8::MAX).collect(), &layout, &mut rng);
            every_byte(backend, (i8::MIN..=i8::MAX).collect(), &layout, &mut rng);
        }
    }
}

fn every_byte<T: Element>(backend: &dyn Backend, all: Vec<T>, layout: &Layout, rng: &mut Rng) {
    let case_of = |values: &[T]| Case::of(Part::new(values, Fields::Layout(layout.clone())));
    let fits = |value: T| reference::pack(&[value], layout).is_ok();
    let mut values: Vec<T> = all.iter().copied().filter(|&value| fits(value)).collect();
    values = values.into_iter().cycle().take(rng.usize(256..260)).collect();
    rng.shuffle(&mut values);
    passes(backend, &case_of(&values));

    let words: Vec<u32> = (0..65).map(|_| rng.u32(..)).collect();
    compare_unpacking(backend, &case_of(&values), &words, 65 * 32, &[]);

    // The misfits that are next to a value that fits, round the element's range.
    let beside = |at: usize| fits(all[(at + 1) % 256]) || fits(all[(at + 255) % 256]);
    for at in (0..256).filter(|&at| !fits(all[at]) && beside(at)) {
        let (mut values, place) = (values.clone(), rng.usize(..values.len()));
        values[place] = all[at];
        let error = against_reference(backend, &case_of(&values)).unwrap_err();
        assert!(matches!(error, Error::ValueDoesNotFit { index, .. } if index == place as u64));
    }
}

fn sizes_around_warps_and_tiles(backend: &dyn Backend, scale: Scale) {
    let mut rng = Rng::with_seed(2);
    let edges = (0..=scale.tile_items.ilog2() + 1).map(|power| 1usize << power);
    for len in edges.chain([384, 3 * scale.tile_items]).flat_map(|edge| edge - 1..=edge + 1) {
        let other = ElementType::ALL[rng.usize(..ElementType::ALL.len())];
        for part in [U32, other]
            .into_iter()
            .flat_map(|element| both_kinds(element, len, &mut rng))
            .collect::<Vec<_>>()
        {
            let start_bit = [0, 3, 32, 63][rng.usize(..4)];
            passes(backend, &Case { start_bit, indexed: rng.bool(), ..Case::of(part) });
        }
    }
}

fn misaligned_arrays(backend: &dyn Backend, scale: Scale) {
    let mut rng = Rng::with_seed(3);
    for element in [U8, ElementType::I16, ElementType::F32, U64] {
        for skew in 1..=128 / element.bits() as usize {
            for part in both_kinds(element, scale.tile_items + 33, &mut rng) {
                passes(backend, &Case { skew, ..Case::of(part) });
            }
        }
    }
}

/// Many tiles share one word, and whole tiles between them are empty.
fn tiles_with_few_bits_or_none(backend: &dyn Backend, scale: Scale) {
    let mut rng = Rng::with_seed(4);
    let (tile, len) = (scale.tile_items, 6 * scale.tile_items);
    let patterns: [&dyn Fn(usize) -> bool; 5] = [
        &|_| false,
        &|item| item == 0,
        &|item| item == len - 1,
        &|item| item % (tile / 2) == 7,
        &|item| item < tile + 3 || item > 4 * tile,
    ];
    for has_bits in patterns {
        for (order, start_bit) in [(Lsb, 0), (Lsb, 5), (Msb, 29)] {
            let widths = (0..len).map(|item| if has_bits(item) { 5 } else { 0 }).collect();
            let part = with_widths(U32, widths, order, &mut rng);
            passes(backend, &Case { start_bit, ..Case::of(part) });
        }
    }
    let nothing = with_layout(U32, Layout::unsigned(0).unwrap(), len, &mut rng);
    passes(backend, &Case { start_bit: 5, ..Case::of(nothing) });
}

fn segments_that_end_on_tile_edges(backend: &dyn Backend, scale: Scale) {
    let mut rng = Rng::with_seed(5);
    let tile = scale.tile_items;
    let lists = [
        vec![],
        vec![0, 0],
        vec![0, 0, tile - 1, 1, 0, 0, 1, tile - 1, 0],
        vec![tile, tile],
        [vec![0; 100], vec![2 * tile + 1], vec![0; 700], vec![1; 100], vec![0; 40]].concat(),
    ];
    for lens in lists {
        for padding in [Padding::BYTE, Padding::WORD.with_ones()] {
            for mut part in both_kinds(U32, lens.iter().sum(), &mut rng) {
                part.segments = Some(Segments::ragged(lens.clone(), padding).unwrap());
                passes(backend, &Case { start_bit: 3, indexed: rng.bool(), ..Case::of(part) });
            }
        }
        for unit_bits in
            [64, 4096, Padding::MAX_UNIT_BITS].into_iter().take(2 + usize::from(lens.len() < 99))
        {
            let padding = Padding::to_multiple_of(unit_bits).unwrap();
            let padding = if rng.bool() { padding.with_ones() } else { padding };
            let mut part = with_layout(
                warpbits::ElementType::U16,
                Layout::unsigned(10).unwrap(),
                lens.iter().sum(),
                &mut rng,
            );
            part.segments = Some(Segments::ragged(lens.clone(), padding).unwrap());
            passes(backend, &Case { start_bit: 99, indexed: rng.bool(), ..Case::of(part) });
        }
    }
}

/// The first call crosses bit 2^32, and the others start past it. The host maps only the pages that
/// are touched, so the 512 MiB before them are zeros and most are not compared.
fn offsets_past_32_bits(backend: &dyn Backend, scale: Scale) {
    let mut rng = Rng::with_seed(8);
    let len = 2 * scale.tile_items + 9;
    let fixed = with_layout(U32, Layout::unsigned(13).unwrap(), len, &mut rng);
    let varying = with_widths(U32, (0..len).map(|_| rng.u8(..=32)).collect(), Lsb, &mut rng);
    // Wide fields and their padding outgrow a queue.
    let wide = with_widths(U64, (0..len).map(|_| rng.u8(60..=64)).collect(), Lsb, &mut rng);
    let padded = Part { segments: Some(Segments::equal(3, Padding::WORD).unwrap()), ..wide };
    let parts = vec![fixed, varying, padded];
    let case = Case { start_bit: (1 << 32) - 1003, parts, indexed: true, ..Case::default() };

    let Places { end_bit, indexes } = Places::of(&case, backend.index_stride());
    let word_len = end_bit.div_ceil(32) as usize;
    let (mut words, mut expected) = (vec![0; word_len], vec![0; word_len]);
    let wanted = Host::Reference.pack(&case, &mut expected, word_len).unwrap();
    let packed = backend.pack(&case, &mut words, word_len).unwrap();
    assert!(packed == Packed { indexes, ..wanted }, "the end, an offset or an index differs");
    // An offset cut to 32 bits lands among the first words.
    let written = word_len - (case.start_bit / 32) as usize;
    for range in [0..written, word_len - written..word_len] {
        assert!(words[range.clone()] == expected[range.clone()], "words {range:?} differ");
    }
    for indexes in [&[][..], &packed.indexes] {
        compare_unpacking(backend, &case, &words, end_bit, indexes);
    }
}

fn an_error_stops_later_calls(backend: &dyn Backend, scale: Scale) {
    let mut rng = Rng::with_seed(6);
    let layout = Layout::unsigned(8).unwrap();
    let good = with_layout(U32, layout, scale.tile_items + 4, &mut rng);
    let (mut first, mut second) = (good.clone(), good.clone());
    first.patterns[9] = 256;
    second.patterns[2] = 256;
    let part_words = good.len() / 4;
    let case = Case { parts: vec![good, first, second], ..Case::default() };
    let mut words = vec![7; 3 * part_words];
    let outcome = backend.pack(&case, &mut words, 3 * part_words);
    assert!(matches!(outcome, Err(Error::ValueDoesNotFit { index: 9, .. })), "{outcome:?}");
    let kept: &[u8] = bytemuck::cast_slice(&words[..part_words]);
    assert!(kept.iter().map(|&byte| u64::from(byte)).eq(case.parts[0].patterns.iter().copied()));
    assert!(words[2 * part_words..].iter().all(|&word| word == 7));
}

fn a_wrong_index_is_caught(backend: &dyn Backend, _: Scale) {
    let mut rng = Rng::with_seed(7);
    let stride = backend.index_stride().unwrap();
    let widths = (0..8 * stride).map(|_| rng.u8(1..=16)).collect();
    let case = Case { indexed: true, ..Case::of(with_widths(U32, widths, Msb, &mut rng)) };
    let Places { end_bit, indexes } = Places::of(&case, Some(stride));
    let mut words = vec![0; end_bit.div_ceil(32) as usize];
    let word_len = words.len();
    Host::Reference.pack(&case, &mut words, word_len).unwrap();
    for entry in [0, 4, 8] {
        for wrong in [indexes[0][entry] + 1, 1 << 40, u64::MAX] {
            let mut indexes = indexes.clone();
            indexes[0][entry] = wrong;
            let outcome = backend.unpack(&case, &words, end_bit, &indexes).map(|_| ());
            assert!(matches!(outcome, Err(Error::IndexMismatch { .. })), "{outcome:?}");
        }
    }
}
