//! What only a real GPU shows of batches: separate slices, graphs, and the launchers.

use warpbits::ElementType::{F32, U32};
use warpbits::gpu::batch::{Outputs, Regions, RegionsMut};
use warpbits::gpu::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use warpbits::gpu::cudarc::driver::{CudaSlice, DevicePtr};
use warpbits::gpu::internals::Shapes;
use warpbits::gpu::raw::{Array, ArrayCall, BatchPlan, Direction, Outcome};
use warpbits::gpu::{Gpu, Launcher};
use warpbits::{ErrorKind, Layout, Result};

use crate::Test;

pub const TESTS: &[(&str, Test)] = &[
    ("in_separate_slices", in_separate_slices),
    ("replay_in_a_graph_with_new_lengths", replay_in_a_graph_with_new_lengths),
    ("larger_than_was_set_up_are_refused", larger_than_was_set_up_are_refused),
    ("have_the_stated_scratch", have_the_stated_scratch),
    ("a_launcher_packs_by_address", a_launcher_packs_by_address),
];

fn in_separate_slices(gpu: &Gpu) -> Result<()> {
    let (cuda, layout) = (gpu.cuda_stream(), Layout::unsigned(9)?);
    let pages: Vec<Vec<u32>> =
        (1..20).map(|page| (0..page * 700).map(|index| (index * page) % 512).collect()).collect();
    let zeros = || {
        pages
            .iter()
            .map(|page| cuda.alloc_zeros(page.len()))
            .collect::<Result<Vec<CudaSlice<u32>>, _>>()
    };
    let arrays = pages.iter().map(|page| cuda.clone_htod(page)).collect::<Result<Vec<_>, _>>()?;
    let (mut streams, mut back) = (zeros()?, zeros()?);
    let [array_table, stream_table, back_table] =
        [&arrays, &streams, &back].map(|slices| gpu.address_table(slices).unwrap());

    let (mut packer, mut unpacker) =
        (gpu.batch_packer(&layout, 19, 1 << 20)?, gpu.batch_unpacker(&layout, 19, 1 << 20)?);
    packer.pack(
        Regions::separate(&arrays, &array_table),
        RegionsMut::separate(&mut streams, &stream_table),
        None,
    )?;
    unpacker.unpack(
        Regions::separate(&streams, &stream_table),
        None,
        RegionsMut::separate(&mut back, &back_table),
    )?;
    let bit_lens: Vec<_> = pages.iter().map(|page| Ok(9 * page.len() as u64)).collect();
    assert_eq!((packer.results()?, unpacker.results()?), (bit_lens.clone(), bit_lens));
    for (page, back) in pages.iter().zip(&back) {
        assert_eq!(cuda.clone_dtoh(back)?, *page);
    }

    // A table must not outlive the slices that it names.
    for other in [&back[..], &arrays[..18]] {
        let outcome = packer.pack(
            Regions::separate(other, &array_table),
            RegionsMut::separate(&mut streams, &stream_table),
            None,
        );
        assert!(
            outcome.unwrap_err().to_string().contains("other slices")
                && packer.results()?.is_empty()
        );
    }
    Ok(())
}

fn replay_in_a_graph_with_new_lengths(gpu: &Gpu) -> Result<()> {
    let (cuda, layout) = (gpu.cuda_stream(), Layout::lossless());
    let values: Vec<f32> = (0..100_000).map(|index| (index as f32 / 90.0).sin()).collect();
    let (there, mut back) = (cuda.clone_htod(&values)?, cuda.alloc_zeros::<f32>(values.len())?);
    let (starts, mut lens) = (cuda.clone_htod(&[0u64, 200_000])?, cuda.alloc_zeros::<u64>(2)?);
    let (mut words, mut offsets) = (cuda.alloc_zeros::<u32>(101_000)?, cuda.alloc_zeros::<u64>(3)?);
    let (mut packer, mut unpacker) =
        (gpu.batch_packer(&layout, 2, 400_000)?, gpu.batch_unpacker(&layout, 2, 400_000)?);
    cuda.synchronize()?;

    cuda.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    packer.pack(
        Regions::within(&there, &starts, &lens),
        Outputs::end_to_end(&mut words, &mut offsets),
        None,
    )?;
    unpacker.unpack(
        Regions::within(&words, &offsets, &packer.byte_lens()),
        None,
        RegionsMut::within(&mut back, &starts, &lens),
    )?;
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = cuda.end_capture(flags)?.expect("a graph");

    for [first, second] in [[10, 40_000], [50_000, 0], [50_000, 50_000]] {
        cuda.memcpy_htod(&[4 * first as u64, 4 * second as u64], &mut lens)?;
        cuda.memset_zeros(&mut back)?;
        graph.launch()?;
        let ranges = [0..first, 50_000..50_000 + second];
        let expected = ranges
            .clone()
            .map(|range| warpbits::pack(&values[range], &layout).map(|stream| stream.bit_len()));
        assert_eq!(
            (packer.results()?, unpacker.results()?),
            (expected.to_vec(), expected.to_vec())
        );
        let back = cuda.clone_dtoh(&back)?;
        assert!(ranges.into_iter().all(|range| back[range.clone()] == values[range]));
    }
    Ok(())
}

