//! Benchmarks the group layouts on a model's weights, repeated to `COUNT` values.

use warpbits::half::bf16;
use warpbits::{Layout, Result};

use crate::bench::{Bench, COUNT, Word};
use crate::files;

pub fn run(bench: &mut Bench) -> Result<()> {
    let mut paths = files::list()?.into_iter();
    let Some(path) = paths.find(|path| path.ends_with("smol_mlp_up_bf16.npy")) else {
        return Ok(());
    };
    let patterns = files::read::<u16>(&path)?.unwrap_or_default();
    let halves = Vec::from_iter(patterns.into_iter().map(bf16::from_bits));
    let floats = Vec::from_iter(halves.iter().map(|half| half.to_f32()));
    bench.table(&["groups", "pack", "unpack"]);
    for text in ["mxfp4", "mxfp6", "mxfp8", "nvfp4", "group128:i3", "group32:u4"] {
        let layout = text.parse::<Layout>()?.with_range(warpbits::data_range(&floats, None)?)?;
        row(bench, text, &layout, &halves)?;
        row(bench, text, &layout, &floats)?;
    }
    Ok(())
}

fn row<T: Word>(bench: &mut Bench, text: &str, layout: &Layout, period: &[T]) -> Result<()> {
    let (name, gpu) = (format!("{text} from {}", T::TYPE), bench.gpu.clone());
    // With a period of whole groups, what the CPU makes of one period checks them all.
    let period = &period[..period.len() / 1024 * 1024];
    let wanted = warpbits::unpack::<T>(&warpbits::pack(period, layout)?, layout, period.len())?;
    let (values, wanted) = (bench.repeated(period, COUNT)?, bench.repeated(&wanted, COUNT)?);
    let mut back = gpu.cuda_stream().alloc_zeros::<T>(COUNT)?;
    let (mut packer, mut unpacker) = (gpu.packer(layout, COUNT)?, gpu.unpacker(layout, COUNT)?);
    let bit_len = layout.max_bits(T::TYPE, COUNT);
    let mut stream = gpu.alloc(bit_len)?;
    packer.pack(&values, &mut stream)?;
    unpacker.unpack(&mut stream, &mut back)?;
    bench.assert_same(&back, &wanted)?;

    let pack = bench.time(&format!("groups/pack/{name}"), || packer.pack(&values, &mut stream));
    let unpack =
        bench.time(&format!("groups/unpack/{name}"), || unpacker.unpack(&mut stream, &mut back));
    let bytes = (COUNT * size_of::<T>()) as u64 + bit_len / 8;
    bench.row(&name, &[bench.of_copy(bytes, pack), bench.of_copy(bytes, unpack)]);
    Ok(())
}
