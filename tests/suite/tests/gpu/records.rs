//! Tests of records on a GPU, through the safe API.

use warpbits::ElementType::{F32, U32};
use warpbits::gpu::cudarc::driver::CudaSlice;
use warpbits::gpu::{DeviceRows, DeviceRowsMut, Gpu};
use warpbits::{Error, Layout, Result};

use crate::{Device, Test};
use warpbits_suite::fixed::records::{self, RecordBackend, RecordCase};

pub const TESTS: &[(&str, Test)] = &[
    ("match_the_reference", match_the_reference),
    ("a_flat_array_holds_fields_side_by_side", a_flat_array_holds_fields_side_by_side),
    ("bad_arrays_are_refused", bad_arrays_are_refused),
];

fn upload(gpu: &Gpu, case: &RecordCase) -> Result<Vec<CudaSlice<u8>>> {
    case.arrays.iter().map(|bytes| Ok(gpu.cuda_stream().clone_htod(bytes)?)).collect()
}

impl RecordBackend for Device<'_> {
    fn pack_records(&self, case: &RecordCase, words: &mut [u32]) -> Result<u64> {
        let segments = case.segments.as_ref().map(|all| self.upload_segments(all)).transpose()?;
        let mut packer = self.record_packer(&case.layout, &case.rows, case.count)?;
        let mut stream = self.wrap(self.cuda_stream().clone_htod(words)?, 0)?;
        let mut output = stream.at(case.start_bit);
        if let Some(segments) = &segments {
            (packer, output) = (packer.with_segments()?, output.segments(segments));
        }
        let arrays = upload(self, case)?;
        let arrays: Vec<_> = arrays.iter().map(|array| array as &dyn DeviceRows).collect();
        packer.pack(&arrays, output)?;
        self.cuda_stream().memcpy_dtoh(stream.words(), words)?;
        stream.bit_len()
    }

    fn unpack_records(&self, case: &mut RecordCase, words: &[u32]) -> Result<u64> {
        let segments = case.segments.as_ref().map(|all| self.upload_segments(all)).transpose()?;
        let mut unpacker = self.record_unpacker(&case.layout, &case.rows, case.count)?;
        let mut stream =
            self.wrap(self.cuda_stream().clone_htod(words)?, words.len() as u64 * 32)?;
        let mut input = stream.at(case.start_bit);
        if let Some(segments) = &segments {
            (unpacker, input) = (unpacker.with_segments()?, input.segments(segments));
        }
        let mut arrays = upload(self, case)?;
        let mut lent: Vec<_> =
            arrays.iter_mut().map(|array| array as &mut dyn DeviceRowsMut).collect();
        unpacker.unpack(input, &mut lent)?;
        for (array, bytes) in arrays.iter().zip(&mut case.arrays) {
            self.cuda_stream().memcpy_dtoh(array, bytes)?;
        }
        stream.read_end()
    }
}

fn match_the_reference(gpu: &Gpu) -> Result<()> {
    records::check(&Device(gpu), 100_003);
    Ok(())
}

fn a_flat_array_holds_fields_side_by_side(gpu: &Gpu) -> Result<()> {
    let (cuda, layout) = (gpu.cuda_stream(), "i16,i16".parse()?);
    let values = [9.0f32, -7.0, 3.0, 1.0, -2.0];
    let (input, mut output) = (cuda.clone_htod(&values)?, cuda.alloc_zeros::<f32>(5)?);
    let mut stream = gpu.alloc(64)?;
    gpu.packer(&layout, 2)?.pack(&input.slice(1..), &mut stream)?;
    assert_eq!(stream.download(), warpbits::pack(&values[1..], &layout));
    gpu.unpacker(&layout, 2)?.unpack(&mut stream, &mut output.slice_mut(1..))?;
    assert_eq!(cuda.clone_dtoh(&output)?, [0.0, -7.0, 3.0, 1.0, -2.0]);
    let ragged = gpu.packer(&layout, 9)?.pack(&input, &mut stream);
    assert_eq!(ragged.err(), warpbits::pack(&values, &layout).err());
    Ok(())
}

fn bad_arrays_are_refused(gpu: &Gpu) -> Result<()> {
    let layout: Layout = "bits32,u32".parse()?;
    assert!(gpu.record_packer(&layout, &[&[F32]], 2).is_err());
    let (mut packer, mut stream) =
        (gpu.record_packer(&layout, &[&[F32], &[U32]], 2)?, gpu.alloc(999)?);
    let bytes = gpu.cuda_stream().alloc_zeros::<u8>(12)?;
    let mut pack = |arrays: &[&dyn DeviceRows]| packer.pack(arrays, &mut stream).unwrap_err();
    assert!(matches!(pack(&[&bytes]), Error::LengthMismatch { .. }));
    assert!(matches!(pack(&[&bytes, &bytes.slice(..8)]), Error::LengthMismatch { .. }));
    assert!(matches!(pack(&[&bytes, &bytes]), Error::TooManyItems { .. }));
    assert!(pack(&[&bytes.slice(..8), &bytes.slice(1..9)]).to_string().contains("aligned"));
    Ok(())
}
