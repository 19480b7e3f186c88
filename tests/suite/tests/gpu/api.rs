//! Tests of how the GPU's Rust API behaves: chained calls, CUDA graphs, set-up and errors.

use warpbits::array::{self, Device, View, ViewMut};
use warpbits::gpu::cudarc::driver::DevicePtr;
use warpbits::gpu::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use warpbits::gpu::{self, DeviceSegments, Gpu, Source, raw};
use warpbits::{BitWriter, Error, Format, Layout, Order, Padding, Result, Segments};

use crate::Test;

pub const TESTS: &[(&str, Test)] = &[
    ("a_host_header_is_kept", a_host_header_is_kept),
    ("a_graph_replays_on_new_data", a_graph_replays_on_new_data),
    ("a_blocking_stream_is_captured_too", |gpu| {
        a_graph_replays_on_new_data(&Gpu::on_stream(
            gpu.cuda_stream().context().per_thread_stream(),
        )?)
    }),
    ("an_error_stays_until_a_fresh_start", an_error_stays_until_a_fresh_start),
    ("bad_arguments_are_refused", bad_arguments_are_refused),
    ("bad_ends_on_the_device_are_named", bad_ends_on_the_device_are_named),
    ("scratch_is_small", scratch_is_small),
    ("a_compile_error_has_its_line", a_compile_error_has_its_line),
    ("arrays_borrow_device_memory", arrays_borrow_device_memory),
    ("the_raw_layer_packs", the_raw_layer_packs),
];

fn a_host_header_is_kept(gpu: &Gpu) -> Result<()> {
    for (order, wanted) in [(Order::Msb, [0xbf, 0xf0]), (Order::Lsb, [0xfd, 0x0f])] {
        let mut header = BitWriter::new(order);
        header.put(5, 3)?;
        let mut stream = gpu.alloc(12)?;
        stream.upload(&header.finish())?;
        let values = gpu.cuda_stream().clone_htod(&[511u32])?;
        gpu.packer(&Layout::unsigned(9)?.with_order(order), 1)?.pack(&values, stream.resume())?;
        assert_eq!(stream.download()?.as_bytes(), wanted);
    }
    Ok(())
}

/// A capture fails if a call allocates with `cuMemAlloc` or synchronises, and a replay shows
/// whether anything was frozen on the host. cudarc's event tracking is on.
fn a_graph_replays_on_new_data(gpu: &Gpu) -> Result<()> {
    let (cuda, len, layout) = (gpu.cuda_stream(), 100_000, Layout::unsigned(11)?);
    let (mut values, mut widths) = (cuda.alloc_zeros::<u32>(len)?, cuda.alloc_zeros::<u8>(len)?);
    let (mut first, mut second) = (values.clone(), values.clone());
    let (mut varying, mut fixed) = (gpu.width_packer(Order::Lsb, len)?, gpu.packer(&layout, len)?);
    let mut unpackers = (gpu.width_unpacker(Order::Lsb, len)?, gpu.unpacker(&layout, len)?);
    let mut stream = gpu.alloc(22 * len as u64)?;

    cuda.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    varying.pack(&values, &widths, &mut stream)?;
    fixed.pack(&values, stream.resume())?;
    unpackers.0.unpack(&mut stream, &widths, &mut first)?;
    unpackers.1.unpack(stream.resume(), &mut second)?;
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = cuda.end_capture(flags)?.unwrap();

    let mut rng = fastrand::Rng::with_seed(1);
    for widest in [11, 2, 0, 7] {
        let host_widths: Vec<u8> = (0..len).map(|_| rng.u8(..=widest)).collect();
        let mut host: Vec<u32> = host_widths.iter().map(|width| rng.u32(..1 << width)).collect();
        // One replay fails, and the next must not notice.
        host[5] |= u32::from(widest == 2) << 20;
        cuda.memcpy_htod(&host, &mut values)?;
        cuda.memcpy_htod(&host_widths, &mut widths)?;
        graph.launch()?;
        let expected = warpbits::pack(&host, Format::widths(&host_widths, Order::Lsb));
        let Ok(expected) = expected else {
            assert_eq!(stream.bit_len().err(), expected.err());
            continue;
        };
        let mut writer = BitWriter::append_to(expected, Order::Lsb);
        host.iter().try_for_each(|&value| writer.put(value.into(), 11))?;
        assert_eq!(stream.read_end()?, writer.bit_len());
        assert!(stream.download()? == writer.finish());
        assert!(cuda.clone_dtoh(&first)? == host && cuda.clone_dtoh(&second)? == host);
    }
    Ok(())
}

