//! Helpers that time launches with CUDA events and criterion, make test data, and print the results
//! as tables.

use std::sync::Arc;
use std::time::Duration;

use criterion::Criterion;
use warpbits::Result;
use warpbits::gpu::Gpu;
use warpbits::gpu::cudarc::driver::sys::CUevent_flags::CU_EVENT_DEFAULT;
use warpbits::gpu::cudarc::driver::{
    CudaFunction, CudaModule, CudaSlice, DevicePtr, DeviceRepr, LaunchConfig, PushKernelArg,
    ValidAsZeroBits,
};

pub const COUNT: usize = 1 << 28;

/// How many runs are enqueued at once, behind a copy that lets the host get ahead of the device.
const BATCH: u64 = 16;

pub struct Bench {
    pub gpu: Gpu,
    criterion: Criterion,
    data: Arc<CudaModule>,
    ballast: [CudaSlice<u32>; 2],
    copy_bytes_per_second: f64,
    tables: String,
}

/// The median seconds of a benchmark, unless the filter left it out.
pub type Seconds = Option<f64>;

pub fn shape(blocks: usize, threads: u32) -> LaunchConfig {
    LaunchConfig {
        grid_dim: (blocks as u32, 1, 1),
        block_dim: (threads, 1, 1),
        shared_mem_bytes: 0,
    }
}

impl Bench {
    pub fn new(gpu: Gpu) -> Result<Self> {
        let cuda = gpu.cuda_stream().clone();
        // SAFETY: everything here runs on one stream. Tracking would put its events in the times.
        unsafe { cuda.context().disable_event_tracking() };
        let criterion = Criterion::default()
            .sample_size(10)
            .nresamples(2000)
            .warm_up_time(Duration::from_millis(3))
            .measurement_time(Duration::from_millis(40))
            .configure_from_args();
        let mut bench = Self {
            data: gpu.compile(include_str!("data.cu"))?,
            ballast: [cuda.alloc_zeros(COUNT)?, cuda.alloc_zeros(COUNT)?],
            gpu,
            criterion,
            copy_bytes_per_second: 0.0,
            tables: String::new(),
        };
        // The copy is timed whatever the filter, since every ratio needs it.
        let (from, mut to) = (bench.floats(0, 1.0)?, cuda.alloc_zeros::<f32>(COUNT)?);
        let mut copy = || Ok(cuda.memcpy_dtod(&from, &mut to)?);
        let times = time_runs(&bench.gpu, &mut bench.ballast, 4 * BATCH, &mut copy)?;
        bench.copy_bytes_per_second = 8.0 * COUNT as f64 / median(times).unwrap_or(f64::NAN);
        Ok(bench)
    }

    pub fn time(&mut self, name: &str, mut run: impl FnMut() -> Result<()>) -> Seconds {
        let mut all = Vec::new();
        self.criterion.bench_function(name, |bencher| {
            bencher.iter_custom(|runs| {
                let times = time_runs(&self.gpu, &mut self.ballast, runs, &mut run).unwrap();
                all.extend(&times);
                Duration::from_secs_f64(times.iter().sum())
            });
        });
        median(all)
    }

    /// The speed of moving `bytes`, read and written, as a share of the copy's.
    pub fn of_copy(&self, bytes: u64, seconds: Seconds) -> String {
        cell(seconds.map(|seconds| bytes as f64 / seconds / self.copy_bytes_per_second))
    }

    /// One more value than `COUNT`, with random bits, and their random widths.
    pub fn fields<T: Word>(
        &self,
        narrowest: u32,
        widest: u32,
    ) -> Result<(CudaSlice<T>, CudaSlice<u8>)> {
        let cuda = self.gpu.cuda_stream();
        let (mut values, mut widths) = (cuda.alloc_zeros(COUNT + 1)?, cuda.alloc_zeros(COUNT)?);
        let kernel = self.data_kernel("fields")?;
        let (bytes, mut builder) = (size_of::<T>() as u32, cuda.launch_builder(&kernel));
        builder.arg(&mut values).arg(&bytes).arg(&mut widths).arg(&narrowest).arg(&widest);
        // SAFETY: the arguments are the kernel's, and the arrays have an element for each thread.
        unsafe { builder.launch(shape(COUNT / 256, 256)) }?;
        Ok((values, widths))
    }

