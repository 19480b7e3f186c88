//! Tests of writing and reading `.wb` files through the `array` module.

use std::fs;
use std::io::Cursor;

use warpbits::ElementType::F32;
use warpbits::array::{self, Array, Device, Options, View};
use warpbits::file::{Reader, Writer};
use warpbits::{Error, ErrorKind, Result};

use super::{FLOAT_LAYOUTS, Test, bytes_of, layout, wave};

pub(super) const TESTS: &[(&str, Test)] = &[
    ("make_the_writers_file", make_the_writers_file),
    ("are_read_by_range", are_read_by_range),
    ("in_damaged_files_are_refused", in_damaged_files_are_refused),
    ("replace_a_file_only_when_whole", replace_a_file_only_when_whole),
];

fn read_on(device: Device, file: &[u8], first: u64, len: u64) -> Result<Vec<u8>> {
    let mut array = Array::zeros(device, &[F32], &[len])?;
    array::read_range_into(&mut Reader::new(Cursor::new(file))?, first, &mut array)?;
    bytes_of(&array)
}

fn make_the_writers_file(device: Device) -> Result<()> {
    for (text, shape) in
        FLOAT_LAYOUTS.into_iter().flat_map(|text| [[0, 5], [70, 301]].map(|shape| (text, shape)))
    {
        let values = wave((shape[0] * shape[1]) as usize);
        let there = Array::copy_of(&values, device)?;
        let (view, options) = (
            View::from(&there).with_shape(&shape)?,
            Options::new(layout(text)).with_chunk_len(4096),
        );
        let mut writer = Writer::new(Vec::new(), array::fit(view.clone(), options.clone())?)?;
        writer.write(&values)?;
        let file = writer.finish()?;
        assert!(array::write(Vec::new(), view.clone(), options.clone())? == file, "{text}");
        assert!(array::pack(view, options)?.write(Vec::new())? == file, "{text}");

        let (expected, back) =
            (Reader::new(&file[..])?.read_to_end::<f32>()?, array::read(Cursor::new(&file))?);
        assert_eq!((back.shape(), back.values::<f32>()?), (&shape[..], &expected[..]));
        assert_eq!(read_on(device, &file, 0, values.len() as u64)?, back.as_bytes()?);
    }
    Ok(())
}

fn are_read_by_range(device: Device) -> Result<()> {
    for text in ["q9", "u7/rice4", "abs:0.01"] {
        // Chunks of this length end inside a byte, a run and a frame.
        let options = Options::new(layout(text)).with_chunk_len(1001).with_device(device);
        let file = array::write(Vec::new(), &wave(5000), options)?;
        let whole = array::read(Cursor::new(&file))?;
        for (start, end) in
            [(0, 0), (0, 1), (1000, 1002), (1001, 2002), (3, 4999), (4999, 5000), (5000, 5000)]
        {
            let expected = &whole.as_bytes()?[4 * start as usize..4 * end as usize];
            assert_eq!(array::read_range(Cursor::new(&file), start..end)?.as_bytes()?, expected);
            assert_eq!(read_on(device, &file, start, end - start)?, expected);
        }
        for (start, end) in [(0, 5001), (5001, 5001), (3, 2), (0, u64::MAX)] {
            let refusal = array::read_range(Cursor::new(&file), start..end).unwrap_err();
            assert_eq!(refusal.kind(), ErrorKind::InvalidArgument);
        }
    }
    Ok(())
}

fn in_damaged_files_are_refused(device: Device) -> Result<()> {
    let file =
        array::write(Vec::new(), &wave(40), Options::new(layout("abs:0.1")).with_chunk_len(10))?;
    for at in 0..file.len() {
        let mut changed = file.clone();
        changed[at] ^= 4;
        for damaged in [&file[..at], &changed, &[&file[..], &file[..=at.min(9)]].concat()] {
            assert_eq!(
                array::read(Cursor::new(damaged)).unwrap_err().kind(),
                ErrorKind::InvalidData
            );
            assert_eq!(read_on(device, damaged, 0, 40).unwrap_err().kind(), ErrorKind::InvalidData);
        }
    }

    // A header that claims four petabytes is refused as damage, so no memory was asked for.
    let header = warpbits::file::Header::new(layout("lossless"), &[F32])?.with_shape(&[1 << 50])?;
    let mut vast = Vec::new();
    drop(Writer::new(&mut vast, header)?);
    assert!(matches!(array::read(Cursor::new(vast)), Err(Error::DamagedChunk { chunk: 0, .. })));
    Ok(())
}

fn replace_a_file_only_when_whole(device: Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("field.wb");
    let options = Options::new(layout("u3")).with_chunk_len(2).with_device(device);
    array::save(&path, &vec![1u8, 2, 3], options.clone())?;
    assert!(array::save(&path, &vec![4u8, 5, 6, 7, 8], options.clone()).is_err());
    assert_eq!(array::load(&path)?.values::<u8>()?, [1, 2, 3]);
    array::save(&path, &vec![4u8], options.clone())?;
    assert_eq!(
        (array::load(&path)?.values::<u8>()?, fs::read_dir(&folder)?.count()),
        (&[4][..], 1)
    );

    let absent = folder.path().join("absent").join("field.wb");
    for error in
        [array::load(&absent).unwrap_err(), array::save(&absent, &vec![4u8], options).unwrap_err()]
    {
        assert!(error.kind() == ErrorKind::Io && error.to_string().contains("absent"), "{error}");
    }
    Ok(())
}
