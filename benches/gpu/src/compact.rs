//! Benchmarks the compact layouts against `abs:E` and nvCOMP's Bitcomp, on each field of two or three axes,
//! repeated along its first axis to 1 GiB.

use std::path::PathBuf;

use warpbits::{Layout, Result};

use crate::adaptive::{Array, BYTES, Variant, power_of_two_bound, start_table};
use crate::bench::Bench;
use crate::files;
use crate::nvcomp::Nvcomp;

pub fn run(bench: &mut Bench, paths: &[PathBuf], nvcomp: Option<&Nvcomp>) -> Result<()> {
    start_table(bench);
    for path in paths {
        let (shape, period) = (files::shape(path)?, files::read::<f32>(path)?);
        let Some(period) = period.filter(|_| shape.len() > 1) else { continue };
        let shape = repeated_shape::<f32>(&shape);
        let len = shape.iter().product::<u64>() as usize;
        let mut array = Array::new(bench, "compact", path, &period, len)?;
        for share in [1e-2, 1e-3] {
            let bound = power_of_two_bound(&period, share)?;
            let (label, plain) = (format!("{share:e}"), Layout::absolute_error(bound)?);
            let compact = plain.clone().compact()?.with_shape(&shape)?;
            array.ours(bench, &label, &compact, Variant::Indexed)?;
            array.ours(bench, &label, &compact, Variant::NoIndex)?;
            array.ours(bench, &label, &plain, Variant::Indexed)?;
            nvcomp
                .into_iter()
                .try_for_each(|nvcomp| array.peer(bench, &label, nvcomp, Some(bound)))?;
        }
    }
    Ok(())
}

/// Lengthens the first axis to nearly 1 GiB, in a multiple of the 1 KiB that the benchmarks' own kernels take.
pub fn repeated_shape<T>(shape: &[u64]) -> Vec<u64> {
    let plane_bytes = shape[1..].iter().product::<u64>() * size_of::<T>() as u64;
    let unit = 1024 >> plane_bytes.trailing_zeros().min(10);
    [&[BYTES as u64 / plane_bytes / unit * unit], &shape[1..]].concat()
}
