//! Tests of variable-length codes on a GPU that the common suite does not cover, such as histograms
//! and calls that must be refused.

use arbitrary::Unstructured;
use warpbits::gpu::Gpu;
use warpbits::{Layout, Padding, Result, Segments};

use crate::Test;
use warpbits_suite::on_gpu::OnGpu;
use warpbits_suite::{check, codes::generate};

pub const TESTS: &[(&str, Test)] = &[
    ("histograms", histograms),
    ("refuse_what_no_kernel_does", refuse_what_no_kernel_does),
    ("indexes_are_the_cpus", indexes_are_the_cpus),
    ("any_field_in_any_code", any_field_in_any_code),
];

fn histograms(gpu: &Gpu) -> Result<()> {
    let cuda = gpu.cuda_stream();
    warpbits_suite::codes::check_histograms(
        |values, layout| gpu.histogram(&cuda.clone_htod(values)?, layout),
        |values, layout| gpu.histogram(&cuda.clone_htod(values)?, layout),
    );
    Ok(())
}

fn refuse_what_no_kernel_does(gpu: &Gpu) -> Result<()> {
    let (cuda, layout): (_, Layout) = (gpu.cuda_stream(), "u32/rice2".parse()?);
    let (mut values, mut index) = (cuda.clone_htod(&[7u32; 300])?, cuda.alloc_zeros::<u64>(2)?);
    let (mut stream, mut unpacker) =
        (gpu.alloc(9000)?, gpu.unpacker(&layout, 300)?.with_segments()?);
    let reason = |outcome: Result<()>| outcome.unwrap_err().to_string();
    gpu.packer(&layout, 300)?.pack(&values, &mut stream)?;
    unpacker.unpack(stream.at(0).index(&mut index), &mut values)?;
    assert!(reason(stream.read_end().map(drop)).contains("4 entries"));
    assert!(
        reason(unpacker.build_index(stream.at(0).index(&mut index), 300)).contains("index entries")
    );
    assert!(reason(unpacker.build_index(stream.at(0), 300)).contains("index entries"));
    let rows = gpu.upload_segments(&Segments::equal(100, Padding::to_multiple_of(64)?)?)?;
    assert!(
        reason(unpacker.unpack(stream.at(0).segments(&rows), &mut values)).contains("build_index")
    );
    let mut packer = gpu.packer(&layout, 300)?.with_segments()?;
    assert!(reason(packer.pack(&values, stream.at(0).segments(&rows))).contains("with_padding"));
    Ok(())
}

/// The streams are long enough for hundreds of blocks.
fn indexes_are_the_cpus(gpu: &Gpu) -> Result<()> {
    let (cuda, rng) = (gpu.cuda_stream(), &mut fastrand::Rng::with_seed(3));
    let value =
        |item: u32| if item >> 20 & 3 == 1 { 15 } else { rng.u32(..200) >> (item >> 17 & 7) };
    let values: Vec<u32> = (0..20_000_003).map(value).collect();
    for text in ["u32/rice4", "u32/eg0", "lossless"] {
        let (layout, count): (Layout, _) = (text.parse()?, values.len());
        let stream = warpbits::pack(&values, &layout)?;
        let wanted = warpbits::build_index::<u32>(&stream, &layout, count)?;
        let (mut on_gpu, mut index) =
            (gpu.upload(&stream)?, cuda.clone_htod(&vec![7; wanted.len()])?);
        gpu.unpacker::<u32>(&layout, count)?.build_index(on_gpu.at(0).index(&mut index), count)?;
        assert_eq!(on_gpu.read_end()?, stream.bit_len());
        assert!(cuda.clone_dtoh(&index)? == wanted, "{text}");
    }
    Ok(())
}

/// Nearly every case compiles kernels of its own, so they run side by side.
fn any_field_in_any_code(_: &Gpu) -> Result<()> {
    let work = |seed| {
        let (backend, mut rng, mut choices) =
            (OnGpu(Gpu::new(0)?), fastrand::Rng::with_seed(seed), [0; 256]);
        for _ in 0..4 {
            rng.fill(&mut choices);
            let case = generate::case(&mut Unstructured::new(&choices), 60_000, false).unwrap();
            // A bad case must fail as it does in the reference, and that is checked inside.
            let _ = check::against_reference(&backend, &case);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..12).map(|seed| scope.spawn(move || work(seed))).collect();
        workers.into_iter().try_for_each(|worker| worker.join().unwrap())
    })
}
