//! Tests of fitting a layout, packing and unpacking in memory through the `array` module.

use warpbits::ElementType::{self, F32, F64, U8, U16};
use warpbits::array::{self, Array, Device, Options, View, ViewMut};
use warpbits::{Error, ErrorKind, Layout, Result, Rows};

use super::{FLOAT_LAYOUTS, Test, bytes_of, layout, on_device, wave};

pub(super) const TESTS: &[(&str, Test)] = &[
    ("give_the_typed_calls_bytes", give_the_typed_calls_bytes),
    ("of_every_element_type", of_every_element_type),
    ("are_fitted_to_their_data", are_fitted_to_their_data),
    ("keep_a_fill", keep_a_fill),
    ("of_records", of_records),
    ("need_no_alignment", need_no_alignment),
    ("in_a_code_longer_than_the_values", in_a_code_longer_than_the_values),
    ("in_a_batch_are_each_as_if_alone", in_a_batch_are_each_as_if_alone),
    ("in_a_batch_fail_alone", in_a_batch_fail_alone),
    ("name_what_is_wrong", name_what_is_wrong),
];

fn give_the_typed_calls_bytes(device: Device) -> Result<()> {
    for (text, len) in
        FLOAT_LAYOUTS.into_iter().flat_map(|text| [0, 1, 4097, 70_000].map(|len| (text, len)))
    {
        let values = wave(len);
        let there = Array::copy_of(&values, device)?;
        let packed = array::pack(&there, &layout(text))?;
        let fitted = packed.header().layout();
        let stream = warpbits::pack(&values, fitted)?;
        assert_eq!((packed.device(), &*packed.stream()?), (device, &stream), "{text}, {len}");
        assert!(stream.as_bytes().len() as u64 <= array::max_stream_bytes(fitted, F32, len));

        // The work, the stream and the result may each lie elsewhere.
        let expected: Vec<f32> = warpbits::unpack(&stream, fitted, len)?;
        let sent = array::pack(&values, Options::new(layout(text)).with_device(device))?;
        let fetched = array::pack(&there, Options::new(layout(text)).with_device(Device::Cpu))?;
        for packed in [fetched.to_device(device)?, sent.to_device(Device::Cpu)?, sent, packed] {
            assert_eq!(*packed.stream()?, stream);
            assert_eq!(bytes_of(&packed.unpack()?)?, bytemuck::cast_slice::<_, u8>(&expected));
            let (mut here, mut there) =
                (vec![0f32; len], Array::zeros(device, &[F32], &[len as u64])?);
            packed.unpack_into(&mut here)?;
            packed.unpack_into(&mut there)?;
            assert!(here == expected && bytes_of(&there)? == bytemuck::cast_slice::<_, u8>(&here));
        }
    }
    Ok(())
}

fn of_every_element_type(device: Device) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let bytes: Vec<u8> = (0..8 * 3000).map(|_| rng.u8(..)).collect();
    for &element in ElementType::ALL {
        let there = on_device(&bytes, &[element], device)?;
        let shape = [3, there.shape()[0] / 3];
        let back =
            array::pack(View::from(&there).with_shape(&shape)?, &Layout::lossless())?.unpack()?;
        assert_eq!(
            (back.elements(), back.shape(), back.device()),
            (&[element][..], &shape[..], device)
        );
        assert_eq!(bytes_of(&back)?, bytes);
    }
    let scalar = array::pack(
        View::new(&[7u8]).with_shape(&[])?,
        Options::new(layout("u3")).with_device(device),
    )?
    .unpack()?;
    assert_eq!((scalar.shape(), bytes_of(&scalar)?), (&[][..], vec![7]));
    Ok(())
}

fn are_fitted_to_their_data(device: Device) -> Result<()> {
    let values = Array::copy_of(&vec![-2.0f64, f64::INFINITY, 6.0, f64::NAN, 1e20], device)?;
    let fitted = |text, fill| -> Result<String> {
        Ok(array::fit(&values, Options::new(layout(text)).with_fill(fill))?.layout().to_string())
    };
    assert_eq!(fitted("q9+nan", 1e20)?, "q9:-2..6+nan");
    assert_eq!(fitted("q9", 1e20)?, "q9:-2..6");
    assert_eq!(fitted("rel:0.125", 1e20)?, "abs:1");
    assert_eq!(fitted("q9", f64::NAN)?, "q9:-2..1e20");

    let symbols = Array::copy_of(&vec![1u16, 1, 1, 1, 2, 3], device)?;
    assert_eq!(array::pack(&symbols, &layout("u2/huffman"))?.bit_len(), 8);
    Ok(())
}

