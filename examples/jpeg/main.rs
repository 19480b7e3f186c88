//! Writes a greyscale baseline JPEG. One kernel transforms, quantises and codes the image, and the
//! library's stuffing kernel appends the result to the header. The Huffman tables are fitted to the
//! image on the CPU.
//!
//! `cargo run --example jpeg -- image.jpg image.raw` saves the file and its pixels.

#[path = "../common/mod.rs"]
mod common;
mod on_cpu;
mod tables;

use warpbits::gpu::cudarc::driver::PushKernelArg;
use warpbits::gpu::{Gpu, tile_grid};
use warpbits::{Padding, Result, Segments, Stream};

use tables::Tables;

const WIDTH: usize = 1001;
const HEIGHT: usize = 750;
const BLOCK_COUNT: usize = WIDTH.div_ceil(8) * HEIGHT.div_ceil(8);
const RESTART_BLOCKS: usize = 32;
const PADDING: Padding = Padding::BYTE.with_ones();
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

fn main() -> Result<()> {
    // Rings that narrow outwards, over bands of noise and of a faint chessboard, whose blocks have
    // long runs of zeros.
    let mut rng = fastrand::Rng::with_seed(1);
    let pixel = |i: usize| match (i % WIDTH, i / WIDTH) {
        (x, y @ ..600) => (128.0 + 90.0 * ((x * x + y * y) as f64 / 700.0).cos()) as u8,
        (_, ..680) => rng.u8(40..216),
        (x, y) => (40 + x / 6 + (x + y) % 2 * 10) as u8,
    };
    let pixels: Vec<u8> = (0..WIDTH * HEIGHT).map(pixel).collect();
    let tables = Tables::new();
    let tables = tables.with_codes(&on_cpu::count_symbols(&pixels, &tables))?;
    common::save(&pixels, on_cpu::encode(&pixels, &tables)?, on_gpu(&pixels, &tables))
}

fn on_gpu(pixels: &[u8], tables: &Tables) -> Result<Vec<u8>> {
    let gpu = Gpu::new(0)?;
    let cuda = gpu.cuda_stream();
    let kernel = gpu.compile(include_str!("kernel.cu"))?.load_function("scan")?;

    let header = tables.header(WIDTH as u16, HEIGHT as u16);
    let (pixels, tables) = (cuda.clone_htod(pixels)?, cuda.clone_htod(&[*tables])?);
    let restarts = gpu.upload_segments(&Segments::equal(RESTART_BLOCKS, PADDING)?)?;
    let mut offsets = cuda.alloc_zeros(restarts.count(BLOCK_COUNT) + 1)?;
    // A coefficient takes at most 26 bits, and stuffing at most doubles the bytes.
    let (header_bits, scan_bits) = (8 * header.len() as u64, 26 * 64 * BLOCK_COUNT as u64);
    let mut scan = gpu.alloc(scan_bits)?;
    let mut file = gpu.alloc(header_bits + 2 * scan_bits + 16 * offsets.len() as u64)?;
    file.upload(&Stream::new(header, header_bits)?)?;
    let shape = tile_grid(128, 1, BLOCK_COUNT)?;
    let mut scratch = gpu.scratch(shape.grid_dim.0 as usize)?;
    let mut stuffer = gpu.jpeg_stuffer(scan_bits)?;

    let output = scratch.output(scan.at(0).segments(&restarts).segment_offsets(&mut offsets))?;
    let (width, height) = (WIDTH as i32, HEIGHT as i32);
    let mut launch = cuda.launch_builder(&kernel);
    // SAFETY: the arguments are the kernel's, and the image has this size.
    unsafe {
        launch.arg(&pixels).arg(&width).arg(&height).arg(&tables).arg(&output).launch(shape)
    }?;
    drop(output);
    // The scan's length and offsets stay on the device.
    stuffer.stuff(&scan, Some(&offsets), file.resume())?;
    Ok([file.download()?.as_bytes(), &END_OF_IMAGE].concat())
}
