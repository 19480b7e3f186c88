//! One prefix code for a whole array, from a pass that counts its symbols.

use warpbits::file::smallest_code;

use super::{Job, misfit};
use crate::array_input::ArrayInput;
use crate::device::{Device, Worker, cpu};
use crate::failure::Result;
use crate::pipeline;
use crate::stream::{Batch, Coding};

/// Reads the array and rewinds it. The job's layout is the field alone, with no code.
pub fn fit(job: &Job<'_>, array: &mut ArrayInput) -> Result<Coding> {
    let Coding { header: Some(header), row, .. } = job.coding else {
        return Ok(job.coding.clone());
    };
    let (mut item_count, mut totals) = (0, Vec::new());
    array.announce("counting symbols");
    let read = |worker: &mut Worker<'_>| {
        let first = item_count;
        item_count += array.read(&mut worker.rows, header.chunk_len())? as u64;
        Ok((item_count > first).then(|| Batch::of(first..item_count)))
    };
    let count = |worker: &mut Worker<'_>, batch| {
        worker.fill_to_nan()?;
        cpu::histogram(header.layout(), job.coding.element(), &worker.rows)
            .map_err(|error| misfit::explain(error, job, &batch, &worker.rows))
    };
    // Counting keeps up with reading, so a GPU would only add a copy.
    pipeline::run(Device::Cpu.workers(job.coding)?, read, count, |_, counts| {
        totals.resize(counts.len(), 0);
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        Ok(())
    })?;
    array.rewind()?;
    let code = smallest_code(&totals)?;
    Coding::of_layout(header.layout().clone().with_prefix_code(code)?, row, job.fill)
}
