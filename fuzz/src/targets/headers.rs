//! Runs kernels that use the CUDA headers as an author's would, in the harness: strips, runs of codes
//! in frames, `FastQuantizer`, index building, prefix tables and batches.

use arbitrary::{Result, Unstructured};
use fastrand::Rng;
use warpbits_suite::batches::own_kernels;
use warpbits_suite::headers::RANDOM_CHECKS;

use crate::{batches, probe_runner};

pub fn run(input: &[u8]) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    let (which, rng) =
        (choices.choose_index(RANDOM_CHECKS.len() + 1)?, &mut Rng::with_seed(choices.arbitrary()?));
    match RANDOM_CHECKS.get(which) {
        Some(check) => check(&probe_runner::run, rng),
        None => _ = own_kernels::check_random(batches::run_probe, rng, 5000),
    }
    Ok(())
}