fn an_error_stays_until_a_fresh_start(gpu: &Gpu) -> Result<()> {
    let (cuda, layout) = (gpu.cuda_stream(), Layout::unsigned(8)?);
    let (good, bad) = (cuda.clone_htod(&[1u32, 2])?, cuda.clone_htod(&[3u32, 256])?);
    let (mut packer, mut stream) = (gpu.packer(&layout, 2)?, gpu.alloc(64)?);
    for values in [&good, &bad, &good] {
        packer.pack(values, stream.resume())?;
    }
    assert!(matches!(stream.download(), Err(Error::ValueDoesNotFit { index: 1, .. })));
    let mut values = cuda.clone_htod(&[9u32; 2])?;
    gpu.unpacker(&layout, 2)?.unpack(&mut stream, &mut values)?;
    assert_eq!(stream.read_end(), stream.bit_len());
    assert_eq!(cuda.clone_dtoh(&values)?, [9, 9]);

    packer.pack(&good, stream.at(16))?;
    assert_eq!(stream.download()?.as_bytes(), [1, 2, 1, 2]);
    Ok(())
}

fn bad_arguments_are_refused(gpu: &Gpu) -> Result<()> {
    let (cuda, layout) = (gpu.cuda_stream(), Layout::unsigned(9)?);
    let (values, widths) = (cuda.alloc_zeros::<u32>(3)?, cuda.alloc_zeros::<u8>(2)?);
    let (mut stream, mut short) = (gpu.alloc(64)?, cuda.alloc_zeros::<u64>(1)?);
    let outcome = gpu.packer(&layout, 2)?.pack(&values, &mut stream);
    assert!(matches!(outcome, Err(Error::TooManyItems { len: 3, max_len: 2, .. })));
    let outcome = gpu.width_packer(Order::Lsb, 3)?.pack(&values, &widths, &mut stream);
    assert!(matches!(outcome, Err(Error::LengthMismatch { expected: 3, found: 2, .. })));
    assert!(matches!(gpu.packer::<u8>(&layout, 1), Err(Error::UnsuitableElement { .. })));

    let mut packer = gpu.packer(&layout, 3)?;
    let outcome = packer.pack(&values, stream.at(0).index(&mut short));
    assert!(matches!(outcome, Err(Error::LengthMismatch { expected: 2, found: 1, .. })));
    let segments = gpu.upload_segments(&Segments::ragged([3], Padding::BYTE)?)?;
    let outcome = packer.pack(&values, stream.at(0).segments(&segments));
    assert!(outcome.unwrap_err().to_string().contains("with_segments"));
    let outcome = packer.pack(&values.slice(..2), stream.at(0).segments(&segments));
    assert!(matches!(outcome, Err(Error::LengthMismatch { expected: 2, found: 3, .. })));

    assert!(matches!(gpu.wrap(values, 97), Err(Error::StreamTooShort { .. })));
    assert!(matches!(Gpu::new(usize::MAX), Err(Error::NoGpu { .. })));
    assert!(gpu.alloc(u64::MAX).is_err() && gpu.scratch(usize::MAX).is_err());
    assert!(gpu.packer::<u32>(&layout, usize::MAX).is_err());
    assert_eq!(stream.bit_len(), Ok(0));
    Ok(())
}

fn bad_ends_on_the_device_are_named(gpu: &Gpu) -> Result<()> {
    let (cuda, len) = (gpu.cuda_stream(), 50_000);
    let (values, mut stream) = (cuda.alloc_zeros::<u32>(len)?, gpu.alloc(40 * len as u64)?);
    let mut packer = gpu.packer(&Layout::unsigned(9)?, len)?.with_segments()?;
    let mut pack = |ends: &[u64]| {
        let segments = DeviceSegments::from_ends(cuda.clone_htod(ends)?, Padding::BYTE);
        packer.pack(&values, stream.at(0).segments(&segments))?;
        stream.bit_len()
    };
    assert_eq!(pack(&[1, 1, 50_000]), Ok(16 + 449_992));
    let bad: [(&[u64], u64); 4] =
        [(&[], 0), (&[9, 8, 50_000], 1), (&[9, 49_999], 1), (&[!0, 50_000], 0)];
    for (ends, first) in bad {
        assert!(matches!(pack(ends), Err(Error::InvalidSegment { index, .. }) if index == first));
    }
    Ok(())
}

