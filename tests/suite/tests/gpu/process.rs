//! Tests that the library gets along with the rest of its process: other CUDA contexts and streams,
//! graph captures, and `fork`.

use std::sync::Arc;
use std::time::Instant;

use warpbits::gpu::cudarc::driver::sys::{self, CUgraphInstantiate_flags, CUstreamCaptureMode};
use warpbits::gpu::cudarc::driver::{
    CudaContext, CudaFunction, CudaStream, LaunchConfig, PushKernelArg, result,
};
use warpbits::gpu::{self, Gpu, raw};
use warpbits::{Error, Layout, Padding, Result, Segments};

use crate::Test;

pub const TESTS: &[(&str, Test)] = &[
    ("the_current_context_is_put_back", the_current_context_is_put_back),
    ("a_second_cuda_context_is_ordered", a_second_cuda_context_is_ordered),
    ("dropping_waits_for_nothing", dropping_waits_for_nothing),
    ("dropping_spoils_no_capture", dropping_spoils_no_capture),
    #[cfg(unix)]
    ("a_forked_child_is_told_why", a_forked_child_is_told_why),
];

/// A kernel that spins for some 100 ms, and then sets an array.
fn slow_fill(gpu: &Gpu) -> Result<CudaFunction> {
    let source = r#"extern "C" __global__ void slow_fill(unsigned* values, unsigned value) {
        for (const long long start = clock64(); clock64() - start < 200000000;) {}
        values[threadIdx.x] = value;
    }"#;
    Ok(gpu.compile(source)?.load_function("slow_fill")?)
}

const ONE_WARP: LaunchConfig =
    LaunchConfig { grid_dim: (1, 1, 1), block_dim: (32, 1, 1), shared_mem_bytes: 0 };

/// One of each thing that holds device memory or a kernel.
fn one_of_each(gpu: &Gpu) -> Result<Vec<Box<dyn Send>>> {
    let code = warpbits::PrefixCode::from_lengths(&[1, 1])?;
    Ok(vec![
        Box::new(gpu.packer::<u8>(&Layout::unsigned(8)?.with_prefix_code(code)?, 99)?),
        Box::new(gpu.unpacker::<f32>(&Layout::lossless(), 99)?),
        Box::new(gpu.alloc(999)?),
        Box::new(gpu.scratch(9)?),
        Box::new(gpu.jpeg_stuffer(999)?),
        Box::new(gpu.upload_segments(&Segments::ragged([1, 2], Padding::BYTE)?)?),
    ])
}

fn the_current_context_is_put_back(gpu: &Gpu) -> Result<()> {
    let values = gpu.cuda_stream().clone_htod(&[1.0f32, 2.0])?;
    gpu.cuda_stream().synchronize()?;
    let other = CudaContext::new_non_primary(0, 0)?;
    for wanted in [Some(other.cu_ctx()), None] {
        while result::ctx::get_current()? != wanted {
            // SAFETY: the handle is null, or that of a live context.
            unsafe { sys::cuCtxSetCurrent(wanted.unwrap_or_default()) }.result()?;
        }
        let check = |what| assert_eq!(result::ctx::get_current(), Ok(wanted), "after {what}");
        let (own, layout) = (Gpu::new(0)?, Layout::unsigned(9)?);
        check("Gpu::new");
        let (mut stream, mut packer) = (own.alloc(64)?, own.packer::<f32>(&layout, 2)?);
        let (mut scratch, things) = (own.scratch(1)?, one_of_each(&own)?);
        check("setting up");
        packer.pack(&values, &mut stream)?;
        check("packing");
        let packed = stream.download()?;
        own.upload(&packed)?.read_end()?;
        own.data_range(&values, None)?;
        own.histogram(&values, &layout)?;
        check("the calls that wait");
        let argument = scratch.output(&mut stream)?;
        check("making a kernel's argument");
        drop(argument);
        drop((own, stream, packer, scratch, things));
        check("dropping");
    }
    Ok(())
}

