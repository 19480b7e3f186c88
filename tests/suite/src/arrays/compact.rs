//! Arrays in the compact layouts: their files, their batches and their bare streams. It also tests regions.

use std::io::Cursor;
use std::ops::Range;

use fastrand::Rng;
use warpbits::array::{self, Array, Bare, Device, Options, Packed, View, ViewMut};
use warpbits::file::{Header, Reader, Writer};
use warpbits::{ElementType, Result, reference};

use super::{Test, bytes_of, layout, on_device};
use crate::compact::data::{Data, Holes};
use crate::compact::generate::field;

pub const TESTS: &[(&str, Test)] = &[
    ("compact_files_are_the_arrays_stream", files),
    ("compact_chunks_hold_whole_bands", chunks),
    ("compact_batches_take_any_shapes", batches),
    ("compact_lossless_keeps_every_type", every_type),
    ("regions_are_boxes_of_the_whole", regions),
    ("regions_are_read_from_a_batch", regions_of_a_batch),
    ("regions_touch_only_their_tiles", only_their_tiles),
];

fn hills(shape: &[u64]) -> Vec<f32> {
    field(shape, 0.1, 1e-3, &mut Rng::with_seed(1))
        .into_iter()
        .map(|value| 50.0 + 40.0 * value as f32)
        .collect()
}

fn files(device: Device) -> Result<()> {
    // The first has several chunks, and bands that threads share.
    for shape in [&[38, 150, 140][..], &[700, 450], &[3000, 3], &[0, 5], &[]] {
        let values = hills(shape);
        let array = Array::copy_of(View::new(&values).with_shape(shape)?, device)?;
        let packed = array::pack(&array, &layout("rel:1e-3/compact"))?;
        let fitted = packed.header().layout();
        let stream = reference::pack(&values, fitted)?;
        let wanted = reference::unpack::<f32>(&stream, fitted, values.len())?;
        assert!(
            *packed.stream()? == stream
                && bytes_of(&packed.unpack()?)? == bytemuck::cast_slice(&wanted)
        );

        let file = packed.write(Vec::new())?;
        assert!(array::write(Vec::new(), &array, &layout("rel:1e-3/compact"))? == file);
        assert!(array::read(Cursor::new(&file))?.values::<f32>()? == wanted);
        let read = Packed::read(Cursor::new(&file))?.to_device(device)?;
        let last_third = values.len() * 2 / 3..values.len();
        let mut part = vec![0.0f32; last_third.len()];
        read.unpack_range_into(last_third.start as u64, &mut part)?;
        assert!(*read.stream()? == stream && part == wanted[last_third]);

        let (shapeless, mut back) = (layout(&fitted.to_string()), Array::copy_of(&array, device)?);
        let bare = Bare::new(&shapeless).pack(&array)?;
        Bare::new(&shapeless).unpack_into(bare.view(), 0, &mut back)?;
        assert!(
            bare.bit_len() == stream.bit_len() && bytes_of(&back)? == bytemuck::cast_slice(&wanted)
        );
    }
    Ok(())
}

fn chunks(_: Device) -> Result<()> {
    let flat = Header::new(layout("abs:0.1/compact"), &[ElementType::F64])?;
    let large = flat.clone().with_shape(&[1000, 1000, 1000])?;
    assert_eq!(Some(large.chunk_len()), large.layout().band_len());
    assert!(Reader::new(&Writer::new(Vec::new(), flat.clone())?.finish()?[..]).is_ok());
    let error = flat.clone().with_chunk_len(8192).unwrap_err();
    assert!(error.to_string().contains("whole bands of 7680"), "{error}");

    // Two streams with short bands have as many tiles as the whole, but not its tiles.
    let values = Vec::from_iter(hills(&[5000]).into_iter().map(f64::from));
    let half = warpbits::pack(&values, flat.layout())?;
    let joined = warpbits::Stream::new(half.as_bytes().repeat(2), 2 * half.bit_len())?;
    assert!(Writer::new(Vec::new(), flat)?.write_packed(&joined, 10_000, None).is_err());
    Ok(())
}

