//! Streams that the encoder did not write: damaged ones, forged ones, and those of another shape or layout.
//! A back end must give the reference's values or its error.

use std::collections::BTreeSet;

use fastrand::Rng;
use warpbits::ElementType::{self, Bf16, F16, F32, F64, I16, U8, U32};
use warpbits::{Error, Layout};

use super::data::{Data, Holes};
use super::forge::{Flaw, Forger};
use super::generate::part_of_patterns;
use super::{LOSSLESS, any_case, case_of, smooth};
use crate::case::{Backend, Case, Fields};
use crate::check::{compare_unpacking, packed};
use crate::host::Host;
use crate::{Scale, Test};

pub const TESTS: &[(&str, Test)] = &[
    ("compact_another_shape_or_layout_is_an_error", another_shape_or_layout),
    ("compact_flipped_bits_are_found", flipped_bits),
    ("compact_cut_and_random_bodies_are_found", cut_and_random_bodies),
    ("compact_forged_tiles_are_read", forged_tiles),
    ("compact_forged_flaws_are_found", forged_flaws),
];

/// The bits of a tile's first word that count the words after it.
const LENGTH_MASK: u32 = 0x3fff;

/// Flips bits of `case`'s stream, and requires the reference's values or its error. Each flip is a tile's
/// number and a bit after its start. Returns whether the reference finds the damage.
pub fn check_flipped(backend: &dyn Backend, case: &Case, flips: &[(usize, u64)]) -> bool {
    let case = Case { skew: 0, start_bit: 0, parts: case.parts[..1].to_vec(), ..case.clone() };
    let (mut words, places) = packed(backend, &case);
    let Fields::Layout(layout) = &case.parts[0].fields else { unreachable!() };
    let starts = warpbits::array::build_index(
        bytemuck::cast_slice::<u32, u8>(&words),
        layout,
        case.parts[0].element,
        case.parts[0].len(),
    )
    .unwrap();
    for &(tile, bit) in flips.iter().filter(|_| places.end_bit > 0) {
        let bit = (starts[tile % starts.len()] + bit) % places.end_bit;
        words[bit as usize / 32] ^= 1 << (bit % 32);
    }
    let wanted = Host::Reference.unpack(&case, &words, places.end_bit, &[]);
    // A flip may leave a sound stream that is shorter. The old index is then wrong, and rightly refused.
    let is_shorter = matches!(wanted, Ok((end_bit, _)) if end_bit < places.end_bit);
    let indexes = if is_shorter { &[] } else { &places.indexes[..] };
    compare_unpacking(backend, &case, &words, places.end_bit, indexes);
    wanted.is_err()
}

/// Reads a random tile of at most `max_len` values, which has a flaw if `flaw` numbers one and the tile has
/// a place for it. Requires an error if so, and otherwise the reference's values. Returns that flaw.
pub fn check_forged(backend: &dyn Backend, seed: u64, max_len: usize, flaw: usize) -> Option<Flaw> {
    let rng = &mut Rng::with_seed(seed);
    let (is_lossless, floats) = (rng.u8(..4) > 0, [F32, F32, F64, F64, F16, Bf16]);
    let elements = if is_lossless && rng.bool() { ElementType::ALL } else { &floats };
    let element = elements[rng.usize(..elements.len())];
    let text = if is_lossless { LOSSLESS } else { "abs:1/compact" };
    let flaw = Flaw::ALL.get(flaw).copied();
    loop {
        let extents = any_extents(max_len, rng);
        let zeros = vec![0.0; extents.iter().product()];
        let case = case_of(&zeros, element, text, &extents.map(|extent| extent as u64));
        // A tile of zeros is only its first word, which has the check for this shape.
        let [lead] = packed(backend, &case).0[..] else { continue };
        let (words, is_flawed) =
            Forger::new(element, is_lossless, extents, rng).tile(lead >> 16, flaw);
        if words.len() - 1 > 7680 * element.byte_len() / 4 {
            continue;
        }
        let case = Case { skew: rng.usize(..4), ..case };
        let error = verdict(backend, &case, &words);
        assert_eq!(error.is_some(), is_flawed, "seed {seed}, {flaw:?}: {case:?}");
        return flaw.filter(|_| is_flawed);
    }
}

/// The extents of a tile with one axis, two or three. Those of 1 are at the front.
fn any_extents(max_len: usize, rng: &mut Rng) -> [usize; 3] {
    let len = rng.usize(1..=max_len.min(7680));
    let axes = if len < 64 { 1 } else { rng.usize(1..=3) };
    let depth = if axes == 3 { rng.usize(2..=len.isqrt() / 4) } else { 1 };
    let height = if axes > 1 { rng.usize(2..=(len / depth).isqrt()) } else { 1 };
    let width = len / depth / height;
    [depth, height, if width > 8 && rng.bool() { width / 8 * 8 } else { width }]
}