fn keep_a_fill(device: Device) -> Result<()> {
    let mut values = wave(300_000);
    values.iter_mut().step_by(7).for_each(|value| *value = -999.9);
    let there = Array::copy_of(&values, device)?;
    for text in ["q9+nan", "q7+nan/huffman", "rel:1e-3"] {
        let options = Options::new(layout(text)).with_fill(-999.9);
        let packed = array::pack(&there, options.clone())?;
        let bound = packed.header().layout().max_error(F32).unwrap() as f32;
        assert!(bound < 0.5, "{text}: the fill has stretched the range");
        let file = array::write(Vec::new(), &there, options)?;
        assert_eq!(file, packed.write(Vec::new())?);
        for back in [packed.unpack()?, array::read(std::io::Cursor::new(file))?] {
            let back: Vec<f32> = bytemuck::pod_collect_to_vec(&bytes_of(&back)?);
            let is_kept =
                |(&x, &y): (&f32, &f32)| if x == -999.9 { y == x } else { (x - y).abs() <= bound };
            assert!(values.iter().zip(&back).all(is_kept), "{text}");
        }
    }
    Ok(())
}

fn of_records(device: Device) -> Result<()> {
    let pairs = Array::copy_of(&vec![0.0f32, 10.0, 3.0, 40.0, 1.0, 20.0], device)?;
    let packed = array::pack(View::from(&pairs).with_shape(&[3, 2])?, &layout("q2,q2"))?;
    assert_eq!(
        (packed.header().layout(), packed.header().shape()),
        (&layout("q2:0..3,q2:10..40"), Some(&[3][..]))
    );
    let back = packed.unpack()?;
    assert_eq!((back.shape(), bytes_of(&back)?), (&[3, 2][..], bytes_of(&pairs)?));
    let flat = array::pack(&pairs, &layout("q2,q2")).unwrap_err().to_string();
    assert!(flat.contains("last axis"), "{flat}");

    let row = |id: u8, height: f64| [&[id][..], &height.to_ne_bytes()].concat();
    let rows = [row(3, -1.0), row(9, 14.0)].concat();
    let packed = array::pack(&on_device(&rows, &[U8, F64], device)?, &layout("u4,q4"))?;
    let stream = warpbits::pack_records(&[Rows::new(&rows, &[U8, F64])], &layout("u4,q4:-1..14"))?;
    let back = packed.unpack()?;
    assert_eq!(
        (&*packed.stream()?, back.elements(), bytes_of(&back)?),
        (&stream, &[U8, F64][..], rows)
    );
    Ok(())
}

fn need_no_alignment(device: Device) -> Result<()> {
    let values = wave(5000);
    let (mut words, len) = (vec![0u64; 2501], 4 * values.len());
    let odd = &mut bytemuck::cast_slice_mut::<_, u8>(&mut words)[1..][..len];
    for text in FLOAT_LAYOUTS {
        odd.copy_from_slice(bytemuck::cast_slice(&values));
        let expected = array::pack(&values, &layout(text))?;
        let packed = array::pack(
            View::from_bytes(odd, &[F32])?,
            Options::new(layout(text)).with_device(device),
        )?;
        assert_eq!(packed.stream()?, expected.stream()?);
        packed.unpack_into(ViewMut::from_bytes(odd, &[F32])?)?;
        assert_eq!(odd, expected.unpack()?.as_bytes()?);
    }
    Ok(())
}

fn in_a_code_longer_than_the_values(device: Device) -> Result<()> {
    let packed = array::pack(&Array::copy_of(&vec![200u8; 1000], device)?, &layout("u8/rice0"))?;
    assert_eq!((packed.bit_len(), bytes_of(&packed.unpack()?)?), (201_000, vec![200; 1000]));
    Ok(())
}

