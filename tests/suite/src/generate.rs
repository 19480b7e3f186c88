//! Generates random cases from a string of bytes, which proptest or a fuzzer supplies. A few of the
//! bytes choose the shape of a case, and a seed fills in its arrays.

use arbitrary::{Result, Unstructured};
use fastrand::Rng;
use warpbits::{ElementType, Layout, Order, Overflow, Padding, Segments};

use crate::case::{Case, Fields, Part};
use crate::fixed::generate_floats::{self, OVERFLOWS};

pub fn case(choices: &mut Unstructured<'_>, max_len: usize) -> Result<Case> {
    let order = *choices.choose(&[Order::Lsb, Order::Msb])?;
    let part_count = *choices.choose(&[1, 1, 1, 2, 3])?;
    Ok(Case {
        start_bit: if choices.arbitrary()? { choices.int_in_range(0..=300)? } else { 0 },
        skew: if choices.arbitrary()? { choices.int_in_range(0..=17)? } else { 0 },
        spare_words: *choices.choose(&[0, 0, 0, 0, 0, 0, 0, 0, 1, 9, -1, -200])?,
        missing_bits: *choices.choose(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 5000])?,
        indexed: choices.arbitrary()?,
        parts: (0..part_count).map(|_| part(choices, order, max_len)).collect::<Result<_>>()?,
    })
}

fn part(choices: &mut Unstructured<'_>, order: Order, max_len: usize) -> Result<Part> {
    let element = *choices.choose(ElementType::ALL)?;
    let longest = *choices.choose(&[max_len, max_len, max_len / 8, 40, 2])?;
    let len = choices.int_in_range(0..=longest)?;
    let mut rng = Rng::with_seed(choices.arbitrary::<u16>()?.into());
    let mut part = if choices.arbitrary()? {
        with_widths(element, widths(choices, &mut rng, element, len)?, order, &mut rng)
    } else {
        with_layout(element, layout(choices, element)?.with_order(order), len, &mut rng)
    };
    if choices.ratio(1, 3)? {
        // The harness has kernels for wide padding only for these.
        let may_be_wide = match &part.fields {
            Fields::Widths(..) => element == ElementType::U64,
            Fields::Layout(layout) => {
                element == ElementType::U16 && layout.overflow() == Overflow::default()
            }
        };
        part.segments = Some(segments(choices, &mut rng, len, may_be_wide)?);
    }
    // A few parts get a value or a width straight from the choices, which is probably bad.
    for _ in 0..*choices.choose(&[0, 0, 0, 0, 0, 1, 3])? * len.min(1) {
        let at = choices.choose_index(len)?;
        match &mut part.fields {
            Fields::Widths(widths, _) if choices.ratio(1, 3)? => {
                widths[at] = choices.arbitrary()?
            }
            _ => part.patterns[at] = choices.arbitrary::<u64>()? & mask(element.bits()),
        }
    }
    Ok(part)
}

fn is_float(element: ElementType) -> bool {
    element.to_string().contains('f')
}

fn is_signed(element: ElementType) -> bool {
    element.to_string().starts_with('i')
}

fn mask(width: u32) -> u64 {
    !u64::MAX.unbounded_shl(width)
}

pub fn layout(choices: &mut Unstructured<'_>, element: ElementType) -> Result<Layout> {
    let overflow = *choices.choose(&OVERFLOWS)?;
    if is_float(element) && choices.ratio(4, 5)? {
        return Ok(generate_floats::layout(choices, element)?.with_overflow(overflow));
    }
    let width = choices.int_in_range(0..=element.bits())?;
    let layout = match choices.int_in_range(0..=if is_float(element) { 1 } else { 3 })? {
        0 => Layout::bits(width),
        1 => Layout::bits_at(width, choices.int_in_range(0..=element.bits() - width)?),
        2 => Layout::unsigned(width),
        _ => Layout::signed(width),
    };
    Ok(layout.unwrap().with_overflow(overflow))
}

