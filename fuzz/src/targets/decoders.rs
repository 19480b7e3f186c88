//! Gives every decoder arbitrary bytes as a stream, with arbitrary widths, offset and index. Each
//! must return an error or the reference's values.

use arbitrary::{Result, Unstructured};
use fastrand::Rng;
use warpbits::{ElementType, Error, Input, reference};

use super::kernels::choose_harness;
use super::{segment_ends, single_fields};
use warpbits_suite::case::{Backend, Case, Fields, Part, to_patterns};
use warpbits_suite::check::{Places, compare_unpacking};
use warpbits_suite::generate;
use warpbits_suite::host::Host;
use warpbits_suite::with_element;

/// A stream as a back end takes it.
struct Words {
    words: Vec<u32>,
    bit_len: u64,
}

pub fn run(input: &[u8]) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    let (harness, max_len) = choose_harness(choices)?;
    let mut case = generate::case(choices, max_len)?;
    for part in &mut case.parts {
        damage_widths(choices, part)?;
    }
    let Places { end_bit, mut indexes } =
        Places::of(&case, harness.index_stride().filter(|_| case.indexed));
    let stream = any_stream(choices, &case, end_bit)?;
    let written = (case.start_bit, indexes.clone());
    if choices.ratio(1, 6)? {
        // A launch takes `u64::MAX` as one less, and would name another bit in its error.
        case.start_bit = far_from(choices, case.start_bit)?.min(u64::MAX - 1);
    }
    for index in &mut indexes {
        damage(choices, index)?;
    }

    compare_unpacking(&Host::Cpu, &case, &stream.words, stream.bit_len, &[]);
    if indexes.is_empty() || (case.start_bit, &indexes) == (written.0, &written.1) {
        compare_unpacking(&harness, &case, &stream.words, stream.bit_len, &indexes);
    } else if let Ok(found) = harness.unpack(&case, &stream.words, stream.bit_len, &indexes) {
        let wanted = Host::Reference.unpack(&case, &stream.words, stream.bit_len, &[]);
        assert!(Ok(found) == wanted, "a damaged index gave other values: {case:?}");
    }

    let (part, words) = (&case.parts[0], &stream.words[case.skew..]);
    let input = Input::new(bytemuck::cast_slice(words)).truncated(stream.bit_len);
    single_fields::check_reader(choices, input, case.start_bit, part.order())?;
    check_any_count(choices, input.at(case.start_bit), stream.bit_len, part)?;
    segment_ends::check(choices, &harness, &case, words)
}

/// Overwrites a run of the widths with bytes of the input, most often cut down to the limit.
fn damage_widths(choices: &mut Unstructured<'_>, part: &mut Part) -> Result<()> {
    let Fields::Widths(widths, _) = &mut part.fields else { return Ok(()) };
    let limit = if choices.ratio(7, 8)? { part.element.bits() as u8 } else { u8::MAX };
    let first = choices.int_in_range(0..=widths.len())?;
    for width in widths[first..].iter_mut().take(choices.int_in_range(0..=7)?) {
        *width = choices.int_in_range(0..=limit)?;
    }
    Ok(())
}

/// Noise, zeros or ones, with bytes of the input somewhere. It is most often about long enough.
fn any_stream(choices: &mut Unstructured<'_>, case: &Case, needed_bits: u64) -> Result<Words> {
    let bit_len = match choices.ratio(7, 8)? {
        true => needed_bits.saturating_sub(case.missing_bits),
        false => choices.int_in_range(0..=needed_bits + 200)?,
    };
    let mut words = vec![0; case.skew + bit_len.div_ceil(32) as usize];
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words[case.skew..]);
    match choices.arbitrary()? {
        fill @ (u8::MIN | u8::MAX) => bytes.fill(fill),
        seed => Rng::with_seed(seed.into()).fill(bytes),
    }
    let first = choices.int_in_range(0..=bytes.len())?;
    let len = choices.int_in_range(0..=15)?.min(bytes.len() - first);
    choices.fill_buffer(&mut bytes[first..][..len])?;
    Ok(Words { words, bit_len })
}

/// A number in place of `honest`: a near miss, one that wraps to it, or anything.
fn far_from(choices: &mut Unstructured<'_>, honest: u64) -> Result<u64> {
    let nudge = choices.arbitrary::<i8>()?.into();
    Ok(match choices.int_in_range(0..=3)? {
        0 => honest.wrapping_add_signed(nudge),
        1 => honest ^ 1 << choices.int_in_range(0..=63)?,
        2 => 0u64.wrapping_add_signed(nudge),
        _ => choices.arbitrary()?,
    })
}

/// Makes up to three changes to a table of offsets or ends.
pub(super) fn damage(choices: &mut Unstructured<'_>, table: &mut Vec<u64>) -> Result<()> {
    for _ in 0..choices.int_in_range(0..=3)? {
        let at = choices.int_in_range(0..=table.len())?;
        let honest = table.get(at).copied();
        let wrong = far_from(choices, honest.unwrap_or(0))?;
        match (honest, choices.int_in_range(0..=4)?) {
            (None, _) | (_, 0) => table.insert(at, wrong),
            (_, 1) => table.truncate(at),
            (_, 2) => table[at] = wrong,
            (_, 3) => table[at..].fill(wrong),
            // Entries that move together still agree with each other.
            (Some(honest), _) => {
                for entry in &mut table[at..] {
                    *entry = entry.wrapping_add(wrong.wrapping_sub(honest));
                }
            }
        }
    }
    // Spare capacity would hide a read past the end from AddressSanitizer.
    table.shrink_to_fit();
    Ok(())
}

/// A count that the stream cannot hold must be refused, and not allocated.
fn check_any_count(
    choices: &mut Unstructured<'_>,
    input: Input<'_>,
    bit_len: u64,
    part: &Part,
) -> Result<()> {
    let count = far_from(choices, part.len() as u64)? as usize;
    with_element!(part.element, T => match &part.fields {
        Fields::Layout(layout) if layout.max_bits(ElementType::U64, count) > bit_len => {
            let outcome = warpbits::unpack::<T>(input, layout, count).map(drop);
            assert!(matches!(outcome, Err(Error::StreamTooShort { .. })), "{outcome:?}");
        }
        // Items of no bits fit in any stream, however many they are.
        _ if count > 2 * part.len() + 200 => {}
        _ => {
            let patterns = |values: Vec<T>| to_patterns(&values);
            let found = warpbits::unpack(input, part.format(), count).map(patterns);
            let wanted = reference::unpack(input, part.format(), count).map(patterns);
            assert!(found == wanted, "{count} of {part:?}");
        }
    });
    Ok(())
}