fn name_what_is_wrong(device: Device) -> Result<()> {
    let mut values = vec![1u16; 600_000];
    values[590_000] = 8;
    let there = Array::copy_of(&values, device)?;
    let cause = |error: Error| (error.kind(), error.index());
    for text in ["u3", "u3/eg0", "u3/huffman"] {
        let misfit = (ErrorKind::InvalidValue, Some(590_000));
        assert_eq!(cause(array::pack(&there, &layout(text)).unwrap_err()), misfit);
        assert_eq!(cause(array::write(Vec::new(), &there, &layout(text)).unwrap_err()), misfit);
    }
    let unsuitable = array::pack(&there, &layout("rel:0.1")).unwrap_err();
    assert!(
        unsuitable.kind() == ErrorKind::UnsuitableElement
            && unsuitable.to_string().contains("rel:0.1")
    );

    let packed = array::pack(&there, &layout("u4"))?;
    for refused in [
        packed.unpack_into(&mut vec![0i16; 600_000]),
        packed.unpack_into(&mut vec![0u16; 599_999]),
        array::pack(&there, Options::new(layout("u4")).with_fill(1.0)).map(drop),
        View::from_bytes(&[0; 3], &[U16]).map(drop),
        View::from_bytes(&[], &[]).map(drop),
        View::new(&[0u8; 6]).with_shape(&[2, 4]).map(drop),
        View::new(&[0u8; 0]).with_shape(&[1 << 32, 1 << 32]).map(drop),
    ] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    let vast = Array::zeros(device, &[F64], &[1 << 30, 1 << 25]);
    assert_eq!(vast.unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}

fn in_a_batch_are_each_as_if_alone(device: Device) -> Result<()> {
    let mut pages = [5000, 0, 1, 40_000].map(wave);
    pages[3][7] = -999.0;
    let there: Vec<_> =
        pages.iter().map(|page| Array::copy_of(page, device)).collect::<Result<_>>()?;
    // The last array stays on the host.
    let views: Vec<_> = there[..3]
        .iter()
        .map(View::from)
        .chain([View::new(&pages[3]).with_shape(&[200, 200])?])
        .collect();
    for text in ["q9+nan", "q7+nan/huffman", "u7+nan/rice0", "rel:1e-3", "lossless"] {
        let options = Options::new(layout(text)).with_fill(-999.0);
        let fitted = array::fit(&pages.concat(), options.clone())?;
        let packed: Vec<_> =
            array::pack_batch(&views, options)?.into_iter().collect::<Result<_>>()?;
        let arrays = array::unpack_batch(packed.iter().rev())?;
        for ((view, packed), back) in views.iter().zip(&packed).zip(arrays.into_iter().rev()) {
            let alone =
                array::pack(view.clone(), Options::new(fitted.layout().clone()).with_fill(-999.0))?;
            assert_eq!(
                (packed.device(), packed.header(), packed.stream()?),
                (device, alone.header(), alone.stream()?)
            );
            let (back, expected) = (back?, bytes_of(&alone.unpack()?)?);
            assert_eq!((back.device(), back.shape()), (device, view.shape()));
            assert!(
                bytes_of(&back)? == expected && bytes_of(&packed.unpack()?)? == expected,
                "{text}"
            );
        }
    }
    Ok(())
}

fn in_a_batch_fail_alone(device: Device) -> Result<()> {
    let pages = [vec![1u8, 2], vec![3, 3, 9], vec![3]];
    let views: Vec<_> = pages.iter().map(View::from).collect();
    for text in ["u3", "u3/huffman"] {
        let packed = array::pack_batch(&views, Options::new(layout(text)).with_device(device))?;
        assert_eq!(packed[1].as_ref().unwrap_err().index(), Some(2));
        let arrays = array::unpack_batch(packed.iter().flatten())?.into_iter();
        assert_eq!(
            arrays.map(|array| bytes_of(&array?)).collect::<Result<Vec<_>>>()?,
            [&pages[0][..], &pages[2]]
        );
    }
    let mixed = array::pack_batch(&[views[0].clone(), View::new(&[1u16])], &layout("u3"));
    assert_eq!(mixed.unwrap_err().kind(), ErrorKind::InvalidArgument);
    let [narrow, wide] = ["u3", "u4"].map(|text| array::pack(&pages[0], &layout(text)));
    assert_eq!(
        array::unpack_batch([&narrow?, &wide?]).unwrap_err().kind(),
        ErrorKind::InvalidArgument
    );
    Ok(())
}