    /// `COUNT` floats, spread evenly over `-scale..scale`.
    pub fn floats(&self, seed: u32, scale: f32) -> Result<CudaSlice<f32>> {
        let (cuda, kernel) = (self.gpu.cuda_stream(), self.data_kernel("floats")?);
        let mut floats = cuda.alloc_zeros(COUNT)?;
        let mut builder = cuda.launch_builder(&kernel);
        // SAFETY: as in `fields`.
        unsafe { builder.arg(&mut floats).arg(&seed).arg(&scale).launch(shape(COUNT / 256, 256)) }?;
        Ok(floats)
    }

    /// `period` over and over, to `len` elements, which fill a multiple of 1 KiB.
    pub fn repeated<T: Word>(&self, period: &[T], len: usize) -> Result<CudaSlice<T>> {
        let (cuda, kernel) = (self.gpu.cuda_stream(), self.data_kernel("repeat")?);
        let (period, mut values) = (&period[..period.len().min(len)], cuda.alloc_zeros(len)?);
        cuda.memcpy_htod(period, &mut values)?;
        let (period_words, blocks) = (size_of_val(period) / 4, len * size_of::<T>() / 1024);
        let mut builder = cuda.launch_builder(&kernel);
        // SAFETY: the arguments are the kernel's, and the array has a word for each thread.
        unsafe { builder.arg(&mut values).arg(&period_words).launch(shape(blocks, 256)) }?;
        Ok(values)
    }

    /// A kernel of `data.cu`.
    pub fn data_kernel(&self, name: &str) -> Result<CudaFunction> {
        Ok(self.data.load_function(name)?)
    }

    /// A fast result counts only if it is right.
    pub fn assert_same<T>(
        &self,
        left: &impl DevicePtr<T>,
        right: &impl DevicePtr<T>,
    ) -> Result<()> {
        let (cuda, kernel) = (self.gpu.cuda_stream(), self.data_kernel("compare")?);
        let bytes = left.num_bytes().min(right.num_bytes());
        let (left, right, mut differs) =
            (left.device_ptr(cuda).0, right.device_ptr(cuda).0, cuda.alloc_zeros::<u32>(1)?);
        let mut builder = cuda.launch_builder(&kernel);
        // SAFETY: the arguments are the kernel's, and both arrays have this many bytes.
        unsafe {
            builder.arg(&left).arg(&right).arg(&bytes).arg(&mut differs).launch(shape(8192, 256))
        }?;
        assert_eq!(cuda.clone_dtoh(&differs)?, [0], "a benchmark's result is wrong");
        Ok(())
    }

    pub fn table(&mut self, columns: &[&str]) {
        self.tables +=
            &format!("\n| {} |\n|{}\n", columns.join(" | "), " --- |".repeat(columns.len()));
    }

    pub fn row(&mut self, name: &str, cells: &[String]) {
        if cells.iter().any(|cell| !cell.is_empty()) {
            self.tables += &format!("| {name} | {} |\n", cells.join(" | "));
        }
    }

    pub fn print_tables(self) -> Result<()> {
        let name = self.gpu.cuda_stream().context().name()?;
        println!("\n{name}, copy {:.0} GB/s\n{}", self.copy_bytes_per_second / 1e9, self.tables);
        Ok(())
    }
}

pub fn cell(value: Option<f64>) -> String {
    value.map_or(String::new(), |value| format!("{value:.3}"))
}

/// How many billion go by each second.
pub fn billions(count: usize, seconds: Seconds) -> String {
    seconds.map_or(String::new(), |seconds| format!("{:.0}", count as f64 / seconds / 1e9))
}

/// An element that the benchmarks can allocate.
pub trait Word: warpbits::Element + DeviceRepr + ValidAsZeroBits {}
impl<T: warpbits::Element + DeviceRepr + ValidAsZeroBits> Word for T {}

fn median(mut times: Vec<f64>) -> Seconds {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied()
}

fn time_runs(
    gpu: &Gpu,
    [from, to]: &mut [CudaSlice<u32>; 2],
    runs: u64,
    run: &mut dyn FnMut() -> Result<()>,
) -> Result<Vec<f64>> {
    let (cuda, mut times) = (gpu.cuda_stream(), Vec::new());
    for done in (0..runs).step_by(BATCH as usize) {
        cuda.memcpy_dtod(from, to)?;
        let mut events = vec![cuda.record_event(Some(CU_EVENT_DEFAULT))?];
        for _ in 0..BATCH.min(runs - done) {
            run()?;
            events.push(cuda.record_event(Some(CU_EVENT_DEFAULT))?);
        }
        for pair in events.windows(2) {
            times.push(f64::from(pair[0].elapsed_ms(&pair[1])?) / 1e3);
        }
    }
    Ok(times)
}