fn scratch_is_small(gpu: &Gpu) -> Result<()> {
    let layout = Layout::bits(5)?;
    for len in [0, 4096, 1 << 28] {
        check_scratch::<u8>(gpu, &layout, len)?;
        check_scratch::<u16>(gpu, &layout, len)?;
        check_scratch::<f32>(gpu, &layout, len)?;
        check_scratch::<f64>(gpu, &layout, len)?;
    }
    Ok(())
}

fn check_scratch<T: warpbits::Element>(gpu: &Gpu, layout: &Layout, len: usize) -> Result<()> {
    let limit = len * size_of::<T>() / 1000 + (64 << 10);
    assert!(gpu.packer::<T>(layout, len)?.with_segments()?.scratch_bytes() < limit);
    assert!(gpu.width_packer::<T>(Order::Lsb, len)?.scratch_bytes() < limit);
    Ok(())
}

fn a_compile_error_has_its_line(gpu: &Gpu) -> Result<()> {
    let source = "#include <warpbits/warpbits.cuh>\n\n__global__ void broken() { missing(); }\n";
    let error = gpu.compile(Source::new(source).name("codec.cu")).unwrap_err();
    assert!(matches!(&error, Error::Compile { log, .. } if log.contains("codec.cu(3)")), "{error}");
    assert_eq!(gpu::devices()?[0].name, gpu.cuda_stream().context().name()?);
    Ok(())
}

fn the_raw_layer_packs(gpu: &Gpu) -> Result<()> {
    let cuda = gpu.cuda_stream();
    let plan =
        raw::Plan::for_layout(raw::Direction::Pack, warpbits::ElementType::U32, &"u9".parse()?)?;
    let (values, words) = (cuda.clone_htod(&[511u32, 1])?, cuda.alloc_zeros::<u32>(1)?);
    let (status, scratch) =
        (cuda.alloc_zeros::<u64>(16)?, cuda.alloc_zeros::<u64>(plan.scratch_len(2))?);
    let mut call = raw::Call::default();
    (call.words, call.capacity_bits, call.start_bit) = (words.device_ptr(cuda).0, 32, Some(0));
    call.status = status.device_ptr(cuda).0;
    call.scratch = raw::Array { address: scratch.device_ptr(cuda).0, len: scratch.len() };
    let array = raw::Array { address: values.device_ptr(cuda).0, len: 2 };
    // SAFETY: the context is current and outlives the kernel, and each address is a live slice's.
    unsafe {
        let kernel = raw::Loader::new()?.load(plan)?;
        kernel.launch(cuda.cu_stream().cast(), array, raw::Array::default(), &call)?;
    }
    let status: raw::Status =
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&cuda.clone_dtoh(&status)?));
    assert_eq!((status.end_bit(32)?, cuda.clone_dtoh(&words)?), (18, vec![0x3ff]));
    Ok(())
}

fn arrays_borrow_device_memory(gpu: &Gpu) -> Result<()> {
    let (cuda, layout) = (gpu.cuda_stream(), Layout::lossless());
    let values: Vec<u32> = (0..1 << 22).collect();
    let (there, mut back) = (cuda.clone_htod(&values)?, cuda.alloc_zeros::<u32>(values.len())?);
    let packed = array::pack(View::from_gpu_slice(&there)?, &layout)?;
    packed.unpack_into(ViewMut::from_gpu_slice(&mut back)?)?;
    assert!(packed.device() == Device::Cuda(0) && cuda.clone_dtoh(&back)? == values);

    // No kernel could read from this address, which is not aligned.
    let (address, element) = (there.device_ptr(cuda).0 + 1, [warpbits::ElementType::U32]);
    // SAFETY: these bytes lie within `there`, and nothing else is using it.
    let odd = unsafe { View::from_gpu_address(0, address, 400, &element) }?;
    let expected = View::from_bytes(&bytemuck::cast_slice(&values)[1..401], &element)?;
    assert_eq!(array::pack(odd, &layout)?.stream()?, array::pack(expected, &layout)?.stream()?);
    Ok(())
}
