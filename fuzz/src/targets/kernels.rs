//! Runs the kernels' source on the CPU, in the harness, and compares it with the reference.

use arbitrary::{Result, Unstructured};
use warpbits_harness::Shapes;

use crate::emulated::Emulated;
use warpbits_suite::{check, generate, stuffing};

pub fn run(input: &[u8]) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    let (harness, max_len) = choose_harness(choices)?;
    // A bad case must fail as it does in the reference, and that is checked inside.
    let _ = check::against_reference(&harness, &generate::case(choices, max_len)?);
    stuffing::check_chosen(&harness, &mut Unstructured::new(input), 2 * max_len).map(drop)
}

/// A harness, and a length that fills several of its tiles. Tuned shapes are slow, and so rare.
pub(super) fn choose_harness(choices: &mut Unstructured<'_>) -> Result<(Emulated, usize)> {
    let seed = choices.arbitrary::<u16>()?.into();
    Ok(match choices.arbitrary::<u8>()? {
        ..250 => (Emulated::new(seed, Shapes::Tiny), 2500),
        250.. => (Emulated::new(seed, Shapes::Tuned), 20_000),
    })
}
