//! Benchmarks `abs:E` against nvCOMP's Bitcomp on arrays from 64 KiB to 1 GiB, which repeat the first data file.

use std::path::PathBuf;

use warpbits::{Layout, Result};

use crate::adaptive::{Array, Variant, power_of_two_bound};
use crate::bench::{Bench, cell};
use crate::files;
use crate::nvcomp::Nvcomp;

pub fn run(bench: &mut Bench, paths: &[PathBuf], nvcomp: Option<&Nvcomp>) -> Result<()> {
    let Some(path) = paths.first() else { return Ok(()) };
    let Some(period) = files::read::<f32>(path)? else { return Ok(()) };
    let bound = power_of_two_bound(&period, 1e-3)?;
    let layout = Layout::absolute_error(bound)?;
    bench.table(&["KiB", "encode, microseconds", "Bitcomp's", "decode, microseconds", "Bitcomp's"]);
    for kib in (3..=10).map(|power| 1 << (2 * power)) {
        let (label, mut array) =
            (kib.to_string(), Array::new(bench, "sizes", path, &period, kib * 256)?);
        let ours = array.time_ours(bench, &label, &layout, Variant::Indexed)?.times;
        let peer = nvcomp.map(|nvcomp| array.time_peer(bench, &label, nvcomp, Some(bound)));
        let peer = peer.transpose()?.map_or([None; 2], |peer| peer.times);
        let times = [ours[0], peer[0], ours[1], peer[1]];
        bench.row(&label, &times.map(|seconds| cell(seconds.map(|seconds| seconds * 1e6))));
    }
    Ok(())
}