fn larger_than_was_set_up_are_refused(gpu: &Gpu) -> Result<()> {
    let (cuda, layout) = (gpu.cuda_stream(), Layout::lossless());
    let (values, starts, lens) = (
        cuda.alloc_zeros::<u32>(100_000)?,
        cuda.alloc_zeros(3)?,
        cuda.clone_htod(&[400_000u64; 3])?,
    );
    let (mut words, mut offsets) = (cuda.alloc_zeros::<u32>(1000)?, cuda.clone_htod(&[9u64; 4])?);
    let mut pack = |count| {
        let mut packer = gpu.batch_packer(&layout, count, 400_000)?;
        packer.pack(
            Regions::within(&values, &starts, &lens),
            Outputs::end_to_end(&mut words, &mut offsets),
            None,
        )?;
        packer.results()
    };
    assert_eq!(pack(2).unwrap_err().kind(), ErrorKind::InvalidArgument);
    let results = pack(3)?;
    assert!(
        results.len() == 3
            && results.iter().all(|result| result
                .as_ref()
                .is_err_and(|error| error.to_string().contains("more bytes")))
    );
    assert_eq!(cuda.clone_dtoh(&offsets)?, [0; 4]);
    Ok(())
}

fn have_the_stated_scratch(gpu: &Gpu) -> Result<()> {
    let (layout, byte_len) = (Layout::lossless(), 10_000 << 16);
    let scratch_bytes = gpu.batch_packer::<f32>(&layout, 10_000, byte_len)?.scratch_bytes();
    let plan = BatchPlan::new(Direction::Pack, &[F32], &layout)?;
    assert!(scratch_bytes <= 8 * plan.scratch_len(10_000, byte_len));
    let array_tiles = if crate::tuning(gpu)?.shapes() == Shapes::Full { 2 } else { 4 };
    assert!(scratch_bytes <= (264 + 96 * array_tiles) * 10_000 + 256);
    Ok(())
}

fn a_launcher_packs_by_address(gpu: &Gpu) -> Result<()> {
    let (cuda, layout) = (gpu.cuda_stream(), Layout::unsigned(9)?);
    let launcher = Launcher::new(0, Direction::Pack, &[U32], &layout)?;
    let (values, words) = (cuda.clone_htod(&[1u32, 511, 3, 512])?, cuda.alloc_zeros::<u32>(2)?);
    let (outcome, scratch) =
        (cuda.alloc_zeros::<u64>(4)?, cuda.alloc_zeros::<u64>(launcher.scratch_len(4))?);
    let mut call = ArrayCall::default();
    (call.values, call.stream, call.stream_bytes) =
        (values.device_ptr(cuda).0, words.device_ptr(cuda).0, 8);
    (call.outcome, call.scratch) = (
        outcome.device_ptr(cuda).0,
        Array { address: scratch.device_ptr(cuda).0, len: scratch.len() },
    );
    let mut pack = |item_count| {
        call.item_count = item_count;
        // SAFETY: the memory is of the primary context, and outlives the wait below.
        unsafe { launcher.launch(cuda.cu_stream().cast(), &call) }?;
        bytemuck::cast_slice::<u64, Outcome>(&cuda.clone_dtoh(&outcome)?)[0].result()
    };
    assert_eq!((pack(4).unwrap_err().index(), pack(3)?), (Some(3), 27));
    assert_eq!(cuda.clone_dtoh(&words)?, [1 | 511 << 9 | 3 << 18, 0]);
    Ok(())
}
