//! Tests of bare streams, of ranges of a packed array, and of reading a file without unpacking it.

use std::io::Cursor;

use warpbits::ElementType::{F32, U8, U16};
use warpbits::array::{self, Array, Bare, Device, Options, Packed, View, ViewMut};
use warpbits::{ErrorKind, Format, Order, Padding, Result, Segments};

use super::{FLOAT_LAYOUTS, Test, bytes_of, layout, wave};

pub(super) const TESTS: &[(&str, Test)] = &[
    ("make_bare_streams", make_bare_streams),
    ("are_read_from_a_bare_code_at_any_offset", are_read_from_a_bare_code_at_any_offset),
    ("are_unpacked_by_range", are_unpacked_by_range),
    ("are_read_still_packed", are_read_still_packed),
];

fn make_bare_streams(device: Device) -> Result<()> {
    let widths: Vec<u8> = (0..9001).map(|index| (index % 17) as u8).collect();
    let values: Vec<u16> = widths.iter().map(|&width| ((1u32 << width) / 3) as u16).collect();
    let (there, widths_there) =
        (Array::copy_of(&values, device)?, Array::copy_of(&widths, device)?);
    let (fixed, ragged) = (layout("u15"), Segments::ragged([0, 9000, 1], Padding::WORD)?);
    for segments in [ragged, Segments::equal(7, Padding::BYTE.with_ones())?] {
        for (bare, format) in [
            (Bare::new(&fixed), Format::from(&fixed)),
            (Bare::widths(&widths_there, Order::Msb)?, Format::widths(&widths, Order::Msb)),
        ] {
            let (expected, offsets) = warpbits::pack_segments(&values, format, &segments)?;
            let (bare, mut back) =
                (bare.segments(&segments), Array::zeros(device, &[U16], &[9001])?);
            let stream = bare.pack(&there)?;
            let mut bytes = vec![0u8; expected.as_bytes().len()];
            ViewMut::from(&mut bytes).copy_from(stream.view())?;
            assert_eq!((&bytes[..], stream.offsets()), (expected.as_bytes(), &offsets[..]));
            assert_eq!(bare.unpack_into(stream.view(), 0, &mut back)?, stream.bit_len());
            assert_eq!(bytes_of(&back)?, bytes_of(&there)?);
        }
    }
    let (too_few, short) = (vec![16u8; 9000], Segments::ragged([9000], Padding::BYTE)?);
    for bare in [Bare::widths(&too_few, Order::Lsb)?, Bare::new(&fixed).segments(&short)] {
        assert_eq!(bare.pack(&there).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    assert!(Bare::widths(&values, Order::Lsb).is_err());
    Ok(())
}

fn are_read_from_a_bare_code_at_any_offset(device: Device) -> Result<()> {
    let (values, code) = (Vec::from_iter((0..5000).map(|index| index as u8)), layout("u8/rice5"));
    let mut bytes = vec![0xff; 8191];
    let end = warpbits::pack_into(&values, &code, warpbits::Output::new(&mut bytes).at(13))?;
    let (stream, mut back) =
        (Array::copy_of(&bytes, device)?, Array::zeros(device, &[U8], &[5000])?);
    assert_eq!(Bare::new(&code).unpack_into(&stream, 13, &mut back)?, end);
    assert_eq!(bytes_of(&back)?, values);
    let error = Bare::new(&code).unpack_into(&bytes[..99], 13, &mut back).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidData);
    Ok(())
}

fn are_unpacked_by_range(device: Device) -> Result<()> {
    let values = Array::copy_of(&wave(20_001), device)?;
    for text in FLOAT_LAYOUTS {
        let from_batch = array::pack_batch(&[(&values).into()], &layout(text))?.remove(0)?;
        let single = array::pack(&values, &layout(text))?;
        let whole = bytes_of(&single.unpack()?)?;
        for packed in [single.to_device(Device::Cpu)?.to_device(device)?, single, from_batch] {
            for items in [0..1, 4096..8192, 5000..13_000, 20_000..20_001, 20_001..20_001] {
                let mut part = Array::zeros(device, &[F32], &[items.len() as u64])?;
                packed.unpack_range_into(items.start as u64, &mut part)?;
                assert!(
                    bytes_of(&part)? == whole[4 * items.start..4 * items.end],
                    "{text}, {items:?}"
                );
            }
            for first in [20_000, u64::MAX] {
                let error = packed.unpack_range_into(first, &mut vec![0f32; 2]).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::InvalidArgument);
            }
        }
    }
    Ok(())
}

fn are_read_still_packed(device: Device) -> Result<()> {
    let values = wave(9000);
    for (text, order) in
        FLOAT_LAYOUTS.into_iter().flat_map(|text| [(text, Order::Lsb), (text, Order::Msb)])
    {
        // The odd lengths leave chunks that end inside a byte, or in a short frame.
        for chunk_len in [1, 1001, 2048] {
            let options = Options::new(layout(text).with_order(order)).with_chunk_len(chunk_len);
            let file =
                array::write(Vec::new(), View::new(&values).with_shape(&[90, 100])?, options)?;
            let (packed, expected) =
                (Packed::read(Cursor::new(&file))?, array::read(Cursor::new(&file))?);
            let packed = packed.to_device(device)?;
            let (back, rewritten) = (packed.unpack()?, packed.write(Vec::new())?);
            assert_eq!((back.shape(), bytes_of(&back)?), (expected.shape(), bytes_of(&expected)?));
            assert_eq!(bytes_of(&array::read(Cursor::new(&rewritten))?)?, bytes_of(&expected)?);
            assert!(
                rewritten == file || (packed.header().layout().is_adaptive() && chunk_len != 2048)
            );
            assert!(Packed::read(Cursor::new(&file[..file.len() - 1])).is_err());
        }
    }
    Ok(())
}
