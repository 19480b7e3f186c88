//! Benchmarks records. The values are made by unpacking random bits, so packing them must give
//! those bits back.

use warpbits::ElementType::{self, F32, U32};
use warpbits::gpu::{DeviceRows, DeviceRowsMut};
use warpbits::{Layout, Result};

use crate::bench::{Bench, COUNT};

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.table(&["records", "pack", "unpack"]);
    for text in ["i16,i16", "fix16:0.0001,fix16:0.0001", "u14,q18:0..1"] {
        row(bench, text, &[&[F32; 2]])?;
    }
    row(bench, "u14,q18:0..1", &[&[U32], &[F32]])?;
    row(bench, "bits32,bits32,bits32,u32", &[&[F32, F32, F32, U32]])?;
    let quantized = "q21:-1..1,q21:-1..1,q22:-1..1,u32";
    row(bench, quantized, &[&[F32, F32, F32, U32]])?;
    row(bench, quantized, &[&[F32; 3], &[U32]])?;
    row(bench, quantized, &[&[F32], &[F32], &[F32], &[U32]])
}

/// `COUNT` values of 32 bits, in all the arrays together.
fn row(bench: &mut Bench, text: &str, rows: &[&[ElementType]]) -> Result<()> {
    let (gpu, layout) = (bench.gpu.clone(), text.parse::<Layout>()?);
    let count = COUNT / layout.fields().len();
    let (bit_len, name) =
        (layout.max_bits(rows[0][0], count), format!("{text} from {rows:?}").to_lowercase());
    let (random, _) = bench.fields::<u32>(32, 32)?;
    let (mut codes, mut stream) = (gpu.wrap(random, bit_len)?, gpu.alloc(bit_len)?);
    let allocate = |row: &&[_]| gpu.cuda_stream().alloc_zeros::<u32>(count * row.len());
    let mut arrays = rows.iter().map(allocate).collect::<Result<Vec<_>, _>>()?;

    let mut unpacker = gpu.record_unpacker(&layout, rows, count)?;
    let mut lent: Vec<_> = arrays.iter_mut().map(|array| array as &mut dyn DeviceRowsMut).collect();
    unpacker.unpack(&mut codes, &mut lent)?;
    let unpack =
        bench.time(&format!("records/unpack/{name}"), || unpacker.unpack(&mut codes, &mut lent));

    let mut packer = gpu.record_packer(&layout, rows, count)?;
    let lent: Vec<_> = arrays.iter().map(|array| array as &dyn DeviceRows).collect();
    let pack = bench.time(&format!("records/pack/{name}"), || packer.pack(&lent, &mut stream));
    if pack.is_some() {
        stream.bit_len()?;
        bench.assert_same(codes.words(), stream.words())?;
    }
    let bytes = 4 * COUNT as u64 + bit_len / 8;
    bench.row(&name, &[bench.of_copy(bytes, pack), bench.of_copy(bytes, unpack)]);
    Ok(())
}
