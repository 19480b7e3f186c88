//! Fuzzes segment ends that the host has not checked, as when another kernel wrote them. A
//! `Segments` cannot hold invalid ends, so these calls go to the harness directly.

use arbitrary::{Result, Unstructured};
use warpbits::Error;
use warpbits::gpu::raw::{Array, Call, Direction, Plan, Status};

use super::decoders::damage;
use crate::emulated::{Emulated, address_of, array};
use warpbits_suite::case::{Backend, Case, Fields, Guarded, Part};
use warpbits_suite::check::Places;
use warpbits_suite::with_element;

/// Damages the ends of the case's first part. Reading and writing must name the first bad one.
pub fn check(
    choices: &mut Unstructured<'_>,
    harness: &Emulated,
    case: &Case,
    words: &[u32],
) -> Result<()> {
    let part = &case.parts[0];
    let Some(segments) = &part.segments else { return Ok(()) };
    let mut ends: Vec<_> = segments.ranges(part.len()).map(|range| range.end as u64).collect();
    damage(choices, &mut ends)?;
    let Some(wanted) = first_invalid(&ends, part.len() as u64) else { return Ok(()) };

    let start_bit = choices.int_in_range(0..=63)?;
    let honest = Case { start_bit, ..Case::of(part.clone()) };
    let mut index = Places::of(&honest, harness.index_stride()).indexes.remove(0);
    for direction in [Direction::Unpack, Direction::Pack] {
        let (mut words, mut offsets) = (words.to_vec(), vec![0u64; ends.len() + 1]);
        let mut call = Call::default();
        call.words = array(&mut words).address;
        call.capacity_bits = words.len() as u64 * 32;
        call.start_bit = Some(start_bit);
        call.padding = Some(segments.padding());
        call.segment_ends = array(&mut ends);
        call.index = if case.indexed { array(&mut index) } else { Array::default() };
        if direction == Direction::Pack {
            call.segment_offsets = array(&mut offsets);
        }
        let outcome = launch(harness, direction, part, call);
        assert!(
            matches!(outcome, Err(Error::InvalidSegment { index, .. }) if index == wanted),
            "{direction:?} gave {outcome:?}, but end {wanted} of {ends:?} is invalid: {part:?}"
        );
    }
    Ok(())
}

fn first_invalid(ends: &[u64], item_count: u64) -> Option<u64> {
    let starts = [0].iter().chain(ends);
    let misplaced =
        ends.iter().zip(starts).position(|(end, start)| end < start || *end > item_count);
    let falls_short = ends.last().copied().unwrap_or(0) != item_count;
    misplaced.or(falls_short.then(|| ends.len().saturating_sub(1))).map(|index| index as u64)
}

fn launch(
    harness: &Emulated,
    direction: Direction,
    part: &Part,
    mut call: Call,
) -> warpbits::Result<u64> {
    let plan = match &part.fields {
        Fields::Layout(layout) => Plan::for_layout(direction, part.element, layout)?,
        Fields::Widths(_, order) => Plan::for_widths(direction, part.element, *order),
    };
    let mut harness = harness.0.borrow_mut();
    let plan = harness.adapt(plan.with_padding(call.padding.expect("the call has segments")));
    let mut scratch = vec![u64::MAX; plan.scratch_len(part.len())];
    let (mut status, mut widths) = (Status::ended_at(0), Guarded::holding(part.widths(), 0));
    call.scratch = array(&mut scratch);
    call.status = address_of(&mut status);
    with_element!(part.element, T => {
        let mut values = Guarded::holding(&part.values::<T>(), 0);
        // SAFETY: every array here and in the caller outlives the call, which runs at once.
        unsafe { harness.call(&plan, array(values.inner()), array(widths.inner()), &call) }?;
    });
    status.end_bit(call.capacity_bits)
}
