//! Generates random cases for variable-length codes.

use arbitrary::{Result, Unstructured};
use fastrand::Rng;
use warpbits::ElementType::{self, *};
use warpbits::Order::{self, Lsb, Msb};
use warpbits::{Codeword, Layout, PrefixCode};

use crate::case::{Case, Fields, Part};
use crate::generate::{layout, segments, with_layout};
use crate::with_element;

/// An element, a field's name and its widths, a code, and an order, for each of the catalogue's
/// `sample_codes`. A kernel is compiled for every such choice, so only these run as kernels.
/// `short` is a prefix code that fits in shared memory.
const SAMPLES: &[(ElementType, &str, [u32; 2], &str, Order)] = &[
    (U8, "u", [0, 8], "short", Lsb),
    (I16, "i", [0, 10], "short", Msb),
    (U16, "u", [11, 16], "huffman", Msb),
    (F32, "q", [11, 16], "huffman", Lsb),
    (U32, "u", [0, 32], "rice", Lsb),
    (I16, "i", [0, 16], "rice", Msb),
    (U64, "u", [0, 64], "rice", Msb),
    (U32, "u", [0, 32], "eg", Msb),
    (I32, "i", [0, 32], "se", Lsb),
    (I64, "i", [0, 64], "se", Lsb),
];

/// `only_samples` keeps to the kernels that the harness has.
pub fn case(choices: &mut Unstructured<'_>, max_len: usize, only_samples: bool) -> Result<Case> {
    let rng = &mut Rng::with_seed(choices.arbitrary::<u16>()?.into());
    let (element, field, code) = if only_samples { sample(choices)? } else { any_field(choices)? };
    let longest = *choices.choose(&[max_len, max_len, max_len / 8, 130, 2])?;
    let len = choices.int_in_range(0..=longest)?;
    let mut part = with_layout(element, field.clone(), len, rng);
    let width = field.bits_per_item().unwrap();
    let usual_bits = choices.int_in_range(0..=width)?;
    if !element.to_string().contains('f') && !field.to_string().starts_with("bits") {
        crowd_near_zero(&mut part, usual_bits, code == "rice");
    }

    let order = match code {
        // Runs of zeros stay short enough for the reference.
        "rice" if element.to_string().contains('f') || field.to_string().starts_with("bits") => {
            width.saturating_sub(5)
        }
        "rice" => usual_bits.saturating_sub(choices.int_in_range(0..=6)?).min(63),
        _ => choices.int_in_range(0..=usual_bits)?,
    };
    let order = order.min(width.max(32) - 1);
    let coded = match code {
        "rice" => field.with_rice(order),
        "eg" => field.with_exp_golomb(order),
        "se" => field.with_signed_exp_golomb(order),
        _ => {
            let counts =
                with_element!(element, T => warpbits::histogram(&part.values::<T>(), &field));
            let limit = if code == "short" { 26 } else { 32 };
            field.with_prefix_code(prefix_code(choices, counts.unwrap_or_default(), limit, rng)?)
        }
    };
    part.fields = Fields::Layout(coded.unwrap());
    // Only one of the samples has a kernel for segments.
    if (!only_samples || (element, code) == (I16, "rice")) && choices.ratio(1, 3)? {
        part.segments = Some(segments(choices, rng, len, true)?);
    }
    if len != 0 && choices.ratio(1, 8)? {
        let spare_bits =
            if code == "rice" && width > 26 && rng.bool() { 64 - order.min(40) - 18 } else { 0 };
        let stray = (rng.u64(..) >> spare_bits) & (u64::MAX >> (64 - element.bits()));
        // A stray in a Rice code is kept only if its run is modest, or else far over the limit.
        if code != "rice" || spare_bits != 0 || width <= order + 18 || width > order + 40 {
            part.patterns[choices.choose_index(len)?] = stray;
        }
    }
    Ok(Case {
        start_bit: if choices.arbitrary()? { choices.int_in_range(0..=140)? } else { 0 },
        skew: *choices.choose(&[0, 0, 0, 1, 3])?,
        spare_words: *choices.choose(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 9, -1, -200])?,
        missing_bits: *choices.choose(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 50])?,
        indexed: part.segments.is_some() || rng.bool(),
        parts: vec![part; *choices.choose(&[1, 1, 1, 1, 2])?],
    })
}

fn sample(choices: &mut Unstructured<'_>) -> Result<(ElementType, Layout, &'static str)> {
    let &(element, name, [least, most], code, order) = choices.choose(SAMPLES)?;
    let width = if choices.arbitrary()? { most } else { choices.int_in_range(least..=most)? };
    let text = format!("{name}{width}{}", if name == "q" { ":-1..1" } else { "" });
    Ok((element, text.parse::<Layout>().unwrap().with_order(order), code))
}

fn any_field(choices: &mut Unstructured<'_>) -> Result<(ElementType, Layout, &'static str)> {
    let element = *choices.choose(ElementType::ALL)?;
    let field = layout(choices, element)?.with_order(*choices.choose(&[Lsb, Msb])?);
    let code = match *choices.choose(&["rice", "eg", "se", "huffman"])? {
        "se" if field.clone().with_signed_exp_golomb(0).is_err() => "eg",
        "huffman" if field.bits_per_item() > Some(16) => "rice",
        code => code,
    };
    Ok((element, field, code))
}

/// Shifts integers down to about `usual_bits`, as residuals are. Unless `all`, some stay as they
/// were, among which are the field's two ends.
fn crowd_near_zero(part: &mut Part, usual_bits: u32, all: bool) {
    let (bits, signed) = (part.element.bits(), part.element.to_string().starts_with('i'));
    for pattern in &mut part.patterns {
        let value = if signed {
            i128::from((*pattern << (64 - bits)).cast_signed() >> (64 - bits))
        } else {
            i128::from(*pattern)
        };
        let kept_bits = if all || is_ordinary(*pattern) { usual_bits } else { bits };
        *pattern = (value % (1 << kept_bits)) as u64 & (u64::MAX >> (64 - bits));
    }
}

/// True for most patterns, and for none at the ends of a type.
fn is_ordinary(pattern: u64) -> bool {
    !pattern.is_multiple_of(61)
        && pattern.count_ones() > 1
        && pattern & pattern.wrapping_add(1) != 0
}

/// A code for the counted symbols: their best, or one with any lengths and any arrangement. A few
/// lack one of them.
fn prefix_code(
    choices: &mut Unstructured<'_>,
    mut counts: Vec<u64>,
    limit: u32,
    rng: &mut Rng,
) -> Result<PrefixCode> {
    if choices.arbitrary()? {
        counts
            .iter_mut()
            .filter(|count| **count != 0)
            .for_each(|count| *count = 1 << rng.u32(..50));
    }
    let code = PrefixCode::from_counts(&counts, choices.int_in_range(16..=limit)?).unwrap();
    let (mut codewords, flips) =
        (code.codewords().to_vec(), if choices.arbitrary()? { rng.u64(..1 << 32) } else { 0 });
    let longer = u32::from(choices.arbitrary::<bool>()?);
    for Codeword { bits, length } in codewords.iter_mut().filter(|codeword| codeword.length != 0) {
        let more = longer * rng.u32(..=(limit - *length).min(14));
        *length += more;
        *bits = (*bits << more) ^ (flips >> (32 - *length)) as u32;
    }
    if !codewords.is_empty() && choices.ratio(1, 10)? {
        let used = codewords.iter_mut().filter(|codeword| codeword.length != 0);
        used.take(1).for_each(|codeword| *codeword = Codeword::default());
    }
    Ok(PrefixCode::from_codewords(&codewords).unwrap())
}