fn batches(device: Device) -> Result<()> {
    let shapes: [&[u64]; 5] = [&[90, 100], &[9000], &[90, 100], &[0], &[20, 21, 22]];
    let arrays = shapes.map(|shape| {
        Array::copy_of(View::new(&hills(shape)).with_shape(shape).unwrap(), device).unwrap()
    });
    let packed = array::pack_batch(&arrays.each_ref().map(View::from), &layout("abs:0.1/compact"))?;
    let unpacked = array::unpack_batch(packed.iter().flatten())?;
    assert_eq!(unpacked.len(), arrays.len());
    for ((array, packed), unpacked) in arrays.iter().zip(packed).zip(unpacked) {
        let alone = array::pack(array, &layout("abs:0.1/compact"))?;
        assert!(
            packed?.stream()? == alone.stream()?
                && bytes_of(&unpacked?)? == bytes_of(&alone.unpack()?)?
        );
    }
    Ok(())
}

/// Each type goes through a batch, a file and a region of both, and must keep every bit.
fn every_type(device: Device) -> Result<()> {
    let (rng, lossless) = (&mut Rng::with_seed(3), layout("lossless/compact"));
    let kinds: [(Data, Holes, &[u64]); 4] = [
        (Data::Signed, Holes::Land(30), &[21, 30, 37]),
        (Data::Weights, Holes::Strays, &[96, 104]),
        (Data::Decimal(1), Holes::Zeros, &[3000, 3]),
        (Data::Patches(4), Holes::None, &[70, 9]),
    ];
    for &element in ElementType::ALL {
        let sources = kinds.map(|(data, holes, shape)| {
            let mut patterns = data.patterns(element, shape, rng);
            holes.punch(&mut patterns, element, shape, rng);
            let bytes = |pattern: u64| pattern.to_le_bytes().into_iter().take(element.byte_len());
            (Vec::from_iter(patterns.into_iter().flat_map(bytes)), shape)
        });
        let mut arrays = Vec::new();
        for (bytes, shape) in &sources {
            let view = View::from_bytes(bytes, &[element])?.with_shape(shape)?;
            arrays.push(Array::copy_of(view, device)?);
        }
        let packed = array::pack_batch(&Vec::from_iter(arrays.iter().map(View::from)), &lossless)?;
        let unpacked = array::unpack_batch(packed.iter().flatten())?;
        assert_eq!(unpacked.len(), sources.len());
        for (at, (packed, unpacked)) in packed.into_iter().zip(unpacked).enumerate() {
            let (packed, (bytes, shape)) = (packed?, &sources[at]);
            let file = packed.write(Vec::new())?;
            let on_cpu = Array::copy_of(&arrays[at], Device::Cpu)?;
            assert!(file == array::write(Vec::new(), &on_cpu, &lossless)?, "{element} {shape:?}");
            assert!(bytes_of(&unpacked?)? == *bytes, "{element} {shape:?}");
            assert!(bytes_of(&array::read(Cursor::new(&file))?)? == *bytes, "{element} {shape:?}");

            let ranges = [shape[0] / 2..shape[0] - 1, 1..3];
            let wanted = cut(bytes, shape, &ranges);
            assert!(bytes_of(&array::read_region(Cursor::new(&file), &ranges)?)? == wanted);
            let mut part = on_device(&vec![0; wanted.len()], &[element], device)?;
            Packed::read(Cursor::new(&file))?
                .to_device(device)?
                .unpack_region_into(&ranges, &mut part)?;
            assert!(bytes_of(&part)? == wanted, "{element} {shape:?}");
        }
    }
    Ok(())
}

fn cut<T: Clone>(values: &[T], shape: &[u64], ranges: &[Range<u64>]) -> Vec<T> {
    let Some(range) = ranges.first() else { return values.to_vec() };
    let len = values.len() / shape[0] as usize;
    range
        .clone()
        .flat_map(|at| cut(&values[at as usize * len..][..len], &shape[1..], &ranges[1..]))
        .collect()
}

