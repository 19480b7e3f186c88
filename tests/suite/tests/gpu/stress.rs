//! A stress test of the look-back. It packs on several CUDA streams at once, while another kernel
//! occupies most of the GPU.

use std::thread;

use fastrand::Rng;
use warpbits::gpu::Gpu;
use warpbits::gpu::cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
};
use warpbits::gpu::cudarc::driver::{LaunchConfig, PushKernelArg};
use warpbits::{Format, Order, Output, Result, reference};

use crate::Test;

pub const TESTS: &[(&str, Test)] = &[("ten_thousand_packs_on_a_busy_chip", on_a_busy_chip)];

const STREAMS: u64 = 4;
const PACKS: u64 = 10_000;
const REPEATS: u64 = 10;
const POOL: usize = 1 << 20;

/// Holds its share of the chip for a while, and keeps memory busy.
const HOG: &str = r#"
extern "C" __global__ void hog(unsigned* cells) {
  const long long end = clock64() + 20000000;
  while (clock64() < end) atomicAdd(cells + (blockIdx.x * 512 + threadIdx.x) % 4096, 1);
}"#;

fn on_a_busy_chip(gpu: &Gpu) -> Result<()> {
    let context = gpu.cuda_stream().context();
    let hog = gpu.compile(HOG)?.load_function("hog")?;
    let threads = context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
        * context.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
    let blocks = threads as u32 / 512 * 7 / 8;
    let shape =
        LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (512, 1, 1), shared_mem_bytes: 0 };
    let hog_stream = context.new_stream()?;
    let mut cells = hog_stream.alloc_zeros::<u32>(4096)?;
    let gpus: Vec<_> =
        (0..STREAMS).map(|_| Gpu::on_stream(context.new_stream()?)).collect::<Result<_>>()?;

    thread::scope(|scope| {
        let packers: Vec<_> = gpus
            .iter()
            .zip(0..)
            .map(|(gpu, seed)| scope.spawn(move || pack_often(gpu, seed)))
            .collect();
        while !packers.iter().all(|packer| packer.is_finished()) {
            for _ in 0..4 {
                // SAFETY: the kernel's one argument is 4,096 cells.
                unsafe { hog_stream.launch_builder(&hog).arg(&mut cells).launch(shape) }?;
            }
            hog_stream.synchronize()?;
        }
        packers.into_iter().try_for_each(|packer| packer.join().unwrap())
    })
}

/// Packs random stretches of one pool, whose runs of widths range from none to full.
fn pack_often(gpu: &Gpu, seed: u64) -> Result<()> {
    let (cuda, mut rng) = (gpu.cuda_stream(), Rng::with_seed(seed));
    let order = [Order::Lsb, Order::Msb][seed as usize % 2];
    let mut host_widths = Vec::new();
    while host_widths.len() < POOL {
        let (widest, sparse) = ([0, 1, 16, 32][rng.usize(..4)], rng.u8(..4) == 0);
        for _ in 0..rng.usize(..40_000) {
            host_widths.push(if sparse && rng.u32(..3000) != 0 { 0 } else { rng.u8(..=widest) });
        }
    }
    let value = |&width: &u8| rng.u32(..).unbounded_shr(32 - u32::from(width));
    let host: Vec<u32> = host_widths.iter().map(value).collect();
    let (values, widths) = (cuda.clone_htod(&host)?, cuda.clone_htod(&host_widths)?);
    let mut packer = gpu.width_packer(order, POOL)?;

    for _ in 0..PACKS / STREAMS / REPEATS {
        let len = rng.usize(..=POOL) >> rng.u32(..5);
        let first = rng.usize(..=POOL - len);
        let (items, start_bit) = (first..first + len, rng.u64(..100));
        let mut expected = vec![0; 4 * len + 16];
        let format = Format::widths(&host_widths[items.clone()], order);
        let end_bit = reference::pack_into(
            &host[items.clone()],
            format,
            Output::new(&mut expected).at(start_bit),
        )?;
        let expected = warpbits::Stream::new(expected, end_bit)?;
        let mut streams: Vec<_> =
            (0..REPEATS).map(|_| gpu.alloc(end_bit)).collect::<Result<_>>()?;
        for stream in &mut streams {
            packer.pack(
                &values.slice(items.clone()),
                &widths.slice(items.clone()),
                stream.at(start_bit),
            )?;
        }
        for stream in streams {
            assert!(
                stream.download()? == expected,
                "seed {seed}, items {items:?}, start {start_bit}"
            );
        }
    }
    Ok(())
}
