//! Helpers that time a call with criterion, and print the results as tables.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use warpbits::{Element, Format};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Values that fit the second-level cache.
pub const SMALL: usize = 16 << 10;
/// Values that fit no cache.
pub const LARGE: usize = 16 << 20;

/// The seconds of one run, or NaN if the filter left it out.
pub type Seconds = f64;

pub struct Bench {
    criterion: Criterion,
    pool: ThreadPool,
    tables: String,
    /// The head of the next table, which is printed only if it gets a row.
    head: String,
}

impl Bench {
    pub fn new() -> Result<Self> {
        let criterion = Criterion::default()
            .sample_size(10)
            .nresamples(1001)
            .warm_up_time(Duration::from_millis(5))
            .measurement_time(Duration::from_millis(30))
            .configure_from_args();
        let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
        Ok(Self { criterion, pool, tables: String::new(), head: String::new() })
    }

    pub fn set_threads(&mut self, threads: usize) -> Result<()> {
        self.pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
        Ok(())
    }

    /// The best of criterion's samples: other work on the machine only ever adds time.
    pub fn time<R>(&mut self, name: &str, mut work: impl FnMut() -> R + Send) -> Seconds {
        let (group, name) = name.split_once('/').unwrap_or((name, name));
        let mut best = f64::NAN;
        let mut sample = |runs| {
            let start = Instant::now();
            (0..runs).for_each(|_| drop(black_box(work())));
            let elapsed = start.elapsed();
            best = best.min(elapsed.as_secs_f64() / runs as f64);
            elapsed
        };
        let mut group = self.criterion.benchmark_group(group);
        group.sampling_mode(SamplingMode::Flat).bench_function(name, |bencher| {
            bencher.iter_custom(|runs| self.pool.install(|| sample(runs)));
        });
        best
    }

    pub fn memcpy<T: Element>(&mut self, name: &str, values: &[T]) -> Seconds {
        let mut copy = values.to_vec();
        self.time(&format!("{name}/memcpy"), || black_box(&mut copy).copy_from_slice(values))
    }

    /// Packing and unpacking, between buffers that are already in use.
    pub fn both_ways<T: Element>(
        &mut self,
        name: &str,
        values: &[T],
        format: Format<'_>,
    ) -> Result<[Seconds; 2]> {
        let mut bytes = warpbits::pack(values, format)?.into_bytes();
        let mut back = values.to_vec();
        let pack = || warpbits::pack_into(values, format, &mut bytes).expect("it packed before");
        let pack = self.time(&format!("{name}/pack"), pack);
        let unpack = || warpbits::unpack_into(&bytes, format, &mut back).expect("it was packed");
        Ok([pack, self.time(&format!("{name}/unpack"), unpack)])
    }

    pub fn table(&mut self, title: &str, columns: &[&str]) {
        let rule = "| --- ".repeat(columns.len());
        self.head = format!("\n{title}\n\n| {} |\n{rule}|\n", columns.join(" | "));
    }

    /// A row with a figure that was not measured is left out.
    pub fn row(&mut self, name: &str, figures: &[f64]) {
        if figures.iter().any(|figure| figure.is_nan()) {
            return;
        }
        let cells: Vec<_> = figures.iter().map(|figure| format!("{figure:.2}")).collect();
        self.tables += &std::mem::take(&mut self.head);
        self.tables += &format!("| {name} | {} |\n", cells.join(" | "));
    }

    pub fn finish(self) {
        print!("{}", self.tables);
    }
}

/// Billions each second.
pub fn rate(count: usize, seconds: Seconds) -> f64 {
    count as f64 / seconds / 1e9
}

pub fn geometric_means<const LEN: usize>(rows: &[[f64; LEN]]) -> [f64; LEN] {
    let logs = |column: usize| rows.iter().map(|row| row[column].ln()).sum::<f64>();
    std::array::from_fn(|column| (logs(column) / rows.len() as f64).exp())
}
