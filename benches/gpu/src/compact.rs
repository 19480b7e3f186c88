//! Benchmarks the compact layouts against `abs:E` and nvCOMP's Bitcomp, on each field of two or three axes,
//! repeated along its first axis to 1 GiB.

use std::path::PathBuf;

use warpbits::{Layout, Result};

use crate::adaptive::{Array, BYTES, FILL, Variant, start_table};
use crate::bench::Bench;
use crate::files;
use crate::nvcomp::Nvcomp;

pub fn run(bench: &mut Bench, paths: &[PathBuf], nvcomp: Option<&Nvcomp>) -> Result<()> {
    start_table(bench);
    for path in paths {
        let (mut shape, period) = (files::shape(path)?, files::read::<f32>(path)?);
        let Some(period) = period.filter(|_| shape.len() > 1) else { continue };
        // Whole planes, in a multiple of the 256 values that the benchmarks' own kernels take.
        let plane_len: u64 = shape[1..].iter().product();
        let unit = 256 >> plane_len.trailing_zeros().min(8);
        shape[0] = BYTES as u64 / 4 / plane_len / unit * unit;
        let mut array =
            Array::new(bench, "compact", path, &period, (shape[0] * plane_len) as usize)?;
        let range = warpbits::data_range(&period, Some(FILL as f32))?.unwrap_or(0.0..=1.0);
        for share in [1e-2, 1e-3] {
            // Bitcomp rounds a bound down to a power of two, so the codecs meet at one.
            let bound = (share * (range.end() - range.start())).log2().floor().exp2();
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
