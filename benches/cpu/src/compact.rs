//! Benchmarks the compact layouts on each field of two or three axes, repeated along its first axis.

use warpbits::Layout;

use crate::adaptive::FILL;
use crate::bench::{Bench, LARGE, Result, rate};
use crate::data::{File, Values};

pub fn run(bench: &mut Bench, files: &[File]) -> Result<()> {
    let columns =
        ["file", "bound", "ratio", "pack", "unpack", "pack, 2 threads", "unpack, 2 threads"];
    bench.table("`rel:E/compact` on 16 Mi values, in GB/s of floats", &columns);
    for File { name, shape, values } in files {
        let (Values::Single(values), [_, inner @ ..], 2..) = (values, &shape[..], shape.len())
        else {
            continue;
        };
        let plane_len = inner.iter().product::<u64>() as usize;
        let shape = [&[(LARGE / plane_len) as u64], inner].concat();
        let values =
            Vec::from_iter(values.iter().copied().cycle().take(LARGE / plane_len * plane_len));
        for share in [1e-2, 1e-3] {
            let layout = Layout::relative_error(share)?
                .with_range(warpbits::data_range(&values, Some(FILL))?)?;
            let (layout, byte_len) =
                (layout.compact()?.with_shape(&shape)?, size_of_val(&values[..]));
            let mut figures =
                vec![byte_len as f64 / warpbits::pack(&values, &layout)?.as_bytes().len() as f64];
            for threads in [1, 2] {
                bench.set_threads(threads)?;
                let times = bench.both_ways(
                    &format!("compact/{name}/{share:e}/{threads}"),
                    &values,
                    (&layout).into(),
                )?;
                figures.extend(times.map(|time| rate(byte_len, time)));
            }
            bench.row(&format!("{name} | {share:e}"), &figures);
        }
    }
    bench.set_threads(1)
}