/// A `CudaContext` with only its default stream tracks no events, and one with more does.
fn a_second_cuda_context_is_ordered(gpu: &Gpu) -> Result<()> {
    let (kernel, layout) = (slow_fill(gpu)?, Layout::unsigned(8)?);
    let stream_of = |tracks| -> Result<Arc<CudaStream>> {
        let context = CudaContext::new(0)?;
        Ok(if tracks { context.new_stream()? } else { context.default_stream() })
    };
    for (ours_tracks, theirs_tracks) in [(true, false), (false, true), (true, true)] {
        let (ours, theirs) = (Gpu::on_stream(stream_of(ours_tracks)?)?, stream_of(theirs_tracks)?);
        let (mut packer, mut unpacker) = (ours.packer(&layout, 32)?, ours.unpacker(&layout, 32)?);
        let (mut stream, mut values) = (ours.alloc(256)?, theirs.alloc_zeros::<u32>(32)?);
        let mut ballast = ours.cuda_stream().alloc_zeros::<u32>(32)?;

        // SAFETY: the arguments are the kernel's, and the array has an element for each thread.
        unsafe { theirs.launch_builder(&kernel).arg(&mut values).arg(&7u32).launch(ONE_WARP) }?;
        packer.pack(&values, &mut stream)?;
        assert_eq!(stream.download()?.as_bytes(), [7; 32], "the call did not wait");

        theirs.memset_zeros(&mut values)?;
        let mut slow = ours.cuda_stream().launch_builder(&kernel);
        // SAFETY: as above.
        unsafe { slow.arg(&mut ballast).arg(&0u32).launch(ONE_WARP) }?;
        unpacker.unpack(&mut stream, &mut values)?;
        assert_eq!(theirs.clone_dtoh(&values)?, [7; 32], "the slice's stream did not wait");
    }
    Ok(())
}

fn dropping_waits_for_nothing(gpu: &Gpu) -> Result<()> {
    let (kernel, busy) = (slow_fill(gpu)?, gpu.cuda_stream());
    let own = Gpu::on_stream(busy.context().new_stream()?)?;
    let (things, mut values) = (one_of_each(&own)?, busy.alloc_zeros::<u32>(32)?);
    let start = Instant::now();
    for _ in 0..5 {
        // SAFETY: the arguments are the kernel's, and the array has an element for each thread.
        unsafe { busy.launch_builder(&kernel).arg(&mut values).arg(&1u32).launch(ONE_WARP) }?;
    }
    let done = busy.record_event(None)?;
    drop((things, own));
    assert!(!done.is_complete(), "the drop ended only after {:?}", start.elapsed());
    Ok(busy.synchronize()?)
}

fn dropping_spoils_no_capture(gpu: &Gpu) -> Result<()> {
    let (cuda, layout) = (gpu.cuda_stream(), Layout::unsigned(8)?);
    let (values, mut stream) = (cuda.clone_htod(&[5u32, 6])?, gpu.alloc(16)?);
    let mut packer = gpu.packer(&layout, 2)?;
    let other = Gpu::new(0)?;
    let [here, there] = [(); 2].map(|()| Ok::<_, Error>((one_of_each(gpu)?, one_of_each(&other)?)));
    let (here, there) = (here?, there?);
    cuda.context().synchronize()?;

    cuda.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    packer.pack(&values, &mut stream)?;
    drop(here);
    std::thread::spawn(move || drop((there, other))).join().unwrap();
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    cuda.end_capture(flags)?.unwrap().launch()?;
    assert_eq!(stream.download()?.as_bytes(), [5, 6]);
    Ok(())
}

#[cfg(unix)]
fn a_forked_child_is_told_why(gpu: &Gpu) -> Result<()> {
    let (values, layout) = (gpu.cuda_stream().clone_htod(&[5u32])?, Layout::unsigned(8)?);
    let (mut packer, mut stream) = (gpu.packer(&layout, 1)?, gpu.alloc(8)?);
    // SAFETY: the child only makes the calls under test, and leaves without unwinding.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let errors = [
            gpu::devices().err(),
            Gpu::new(0).err(),
            gpu.alloc(8).err(),
            packer.pack(&values, &mut stream).err(),
            stream.bit_len().err(),
            // SAFETY: the loader is never used.
            unsafe { raw::Loader::new() }.err(),
        ];
        drop((packer, stream));
        let says_why = |error: &Option<Error>| matches!(error, Some(Error::NoGpu { reason, .. }) if reason.contains("forked"));
        // SAFETY: this ends the process.
        unsafe { libc::_exit(i32::from(!errors.iter().all(says_why))) };
    }
    let mut status = -1;
    // SAFETY: the pointer is to a live integer.
    unsafe { libc::waitpid(child, &raw mut status, 0) };
    assert_eq!(status, 0);
    packer.pack(&values, &mut stream)?;
    assert_eq!(stream.download()?.as_bytes(), [5]);
    Ok(())
}