/// Runs of widths, some empty and some nearly so: tiles then have no bits, or fewer than a word.
fn widths(
    choices: &mut Unstructured<'_>,
    rng: &mut Rng,
    element: ElementType,
    len: usize,
) -> Result<Vec<u8>> {
    let limit = element.bits() as u8;
    let widest = choices.int_in_range(0..=limit)?;
    let styles = choices.int_in_range(1..=5)?;
    let longest_run = *choices.choose(&[len, len / 3, len / 20])?;
    let mut widths = Vec::new();
    while widths.len() < len {
        let style = rng.u8(..styles);
        for _ in 0..=rng.usize(..=longest_run) {
            widths.push(match style {
                0 => rng.u8(..=widest),
                1 => 0,
                2 if rng.usize(..=len / 50) == 0 => rng.u8(..=widest.min(5)),
                2 => 0,
                3 => widest,
                _ => limit,
            });
        }
    }
    widths.truncate(len);
    Ok(widths)
}

pub fn segments(
    choices: &mut Unstructured<'_>,
    rng: &mut Rng,
    len: usize,
    may_be_wide: bool,
) -> Result<Segments> {
    let padding = *choices.choose(&[Padding::BYTE, Padding::WORD, Padding::NONE])?;
    let (has_ones, longest) =
        (choices.arbitrary()?, *choices.choose(&[len + 1, len / 10 + 1, 40, 2])?);
    let widest_shift = if longest > len / 10 { 17 } else { 8 };
    let padding = match may_be_wide && rng.u32(..4) != 0 {
        true => Padding::to_multiple_of(1 << rng.u32(1..=widest_shift)).unwrap(),
        false => padding,
    };
    let padding = if has_ones { padding.with_ones() } else { padding };
    if choices.ratio(1, 3)? {
        return Ok(Segments::equal(choices.int_in_range(1..=longest)?, padding).unwrap());
    }
    // Lengths that change along the array defeat a search that guesses.
    let uneven = choices.arbitrary()?;
    let (mut lens, mut left) = (Vec::new(), len);
    while left > 0 || rng.bool() {
        if rng.usize(..longest.max(200) / 20 + 10) == 0 {
            lens.extend(vec![0; rng.usize(..70)]);
        }
        let longest = if uneven && left < len / 3 { 3 } else { longest };
        lens.push(rng.usize(..=longest).min(left));
        left -= lens[lens.len() - 1];
    }
    Ok(Segments::ragged(lens, padding).unwrap())
}

/// A pattern for a field of `width` bits, often at one end of its range.
fn integer(rng: &mut Rng, element: ElementType, width: u32, signed: bool) -> u64 {
    let bits =
        [rng.u64(..), rng.u64(..), 0, !0, mask(width) >> 1, !(mask(width) >> 1)][rng.usize(..6)];
    match (signed, is_signed(element)) {
        (true, true) => {
            let spare = 64 - width;
            bits.unbounded_shl(spare).cast_signed().unbounded_shr(spare).cast_unsigned()
                & mask(element.bits())
        }
        (true, false) => bits & mask(width) >> 1,
        (false, true) => bits & mask(width) & mask(element.bits() - 1),
        (false, false) => bits & mask(width),
    }
}

/// Random values that fit `layout`.
pub fn with_layout(element: ElementType, layout: Layout, len: usize, rng: &mut Rng) -> Part {
    let (text, width) = (layout.to_string(), layout.bits_per_item().unwrap());
    if is_float(element) && layout.range().is_some() {
        let patterns = generate_floats::patterns(element, &layout, len, rng);
        return Part { element, fields: Fields::Layout(layout), patterns, segments: None };
    }
    let pattern = |_| match text.as_bytes()[0] {
        b'b' => rng.u64(..) & mask(element.bits()),
        _ if layout.overflow() != Overflow::Error && rng.bool() => {
            rng.u64(..) & mask(element.bits())
        }
        kind => integer(rng, element, width, kind == b'i'),
    };
    let patterns = (0..len).map(pattern).collect();
    Part { element, fields: Fields::Layout(layout), patterns, segments: None }
}

/// Random values that fit `widths`.
pub fn with_widths(element: ElementType, widths: Vec<u8>, order: Order, rng: &mut Rng) -> Part {
    let float = is_float(element);
    let pattern = |&width: &u8| match float {
        true => rng.u64(..) & mask(element.bits()),
        false => integer(rng, element, width.into(), is_signed(element)),
    };
    let patterns = widths.iter().map(pattern).collect();
    Part { element, fields: Fields::Widths(widths, order), patterns, segments: None }
}
