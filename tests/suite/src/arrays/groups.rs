//! Arrays in the group layouts: their files, their ranges, and their codes and scales.

use std::io::Cursor;

use warpbits::array::{self, Array, Device, Options, Packed};
use warpbits::{ElementType, Result};

use super::{Test, bytes_of, layout, wave};

pub const TESTS: &[(&str, Test)] = &[
    ("in_groups_go_through_files_and_ranges", files_and_ranges),
    ("in_groups_are_two_plain_arrays", two_arrays),
];

const LAYOUTS: [&str; 3] = ["mxfp6", "nvfp4", "group128:u3@bf16"];

fn files_and_ranges(device: Device) -> Result<()> {
    let values = wave(5003);
    let array = Array::copy_of(&values, device)?;
    for text in LAYOUTS {
        let options = Options::from(&layout(text)).with_chunk_len(1280);
        let packed = array::pack(&array, options.clone())?;
        let stream = warpbits::reference::pack(&values, packed.header().layout())?;
        let wanted = warpbits::reference::unpack::<f32>(&stream, packed.header().layout(), 5003)?;
        assert_eq!(*packed.stream()?, stream);

        let file = packed.write(Vec::new())?;
        assert_eq!(array::write(Vec::new(), &array, options.clone())?, file);
        assert_eq!(array::read(Cursor::new(&file))?.values::<f32>()?, wanted);
        let read = Packed::read(Cursor::new(&file))?.to_device(device)?;
        assert_eq!(*read.stream()?, stream);
        for range in [0..5003, 1..2, 128..256, 1279..2700, 4990..5003] {
            let mut part = vec![0.0f32; range.len()];
            read.unpack_range_into(range.start as u64, &mut part)?;
            assert_eq!(part, wanted[range]);
        }
        let error = array::pack(&array, options.with_chunk_len(1001)).unwrap_err();
        assert!(error.to_string().contains("whole groups"), "{error}");
    }
    Ok(())
}

fn two_arrays(device: Device) -> Result<()> {
    let array = Array::copy_of(&wave(1001), device)?;
    let forms: [(_, _, &[u64]); 3] = [
        (751, ElementType::U8, &[32]),
        (501, ElementType::U8, &[63]),
        (376, ElementType::Bf16, &[8, 2]),
    ];
    for (text, (code_bytes, element, shape)) in LAYOUTS.into_iter().zip(forms) {
        let packed = array::pack(&array, &layout(text))?;
        let (codes, scales) = packed.groups()?;
        assert_eq!(codes.shape(), [code_bytes]);
        assert_eq!((scales.elements(), scales.shape()), (&[element][..], shape));

        let header = packed.header().clone();
        let joined = Packed::from_groups(header.clone(), codes.clone(), scales.clone())?;
        assert_eq!(joined.device(), device);
        assert_eq!(bytes_of(&joined.unpack()?)?, bytes_of(&packed.unpack()?)?);
        let error = Packed::from_groups(header, codes.clone(), codes).unwrap_err();
        assert!(error.to_string().contains("bytes of scales"), "{error}");
    }
    assert!(array::pack(&array, Options::from(&layout("nvfp4")).with_fill(-9999.0)).is_err());
    assert!(array::pack(&array, &layout("u7"))?.groups().is_err());
    Ok(())
}
