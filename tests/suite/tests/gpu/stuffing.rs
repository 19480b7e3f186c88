//! Tests of JPEG's byte stuffing on a GPU.

use warpbits::gpu::Gpu;
use warpbits::gpu::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use warpbits::gpu::internals::stuffing::SHAPE;
use warpbits::{Error, Format, Order, Output, Padding, Result, Segments, Stream};

use crate::Test;
use warpbits_suite::on_gpu::OnGpu;
use warpbits_suite::stuffing;

pub const TESTS: &[(&str, Test)] = &[
    ("matches_the_reference", |gpu| {
        stuffing::check(&OnGpu(gpu.clone()), (SHAPE.threads, SHAPE.thread_items), 300);
        Ok(())
    }),
    ("a_graph_takes_the_length_from_the_device", a_graph_takes_the_length_from_the_device),
    ("bad_arguments_are_refused", bad_arguments_are_refused),
];

fn a_graph_takes_the_length_from_the_device(gpu: &Gpu) -> Result<()> {
    let (cuda, len) = (gpu.cuda_stream(), 300_000);
    let segments = Segments::equal(1000, Padding::BYTE.with_ones())?;
    let (mut values, mut widths) = (cuda.alloc_zeros::<u32>(len)?, cuda.alloc_zeros::<u8>(len)?);
    let (on_device, mut offsets) = (gpu.upload_segments(&segments)?, cuda.alloc_zeros(301)?);
    let mut packer = gpu.width_packer(Order::Msb, len)?.with_segments()?;
    let (mut scan, mut file) = (gpu.alloc(32 * len as u64)?, gpu.alloc(64 * len as u64)?);
    let mut stuffer = gpu.jpeg_stuffer(scan.capacity_bits())?;

    cuda.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    packer.pack(&values, &widths, scan.at(0).segments(&on_device).segment_offsets(&mut offsets))?;
    stuffer.stuff(&scan, Some(&offsets), file.resume())?;
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = cuda.end_capture(flags)?.unwrap();

    let (mut rng, header) = (fastrand::Rng::with_seed(1), Stream::new(vec![0xff, 0xd8, 1], 24)?);
    for widest in [30, 2, 0, 7] {
        let host_widths: Vec<u8> = (0..len).map(|_| rng.u8(..=widest)).collect();
        let mut host: Vec<u32> = host_widths.iter().map(|width| rng.u32(..1 << width)).collect();
        // One scan fails, and the next must not notice.
        host[5] |= u32::from(widest == 2) << 20;
        cuda.memcpy_htod(&host, &mut values)?;
        cuda.memcpy_htod(&host_widths, &mut widths)?;
        file.upload(&header)?;
        graph.launch()?;
        let format = Format::widths(&host_widths, Order::Msb);
        let Ok((scan, offsets)) = warpbits::pack_segments(&host, format, &segments) else {
            assert!(file.bit_len().unwrap_err().to_string().contains("the scan's `bit_len`"));
            continue;
        };
        let mut bytes = [header.as_bytes(), &vec![0; 8 * len]].concat();
        let end_bit = warpbits::stuff_jpeg(&scan, &offsets, Output::new(&mut bytes).at(24))?;
        assert!(file.download()? == Stream::new(bytes, end_bit)?);
    }
    Ok(())
}

fn bad_arguments_are_refused(gpu: &Gpu) -> Result<()> {
    let (scan, mut file) = (gpu.upload(&Stream::new(vec![0xff; 5], 40)?)?, gpu.alloc(96)?);
    let too_small = gpu.jpeg_stuffer(32)?.stuff(&scan, None, &mut file);
    assert!(too_small.unwrap_err().to_string().contains("set up for 32"));
    let (mut stuffer, mut index) = (gpu.jpeg_stuffer(40)?, gpu.cuda_stream().alloc_zeros(2)?);
    let indexed = stuffer.stuff(&scan, None, file.at(0).index(&mut index));
    assert!(matches!(indexed, Err(Error::Misuse { .. })));
    assert!(matches!(gpu.jpeg_stuffer(u64::MAX), Err(Error::Driver { .. })));
    stuffer.stuff(&scan, None, &mut file)?;
    assert_eq!(file.download()?.as_bytes(), [0xff, 0].repeat(5));
    Ok(())
}
