//! Compares the CPU path, and a GPU if one is given, with the reference on arbitrary cases.

use arbitrary::{Result, Unstructured};

use super::single_fields;
use warpbits_suite::case::Backend;
use warpbits_suite::host::Host;
use warpbits_suite::{check, generate, stuffing};

const CPU_MAX_LEN: usize = 400;
/// Several of the largest tiles.
const GPU_MAX_LEN: usize = 60_000;

pub fn run(input: &[u8], gpu: Option<&dyn Backend>) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    let case = generate::case(choices, if gpu.is_some() { GPU_MAX_LEN } else { CPU_MAX_LEN })?;
    for backend in [&Host::Cpu as &dyn Backend].into_iter().chain(gpu) {
        // A bad case must fail as it does in the reference, and that is checked inside.
        let _ = check::against_reference(backend, &case);
    }
    stuffing::check_chosen(&stuffing::OnCpu, &mut Unstructured::new(input), CPU_MAX_LEN)?;
    let order = case.parts[0].order();
    let stream = single_fields::check_writer(choices, order)?;
    single_fields::check_reader(choices, (&stream).into(), 0, order)
}
