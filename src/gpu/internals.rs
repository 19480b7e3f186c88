//! For this repository's own tests, which run and compile the kernels with no GPU. It is not part
//! of the API, and may change in any release.

pub use super::abi::{Beginning, Stream};
pub use super::catalog::{BEGIN, Entry, Kernel, Shape};
pub use super::compile::{Compiled, Target, compile};
pub use super::plan::Launches;

use super::Source;
use super::raw::{Array, Call, Plan};
use crate::Result;

pub fn library_source(text: &str) -> Source<'_> {
    Source::library(text)
}

pub fn kernel_of(plan: &Plan) -> &Kernel {
    &plan.kernel
}

pub fn entry_of(plan: &Plan) -> Entry {
    plan.kernel.entry(plan.shape)
}

pub fn reshape(mut plan: Plan, shape: Shape) -> Plan {
    plan.shape = shape;
    plan
}

pub fn arguments(call: &Call) -> (Beginning, Stream) {
    call.arguments()
}

pub fn launches(plan: &Plan, values: Array, widths: Array, call: &Call) -> Result<Launches> {
    plan.launches(values, widths, call)
}
