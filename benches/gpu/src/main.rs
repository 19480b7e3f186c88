//! The GPU benchmarks. `cargo bench -p warpbits-gpu-bench` prints the tables in
//! `docs/performance.md`. It takes criterion's filter, as in
//! `cargo bench -p warpbits-gpu-bench -- fixed/lsb`.

mod adaptive;
mod bench;
mod codes;
mod files;
mod fixed;
mod floats;
mod nvcomp;
mod own_kernels;
mod records;
mod segments;
mod stuffing;
mod usual_way;
mod varying;

use warpbits::Result;
use warpbits::gpu::Gpu;

fn main() -> Result<()> {
    let gpu = match Gpu::new(0) {
        Ok(gpu) => gpu,
        Err(error) => {
            eprintln!("skipped: {error}");
            return Ok(());
        }
    };
    let usual_way = std::thread::spawn(usual_way::build);
    let mut bench = bench::Bench::new(gpu)?;
    let (files, nvcomp) = (files::list()?, nvcomp::Nvcomp::load());
    adaptive::run(&mut bench, &files, nvcomp.as_ref())?;
    codes::run(&mut bench, &files, nvcomp.as_ref())?;
    fixed::run(&mut bench)?;
    floats::run(&mut bench)?;
    records::run(&mut bench)?;
    segments::run(&mut bench)?;
    stuffing::run(&mut bench)?;
    own_kernels::run(&mut bench)?;
    varying::run(&mut bench, usual_way.join().ok().flatten())?;
    bench.print_tables()
}
