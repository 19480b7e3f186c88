//! Tests of float fields on a GPU: every f32 value, the headers compiled with fast math, and
//! finding an array's range.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use warpbits::gpu::cudarc::driver::{DeviceRepr, LaunchConfig, PushKernelArg};
use warpbits::gpu::{Gpu, Source};
use warpbits::{Element, Layout, Overflow, Result, Rounding};

use crate::{Device, Test};
use warpbits_suite::headers::conversions;
use warpbits_suite::ranges::{self, Finder, Range};

pub const TESTS: &[(&str, Test)] = &[
    ("conversions_under_fast_math", conversions_under_fast_math),
    ("ranges", ranges),
    ("every_f32_has_the_code_that_the_cpu_gives", every_f32_has_the_code_that_the_cpu_gives),
];

const CONVERT: &str = concat!(
    include_str!("../../../kernels/conversions.cuh"),
    r#"extern "C" __global__ void run(unsigned layout, const unsigned* patterns, Conversion* out) {
         const unsigned item = blockIdx.x * blockDim.x + threadIdx.x;
         out[item] = convert(layout, patterns[item]);
       }"#
);

fn conversions_under_fast_math(gpu: &Gpu) -> Result<()> {
    let kernel =
        gpu.compile(Source::new(CONVERT).option("--use_fast_math"))?.load_function("run")?;
    let cuda = gpu.cuda_stream();
    let run = |layout: u32, patterns: &[u32]| -> Result<Vec<u64>> {
        let (input, mut output) =
            (cuda.clone_htod(patterns)?, cuda.alloc_zeros(3 * patterns.len())?);
        let shape = LaunchConfig::for_num_elems(patterns.len() as u32);
        let mut builder = cuda.launch_builder(&kernel);
        // SAFETY: the arguments are the kernel's, and the patterns fill whole blocks.
        unsafe { builder.arg(&layout).arg(&input).arg(&mut output).launch(shape) }?;
        Ok(cuda.clone_dtoh(&output)?)
    };
    conversions::check(|layout, patterns| {
        bytemuck::pod_collect_to_vec(&run(layout, patterns).unwrap())
    });
    Ok(())
}

impl<T: Element + DeviceRepr> Finder<T> for Device<'_> {
    fn find(&self, values: &[T], skew: usize, fill: Option<T>) -> Range {
        self.data_range(&self.cuda_stream().clone_htod(values)?.slice(skew..), fill)
    }
}

fn ranges(gpu: &Gpu) -> Result<()> {
    ranges::check(&Device(gpu), 300_000);
    // Blocks loop only over an array this long.
    let mut values = vec![1.0f32; 20_000_001];
    (values[19_000_000], values[20_000_000]) = (-3.0, 7.0);
    assert_eq!(Device(gpu).find(&values, 0, None)?, Some(-3.0..=7.0));
    Ok(())
}

const CHUNK_LEN: usize = 1 << 21;

/// A field of each kind. With these options every chunk but those of NaNs and infinities packs.
fn representatives() -> Result<Vec<Layout>> {
    let layouts = [
        ("q9:-1..3+nan", Rounding::Even, Overflow::Saturate),
        ("fix16:0.0001+nan", Rounding::HalfUp, Overflow::Saturate),
        ("ufix12:0.3@250+nan", Rounding::Floor, Overflow::Saturate),
        ("i32+nan", Rounding::TowardZero, Overflow::Saturate),
        ("u8", Rounding::Even, Overflow::Wrap),
        ("e5m3", Rounding::Even, Overflow::Saturate),
        ("e8m7", Rounding::Even, Overflow::Saturate),
        ("e4m3fn", Rounding::Even, Overflow::Saturate),
        ("e2m1fn", Rounding::Even, Overflow::Saturate),
    ];
    let layout = |(text, rounding, overflow): (&str, _, _)| {
        Ok(text.parse::<Layout>()?.with_rounding(rounding).with_overflow(overflow))
    };
    layouts.into_iter().map(layout).collect()
}

fn every_f32_has_the_code_that_the_cpu_gives(_: &Gpu) -> Result<()> {
    let (layouts, next) = (representatives()?, AtomicU64::new(0));
    thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| compare_chunks(&layouts, &next));
        let workers: Vec<_> =
            (0..thread::available_parallelism().map_or(1, usize::from)).map(spawn).collect();
        workers.into_iter().try_for_each(|worker| worker.join().unwrap())
    })
}

/// Takes chunks of patterns until none is left.
fn compare_chunks(layouts: &[Layout], next: &AtomicU64) -> Result<()> {
    let gpu = Gpu::new(0)?;
    let packers = layouts.iter().map(|layout| gpu.packer::<f32>(layout, CHUNK_LEN));
    let mut packers = packers.collect::<Result<Vec<_>>>()?;
    let mut stream = gpu.alloc(32 * CHUNK_LEN as u64)?;
    while let Ok(first) = u32::try_from(next.fetch_add(CHUNK_LEN as u64, Ordering::Relaxed)) {
        let values: Vec<_> = (0..CHUNK_LEN as u32).map(|i| f32::from_bits(first + i)).collect();
        let on_device = gpu.cuda_stream().clone_htod(&values)?;
        for (layout, packer) in layouts.iter().zip(&mut packers) {
            packer.pack(&on_device, &mut stream)?;
            let wanted = warpbits::pack(&values, layout);
            assert!(wanted.is_ok() || !values[0].is_finite(), "{layout} from {first:08x}");
            assert!(stream.download() == wanted, "{layout} differs from {first:08x} on");
        }
    }
    Ok(())
}
