//! Compares the group layouts with the reference: any of them on the CPU, and the sample ones in the
//! harness.

use arbitrary::{Result, Unstructured};
use warpbits::cpu_internals::Overrides;

use super::kernels::choose_harness;
use warpbits_suite::host::Overridden;
use warpbits_suite::{check, groups};

/// Over two tiles of the CPU, and over one of a kernel.
const MAX_LEN: usize = 4500;

pub fn run(input: &[u8]) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    // A bad case must fail as it does in the reference, and that is checked inside.
    if choices.ratio(1, 4)? {
        let harness = choose_harness(choices)?.0;
        let _ =
            check::against_reference(&harness, &groups::generate::case(choices, MAX_LEN, true)?);
    } else {
        let (portable, task_items) = (choices.arbitrary()?, choices.ratio(1, 2)?.then_some(1));
        let case = groups::generate::case(choices, MAX_LEN, false)?;
        let _ = check::against_reference(&Overridden(Overrides { portable, task_items }), &case);
    }
    Ok(())
}
