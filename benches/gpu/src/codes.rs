//! Benchmarks variable-length codes. The numbers come from the first data file: its values are
//! rounded to steps of 1/16, and the differences between neighbours are coded.

use std::path::PathBuf;

use warpbits::code_index_len;
use warpbits::gpu::cudarc::driver::CudaSlice;
use warpbits::{Layout, Order, PrefixCode, Result};

use crate::bench::{Bench, COUNT, Seconds, Word, billions};
use crate::files;
use crate::nvcomp::{ANS, Nvcomp};

pub fn run(bench: &mut Bench, paths: &[PathBuf], nvcomp: Option<&Nvcomp>) -> Result<()> {
    let Some(floats) = paths.first().map(|path| files::read::<f32>(path)).transpose()?.flatten()
    else {
        return Ok(());
    };
    let (deltas, folded, bytes) = numbers(&floats);
    let speeds = ["encode G/s", "decode G/s", "encode, of copy", "decode, of copy"];
    bench.table(&[&["code", "bits a symbol"][..], &speeds].concat());

    let (gpu, symbols) = (bench.gpu.clone(), bench.repeated(&bytes, COUNT)?);
    let field = Layout::unsigned(8)?;
    let code = PrefixCode::from_counts(&gpu.histogram(&symbols, &field)?, 16)?;
    both_orders(bench, &symbols, field.clone().with_prefix_code(code)?)?;
    if let Some(nvcomp) = nvcomp {
        let (packed_bytes, times) =
            nvcomp.time_batched(bench, &ANS, ["codes", "nvCOMP ANS"], &symbols)?;
        row(bench, "nvCOMP ANS from u8", COUNT, packed_bytes, times);
    }
    let counting = bench.time("codes/histogram", || gpu.histogram(&symbols, &field).map(drop));
    row(bench, "the histogram of u8", COUNT, 0, [counting, None]);

    let (unsigned, signed) = (bench.repeated(&folded, COUNT)?, bench.repeated(&deltas, COUNT)?);
    both_orders(bench, &unsigned, "u32/rice4".parse()?)?;
    both_orders(bench, &unsigned, "u32/eg3".parse()?)?;
    measure(bench, &signed, "i32/rice4".parse::<Layout>()?.with_order(Order::Msb))?;
    measure(bench, &signed, "i32/se0".parse::<Layout>()?.with_order(Order::Msb))
}

/// The differences: signed, folded, and folded and capped to bytes.
pub fn numbers(floats: &[f32]) -> (Vec<i32>, Vec<u32>, Vec<u8>) {
    let levels: Vec<i32> =
        floats.iter().map(|value| (value * 16.0).round_ties_even() as i32).collect();
    // A whole number of words, as bytes too.
    let deltas: Vec<i32> = levels
        .windows(2)
        .map(|pair| pair[1].wrapping_sub(pair[0]))
        .take((levels.len() - 1) / 4 * 4)
        .collect();
    let folded: Vec<u32> =
        deltas.iter().map(|delta| (delta << 1 ^ delta >> 31).cast_unsigned()).collect();
    let bytes: Vec<u8> = folded.iter().map(|&number| number.min(255) as u8).collect();
    (deltas, folded, bytes)
}

fn both_orders<T: Word>(bench: &mut Bench, values: &CudaSlice<T>, layout: Layout) -> Result<()> {
    [Order::Lsb, Order::Msb]
        .into_iter()
        .try_for_each(|order| measure(bench, values, layout.clone().with_order(order)))
}

/// The index counts toward the size.
fn measure<T: Word>(bench: &mut Bench, values: &CudaSlice<T>, layout: Layout) -> Result<()> {
    let (gpu, name) = (bench.gpu.clone(), format!("{layout}, {}", layout.order()));
    let (mut packer, mut unpacker) = (gpu.packer(&layout, COUNT)?, gpu.unpacker(&layout, COUNT)?);
    let mut index = gpu.cuda_stream().alloc_zeros::<u64>(code_index_len(COUNT))?;
    let (mut stream, mut decoded) =
        (gpu.alloc(16 * COUNT as u64)?, gpu.cuda_stream().alloc_zeros::<T>(COUNT)?);
    let mut pack = || packer.pack(values, stream.at(0).index(&mut index));
    pack()?;
    let encode = bench.time(&format!("codes/pack/{name}"), pack);
    let decode = bench.time(&format!("codes/unpack/{name}"), || {
        unpacker.unpack(stream.at(0).index(&mut index), &mut decoded)
    });
    if decode.is_some() {
        stream.read_end()?;
        bench.assert_same(values, &decoded)?;
    }
    row(
        bench,
        &name,
        values.num_bytes(),
        stream.bit_len()? / 8 + index.num_bytes() as u64,
        [encode, decode],
    );
    Ok(())
}

fn row(bench: &mut Bench, name: &str, value_bytes: usize, packed_bytes: u64, times: [Seconds; 2]) {
    if times == [None; 2] {
        return;
    }
    let size = if packed_bytes == 0 {
        String::new()
    } else {
        format!("{:.2}", 8.0 * packed_bytes as f64 / COUNT as f64)
    };
    let of_copy = times.map(|seconds| bench.of_copy(value_bytes as u64 + packed_bytes, seconds));
    bench.row(
        name,
        &[&[size][..], &times.map(|seconds| billions(COUNT, seconds)), &of_copy].concat(),
    );
}