/// Reads `words` as `case`'s stream, and returns the error on which the back end and the reference agree.
fn verdict(backend: &dyn Backend, case: &Case, words: &[u32]) -> Option<Error> {
    let (bit_len, words) = (32 * words.len() as u64, [&vec![0; case.skew], words].concat());
    compare_unpacking(backend, case, &words, bit_len, &[]);
    Host::Reference.unpack(case, &words, bit_len, &[]).err()
}

fn another_shape_or_layout(backend: &dyn Backend, _: Scale) {
    let bounded = "abs:0.01/compact";
    for (text, other) in [(bounded, LOSSLESS), (LOSSLESS, bounded)] {
        let case =
            |element, text: &str, shape: &[u64]| case_of(&smooth(shape), element, text, shape);
        let words = packed(backend, &case(F32, text, &[30, 40])).0;
        assert_eq!(verdict(backend, &case(F32, text, &[1, 30, 1, 40]), &words), None);
        // A tile's check has its number of planes, so fewer are not mistaken for a part of it.
        let shapes: [&[u64]; 5] = [&[40, 30], &[1200], &[29, 40], &[3, 10, 40], &[30, 39]];
        let others =
            [case(F32, other, &[30, 40]), case(F64, text, &[30, 40]), case(F16, text, &[30, 40])];
        for wrong in shapes.map(|shape| case(F32, text, shape)).into_iter().chain(others) {
            let error = verdict(backend, &wrong, &words);
            assert!(
                matches!(error, Some(Error::DamagedFrame { index: 0, .. })),
                "{error:?}: {wrong:?}"
            );
        }
    }
}

fn flipped_bits(backend: &dyn Backend, scale: Scale) {
    let (rng, mut found) = (&mut Rng::with_seed(7), 0);
    for turn in 0..2 * scale.codec_cases {
        let case = any_case(rng, if turn % 16 == 0 { 17_000 } else { 1500 });
        let flips = Vec::from_iter(
            (0..rng.usize(1..3)).map(|_| (rng.usize(..), rng.u64(..1 << 20) >> rng.u32(..15))),
        );
        found += u32::from(check_flipped(backend, &case, &flips));
    }
    assert!(found > scale.codec_cases / 3, "only {found} were found to be damaged");
}

/// Each tile keeps a sound first word, so that the fault is met inside its body.
fn cut_and_random_bodies(backend: &dyn Backend, scale: Scale) {
    let (rng, mut found) = (&mut Rng::with_seed(8), 0);
    let (kinds, shape) = (Data::all(), [9, 120]);
    for turn in 0..scale.codec_cases as usize / 3 {
        let element = [F32, F64, Bf16, U8, I16, U32][turn % 6];
        let layout: Layout =
            if turn % 12 < 2 { "abs:0.01/compact" } else { LOSSLESS }.parse().unwrap();
        let mut patterns = kinds[rng.usize(..kinds.len())].patterns(element, &shape, rng);
        Holes::ALL[rng.usize(..Holes::ALL.len())].punch(&mut patterns, element, &shape, rng);
        let case = Case::of(part_of_patterns(patterns, element, layout, &shape));
        let words = packed(backend, &case).0;
        let kept = rng.usize(1..words.len());
        assert!(verdict(backend, &case, &words[..kept]).is_some());

        let mut cut = words[..kept].to_vec();
        cut[0] = cut[0] & !LENGTH_MASK | (kept as u32 - 1);
        found += u32::from(verdict(backend, &case, &cut).is_some());

        // Long runs of zeros and of ones make the longest codes and the largest fields.
        let (mut random, style) = (words, rng.usize(..4));
        let start = 1 + ((kept - 1) >> rng.u32(..10));
        let sparse = |rng: &mut Rng| rng.u32(..) & rng.u32(..) & rng.u32(..);
        random[start..].fill_with(|| [0, u32::MAX, rng.u32(..), sparse(rng)][style]);
        found += u32::from(verdict(backend, &case, &random).is_some());
    }
    assert!(found > scale.codec_cases / 3, "only {found} were found to be damaged");
}

fn forged_tiles(backend: &dyn Backend, scale: Scale) {
    for seed in 0..2 * u64::from(scale.codec_cases) {
        let max_len = [7680, 70, 1200, 1200, 2500, 300][seed as usize % 6];
        check_forged(backend, seed, max_len, Flaw::ALL.len());
    }
}

fn forged_flaws(backend: &dyn Backend, scale: Scale) {
    let forge = |turn: usize| check_forged(backend, turn as u64, 1200, turn % Flaw::ALL.len());
    // A flaw suits only some tiles, so fewer turns than this would not make them all.
    let turns = scale.codec_cases.max(150) as usize;
    let made = BTreeSet::from_iter((0..turns).filter_map(forge));
    assert_eq!(Vec::from_iter(made), Flaw::ALL);
}