fn regions(device: Device) -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    for (text, shape) in [
        ("abs:0.1/compact", &[90, 40, 50][..]),
        ("abs:0.1/compact", &[9000, 3]),
        ("abs:0.1/compact", &[3, 4, 50, 60]),
        ("lossless/compact", &[40, 30, 50]),
        ("abs:0.1", &[90, 40, 50]),
        ("q9+nan", &[2000, 77]),
        ("u7/rice4", &[9000]),
        ("mxfp8", &[100, 77]),
    ] {
        let values = hills(shape);
        let view = View::new(&values).with_shape(shape)?;
        let chunk_len =
            array::fit(view.clone(), &layout(text))?.layout().band_len().unwrap_or(2048);
        let packed = array::pack(
            view,
            Options::new(layout(text)).with_chunk_len(chunk_len).with_device(device),
        )?;
        let file = packed.write(Vec::new())?;
        let whole = array::read(Cursor::new(&file))?;
        for _ in 0..12 {
            let range =
                |&len: &u64| Some(rng.u64(..len)).map(|start| start..rng.u64(start..=len)).unwrap();
            let mut ranges = Vec::from_iter(shape.iter().map(range));
            ranges.truncate(rng.usize(..=shape.len() + 1));
            let wanted = cut(whole.values()?, shape, &ranges);
            let mut part = vec![0.0f32; wanted.len()];
            packed.unpack_region_into(&ranges, &mut part)?;
            assert!(
                part == wanted
                    && array::read_region(Cursor::new(&file), &ranges)?.values::<f32>()? == wanted,
                "{text} {ranges:?}"
            );
        }
        let mut there = Array::zeros(device, &[ElementType::F32], shape)?;
        array::read_region_into(&mut Reader::new(Cursor::new(&file))?, &[], &mut there)?;
        assert!(bytes_of(&there)? == whole.as_bytes()?, "{text}");
        let error = array::read_region(Cursor::new(&file), &[0..1, 0..10_000]).unwrap_err();
        assert!(error.to_string().contains("is not a region"), "{error}");
    }
    Ok(())
}

/// A batch on a GPU keeps no index for these layouts. The region is long enough to be read in pieces otherwise.
fn regions_of_a_batch(device: Device) -> Result<()> {
    let (shape, ranges) = ([3000, 100], [10..3000, 7..9]);
    let values = hills(&shape);
    let array = Array::copy_of(View::new(&values).with_shape(&shape)?, device)?;
    for text in ["lossless", "lossless/compact"] {
        let packed = array::pack_batch(&[(&array).into()], &layout(text))?.remove(0)?;
        let mut part = Array::zeros(device, &[ElementType::F32], &[2990, 2])?;
        packed.unpack_region_into(&ranges, &mut part)?;
        assert!(bytes_of(&part)? == bytemuck::cast_slice(&cut(&values, &shape, &ranges)), "{text}");
    }
    Ok(())
}

fn only_their_tiles(_: Device) -> Result<()> {
    let (values, mut corner) = (hills(&[70, 400]), [0.0f32; 4]);
    let packed =
        array::pack(View::new(&values).with_shape(&[70, 400])?, &layout("abs:0.1/compact"))?;
    let (stream, header) = (packed.stream()?, packed.header());
    // A kind of body that does not exist damages the last tile, in a file whose checksums are sound.
    let (index, mut bytes) = (
        warpbits::build_index::<f32>(&*stream, header.layout(), values.len())?,
        stream.as_bytes().to_vec(),
    );
    bytes[index[index.len() - 2] as usize / 8 + 1] |= 0xc0;
    let mut writer = Writer::new(Vec::new(), header.clone())?;
    writer.write_packed(&warpbits::Stream::new(bytes, stream.bit_len())?, values.len(), None)?;
    let file = writer.finish()?;
    let mut reader = Reader::new(Cursor::new(&file))?;
    array::read_region_into(&mut reader, &[0..2, 0..2], ViewMut::new(&mut corner))?;
    assert!((corner[3] - values[401]).abs() <= 0.1);
    assert!(
        array::read_region_into(&mut reader, &[0..2, 398..400], ViewMut::new(&mut corner)).is_err()
    );
    Ok(())
}
