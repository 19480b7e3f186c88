//! Packs a camera frame as MIPI RAW10 on a GPU, checks the bytes against the CPU's, and unpacks it.

use warpbits::gpu::cudarc::driver::PushKernelArg;
use warpbits::gpu::{Gpu, tile_grid};
use warpbits::{Padding, Result, Segments, Stream};

const WIDTH: usize = 4056;
const HEIGHT: usize = 3040;
/// A row takes 5,070 bytes, and its stride is the next multiple of 32.
const STRIDE_UNIT_BITS: u32 = 8 * 32;

fn main() -> Result<()> {
    let noise = (4..WIDTH * HEIGHT).map(|_| fastrand::u16(..1024));
    let image: Vec<u16> = [1, 1022, 512, 75].into_iter().chain(noise).collect();
    let rows = Segments::equal(WIDTH / 4, Padding::to_multiple_of(STRIDE_UNIT_BITS)?)?;

    let (stream, decoded) = round_trip(&image, &rows)?;
    assert_eq!(stream.as_bytes()[..5], [0x00, 0xff, 0x80, 0x12, 0xc9]);
    assert!(stream == pack_on_cpu(&image, &rows)? && decoded == image);
    println!("{HEIGHT} rows of {} bytes each, as on the CPU", stream.as_bytes().len() / HEIGHT);
    Ok(())
}

/// No layout joins two fields, so this splits each group into a record of eight.
fn pack_on_cpu(image: &[u16], rows: &Segments) -> Result<Stream> {
    let split = |group: &[u16; 4]| [group.map(|pixel| pixel >> 2), group.map(|pixel| pixel & 3)];
    let fields: Vec<u16> = image.as_chunks().0.iter().flat_map(split).flatten().collect();
    Ok(warpbits::pack_segments(
        &fields,
        &"u8,u8,u8,u8,u2,u2,u2,u2".parse::<warpbits::Layout>()?,
        rows,
    )?
    .0)
}

fn round_trip(image: &[u16], rows: &Segments) -> Result<(Stream, Vec<u16>)> {
    let gpu = Gpu::new(0)?;
    let (cuda, module) = (gpu.cuda_stream(), gpu.compile(include_str!("kernel.cu"))?);
    let (encode, decode) = (module.load_function("encode")?, module.load_function("decode")?);
    let (pixels, mut decoded) = (cuda.clone_htod(image)?, cuda.alloc_zeros(image.len())?);
    let count = image.len() / 4;
    let mut stream = gpu.alloc(40 * count as u64 + rows.max_padding_bits(count))?;
    let (rows, grid) = (gpu.upload_segments(rows)?, tile_grid(256, 8, count)?);
    let mut scratch = gpu.scratch(grid.grid_dim.0 as usize)?;

    let output = scratch.output(stream.at(0).segments(&rows))?;
    // SAFETY: the arguments are the kernel's, and the array holds `count` groups.
    unsafe { cuda.launch_builder(&encode).arg(&pixels).arg(&count).arg(&output).launch(grid) }?;
    drop(output);

    let input = scratch.input(stream.at(0).segments(&rows))?;
    // SAFETY: as above.
    unsafe { cuda.launch_builder(&decode).arg(&input).arg(&count).arg(&mut decoded).launch(grid) }?;
    drop(input);
    stream.read_end()?;
    Ok((stream.download()?, cuda.clone_dtoh(&decoded)?))
}
