//! Compares batches on the CPU and in the harness with single calls to the reference.

use arbitrary::{Result, Unstructured};
use warpbits_harness::Shapes;
use warpbits_suite::batches::{back_ends, check, generate};

use crate::emulated::Emulated;

pub fn run(input: &[u8]) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    let harness = Emulated::new(choices.arbitrary::<u16>()?.into(), Shapes::Tiny);
    // Arrays long enough for a whole block to find their frames are slow, and so rare.
    let max_len = if choices.arbitrary::<u8>()? < 250 { 5000 } else { 50_000 };
    let case = generate::case(choices, max_len)?;
    check(&back_ends::OnCpu, &case);
    check(&harness, &case);
    Ok(())
}
