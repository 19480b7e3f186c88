//! The GPU benchmarks. `cargo bench -p warpbits-gpu-bench` prints the tables in
//! `docs/performance.md`. It takes criterion's filter, as in
//! `cargo bench -p warpbits-gpu-bench -- fixed/lsb`.

mod adaptive;
mod batches;
mod bench;
mod codes;
mod compact;
mod files;
mod fixed;
mod floats;
mod groups;
mod indexes;
mod lossless;
mod nvcomp;
mod own_kernels;
mod patches;
mod records;
mod segments;
mod sizes;
mod stuffing;
mod usual_way;
mod varying;
mod weights;

use warpbits::Result;
use warpbits::gpu::Gpu;

const GROUPS: [&str; 17] = [
    "adaptive", "batches", "codes", "fixed", "floats", "records", "segments", "stuffing", "own",
    "weights", "patches", "indexes", "varying", "groups", "compact", "lossless", "sizes",
];

fn main() -> Result<()> {
    let gpu = match Gpu::new(0) {
        Ok(gpu) => gpu,
        Err(error) => {
            eprintln!("skipped: {error}");
            return Ok(());
        }
    };
    // Setting a group up compiles its kernels, so a filter that starts with one skips the others.
    let filter =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let only = GROUPS.into_iter().find(|&group| filter.split('/').next() == Some(group));
    let is_wanted = |group| only.is_none_or(|only| only == group);

    let mut usual_way = is_wanted("varying").then(|| std::thread::spawn(usual_way::build));
    let mut bench = bench::Bench::new(gpu)?;
    let (files, nvcomp) = (files::list()?, nvcomp::Nvcomp::load());
    for group in GROUPS.into_iter().filter(|&group| is_wanted(group)) {
        match group {
            "adaptive" => adaptive::run(&mut bench, &files, nvcomp.as_ref()),
            "batches" => batches::run(&mut bench, &files, nvcomp.as_ref()),
            "codes" => codes::run(&mut bench, &files, nvcomp.as_ref()),
            "compact" => compact::run(&mut bench, &files, nvcomp.as_ref()),
            "lossless" => lossless::run(&mut bench, &files, nvcomp.as_ref()),
            "sizes" => sizes::run(&mut bench, &files, nvcomp.as_ref()),
            "fixed" => fixed::run(&mut bench),
            "groups" => groups::run(&mut bench),
            "floats" => floats::run(&mut bench),
            "records" => records::run(&mut bench),
            "segments" => segments::run(&mut bench),
            "stuffing" => stuffing::run(&mut bench),
            "own" => own_kernels::run(&mut bench),
            "weights" => weights::run(&mut bench),
            "patches" => patches::run(&mut bench, &files),
            "indexes" => indexes::run(&mut bench, &files),
            _ => varying::run(&mut bench, usual_way.take().and_then(|build| build.join().ok()?)),
        }?;
    }
    bench.print_tables()
}
