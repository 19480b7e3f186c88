//! Access to private parts of the GPU code for this repository's own tests, which compile and run
//! the kernels without a GPU. It is not part of the API, and may change in any release.

pub use super::abi::{BatchJob, Beginning, RecordJob, Stream};
pub use super::batch::tiling::{Step, Tiling};
pub use super::catalog::{ARCHITECTURES, BEGIN, Entry, Family, Kernel, Segments, Shape, Shapes};
pub use super::catalog::{FieldClass, find_range};
pub use super::catalog::{batch, stuffing};
pub use super::compile::{Compiled, Target, compile, library_image};
pub use super::plan::Launches;
pub use super::stuffing::Scan;
pub use super::tuning::Tuning;

use std::ops::RangeInclusive;

use super::Source;
use super::abi::RangeJob;
use super::raw::{Array, BatchCall, BatchPlan, Call, Plan};
use crate::layout::element::pattern;
use crate::layout::extremes::{Extremes, Search};
use crate::{Element, ElementType, Layout, Result};

/// Makes a source that can include the library's private headers as well as the public ones.
pub fn library_source(text: &str) -> Source<'_> {
    Source::library(text)
}

/// Returns the plan that counts a layout's symbols, and the number of symbols.
pub fn histogram_plan(element: ElementType, layout: &Layout) -> Result<(Plan, usize)> {
    Plan::for_histogram(element, layout)
}

pub fn kernel_of(plan: &Plan) -> &Kernel {
    plan.kernel()
}

pub fn entry_of(plan: &Plan) -> Entry {
    plan.kernel().entry(plan.shape)
}

/// The kernels that are compiled beside the plan's own.
pub fn companions_of(plan: &Plan, shapes: Shapes) -> Vec<Entry> {
    plan.companions(|kernel| kernel.shape_in(shapes)).into_iter().map(|(entry, _)| entry).collect()
}

/// Replaces the plan's tuned shape with another.
pub fn reshape(mut plan: Plan, shape: Shape) -> Plan {
    (plan.shape, plan.other_shape) = (shape, shape);
    plan
}

/// Gives each block of the plan's finder, if it has one, this many items.
pub fn with_finder_items(mut plan: Plan, item_count: usize) -> Plan {
    plan.finder_items = plan.finder_items.min(item_count);
    plan
}

pub fn arguments(call: &Call) -> (Beginning, Stream) {
    call.arguments()
}

pub fn launches(plan: &Plan, values: Array, widths: Array, call: &Call) -> Result<Launches> {
    plan.launches(values, widths, call)
}

pub fn record_launches(plan: &Plan, arrays: &[Array], call: &Call) -> Result<Launches<RecordJob>> {
    plan.record_launches(arrays, call)
}

/// Finds the range of `values` with the `find_range` kernel. `launch` receives the kernel's
/// argument, which points to host memory, and must run the kernel on the CPU.
pub fn range_by<T: Element>(
    values: &[T],
    fill: Option<T>,
    launch: impl FnOnce(&[u64; 5]),
) -> Result<Option<RangeInclusive<f64>>> {
    let (search, mut extremes) = (Search::new(T::TYPE, fill.map(pattern))?, Extremes::default());
    launch(&bytemuck::cast(RangeJob {
        values: values.as_ptr() as u64,
        item_count: values.len() as u64,
        extremes: &raw mut extremes as u64,
        filter: search.filter,
    }));
    Ok(search.range(extremes))
}

/// The same plan with its main kernel in another shape.
pub fn reshape_batch(mut plan: BatchPlan, reshape: impl FnOnce(Plan) -> Plan) -> BatchPlan {
    plan.single = reshape(plan.single);
    plan
}

/// The argument of a batch's kernels, and the class and the block count of each launch.
pub fn batch_launches(
    plan: &BatchPlan,
    table: u64,
    call: &BatchCall,
) -> Result<(BatchJob, Vec<(String, u32)>)> {
    let job = plan.job(table, call)?;
    let launches = plan
        .kernels()
        .into_iter()
        .map(|(entry, _, step)| (entry.class, step.block_count(&job.batch)));
    Ok((job, launches.collect()))
}
