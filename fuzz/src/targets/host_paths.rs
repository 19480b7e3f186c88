//! Compares every route through the CPU path with the reference: with and without vector
//! instructions, and both whole and cut into tasks. The arrays are long enough to reach its widest
//! loops.

use arbitrary::{Result, Unstructured};
use warpbits::cpu_internals::Overrides;

use warpbits_suite::host::Overridden;
use warpbits_suite::{adaptive, check, fixed::records, generate};

/// Over two chunks of a fixed layout.
const MAX_LEN: usize = 1100;
/// Over two frames.
const MAX_ADAPTIVE_LEN: usize = 2200;
const MAX_RECORDS: usize = 600;

pub fn run(input: &[u8]) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    let portable = choices.ratio(1, 4)?;
    let task_items = if choices.ratio(1, 3)? { Some(choices.int_in_range(1..=600)?) } else { None };
    let backend = &Overridden(Overrides { portable, task_items });
    // A bad case must fail as it does in the reference, and that is checked inside.
    match choices.int_in_range(0..=4)? {
        0 | 1 => drop(check::against_reference(backend, &generate::case(choices, MAX_LEN)?)),
        2 => drop(records::check_chosen(backend, choices, MAX_RECORDS)?),
        3 => drop(adaptive::check(backend, &adaptive::generate::case(choices, MAX_ADAPTIVE_LEN)?)),
        _ => {
            let changes: [(u16, u8); 2] = choices.arbitrary()?;
            let changes = changes.map(|(at, bits)| (at.into(), bits));
            let case = adaptive::generate::case(choices, MAX_ADAPTIVE_LEN)?;
            adaptive::check_damaged(backend, &case, &changes);
        }
    }
    Ok(())
}
