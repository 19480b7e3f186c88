//! Tests that what is written to a file is read back, and that wrong calls are refused.

use std::cell::Cell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

use warpbits::ElementType::{F32, U8, U16};
use warpbits::file::{Header, Reader, Writer};
use warpbits::{Error, Layout, Order, Overflow, Rounding, Rows, RowsMut, Stream};

use crate::{counting, file_of, small_header};

#[test]
fn any_count_comes_back_whole_and_in_every_range() {
    for layout in ["u9", "lossless"] {
        for count in [0, 1, 4, 5, 6, 10, 13] {
            let values = counting(count);
            let shaped = small_header(layout).with_shape(&[count as u64, 1]).unwrap();
            for header in [small_header(layout), shaped] {
                let file = file_of(header.clone(), &values);
                let mut reader = Reader::new(&file[..]).unwrap();
                assert_eq!((reader.header(), reader.totals()), (&header, None));
                assert_eq!(reader.read_to_end::<u16>().unwrap(), values);
                let totals = reader.totals().unwrap();
                assert_eq!((totals.item_count, totals.byte_len), (count as u64, file.len() as u64));

                // A file may start anywhere in its input.
                let mut input = Cursor::new([b"before", &file[..]].concat());
                input.set_position(6);
                let mut reader = Reader::new(input).unwrap();
                assert_eq!(reader.read_totals(), Ok(totals));
                assert_eq!(reader.read_to_end::<u16>().unwrap(), values);
                for (start, end) in
                    (0..=count).flat_map(|end| (0..=end).map(move |start| (start, end)))
                {
                    assert_eq!(
                        reader.read_range::<u16>(start as u64..end as u64).unwrap(),
                        values[start..end]
                    );
                }
                assert!(reader.read_range::<u16>(0..count as u64 + 1).is_err());
            }
        }
    }
}

#[test]
fn the_bytes_do_not_depend_on_how_the_values_arrive() {
    let (header, values) = (small_header("u9,u7"), counting(26));
    let whole = file_of(header.clone(), &values);
    for step in [1, 3, 10, 11] {
        let mut writer = Writer::new(Vec::new(), header.clone()).unwrap();
        values.chunks(step).try_for_each(|part| writer.write(part)).unwrap();
        assert_eq!(writer.finish().unwrap(), whole);
    }
    let mut writer = Writer::new(Vec::new(), header.clone()).unwrap();
    for part in values.chunks(10) {
        writer
            .write_packed(&warpbits::pack(part, header.layout()).unwrap(), part.len() / 2, None)
            .unwrap();
    }
    assert_eq!(writer.finish().unwrap(), whole);
}

#[test]
fn bits_after_a_chunks_end_are_written_as_zeros() {
    for (order, byte) in [(Order::Lsb, 0b1111_1101), (Order::Msb, 0b1011_1111)] {
        let header = Header::new(Layout::unsigned(3).unwrap().with_order(order), &[U8]).unwrap();
        let mut writer = Writer::new(Vec::new(), header.clone()).unwrap();
        writer.write_packed(&Stream::new(vec![byte], 3).unwrap(), 1, None).unwrap();
        assert_eq!(writer.finish().unwrap(), file_of(header, &[5u8]));
    }
}

#[test]
fn the_header_keeps_all_that_it_was_given() {
    let layout: Layout = "u3,q4:0..14+nan".parse().unwrap();
    let layout = layout
        .with_order(Order::Msb)
        .with_rounding(Rounding::Floor)
        .with_overflow(Overflow::Saturate);
    let header = Header::new(layout.clone(), &[U8, F32])
        .unwrap()
        .with_shape(&[])
        .unwrap()
        .with_fill(1e20)
        .unwrap();
    let mut row = [&[5][..], &1e20f32.to_ne_bytes()].concat();
    assert_eq!(header.fill_to_nan(RowsMut::new(&mut row, header.elements())), Ok(0));
    let stream = warpbits::pack_records(&[Rows::new(&row, header.elements())], &layout).unwrap();
    let mut writer = Writer::new(Vec::new(), header.clone()).unwrap();
    writer.write_packed(&stream, 1, None).unwrap();
    let file = writer.finish().unwrap();

    let mut reader = Reader::new(&file[..]).unwrap();
    assert_eq!(reader.header(), &header);
    assert!(matches!(reader.read_to_end::<u8>(), Err(Error::Misuse { .. })));
    assert_eq!(reader.read_packed().unwrap().unwrap().stream.as_bytes(), [0b1011_1110]);

    let booleans = Header::new("u1".parse().unwrap(), &[U8]).unwrap().with_booleans().unwrap();
    assert!(Reader::new(&file_of(booleans, &[1u8])[..]).unwrap().header().is_boolean());

    let parts = Header::new("bits9".parse().unwrap(), &[F32]).unwrap().with_shape(&[1, 2]).unwrap();
    let file = file_of(parts.with_complex().unwrap(), &[1f32, 2.0]);
    assert!(Reader::new(&file[..]).unwrap().header().is_complex());
}

#[test]
fn a_fill_value_takes_the_code_for_nan() {
    let header =
        Header::new("u4+nan,bits32".parse().unwrap(), &[F32]).unwrap().with_fill(-999.0).unwrap();
    let file = file_of(header, &[-999.0f32, -999.0, 7.0, 0.5, f32::NAN, 1.0]);
    let values = Reader::new(&file[..]).unwrap().read_to_end::<f32>().unwrap();
    assert_eq!(values, [-999.0, -999.0, 7.0, 0.5, -999.0, 1.0]);
}

#[test]
fn fill_values_are_changed_only_in_rows_of_the_headers_types() {
    let plain = Header::new("u4+nan,u4+nan".parse().unwrap(), &[F32]).unwrap();
    let header = plain.clone().with_fill(-999.0).unwrap();
    let mut values = [f32::NAN, -999.0, 1.0, 2.0];
    assert_eq!(header.fill_to_nan(&mut values[..]), Ok(1));
    assert_eq!(header.nan_to_fill(RowsMut::new(&mut values, &[F32, F32])), Ok(()));
    assert_eq!(values, [-999.0, -999.0, 1.0, 2.0]);

    for header in [plain, header] {
        let mut doubles = [f64::MAX, -999.0];
        let error = header.nan_to_fill(&mut doubles[..]).unwrap_err();
        assert_eq!(error.to_string(), "the file holds f32,f32 elements, not f64");
        assert_eq!(doubles, [f64::MAX, -999.0]);
        assert!(header.fill_to_nan(&mut values[..3]).is_err());
        assert!(header.fill_to_nan(RowsMut::new(&mut values, &[])).is_err());
    }
}

#[test]
fn a_stream_prints_only_its_start() {
    let short = Stream::new(vec![0xfd, 0x0f], 12).unwrap();
    assert_eq!(format!("{short:?}"), "Stream { bit_len: 12, bytes: [fd 0f] }");
    let long = Stream::new(vec![7; 1 << 20], 8 << 20).unwrap();
    for text in [format!("{long:#?}"), format!("{:?}", warpbits::Input::from(&long))] {
        assert!(text.len() < 250 && text.contains("07 07 and 1048544 more]"), "{text}");
    }
}

#[test]
fn headers_outside_the_limits_are_refused() {
    let header = small_header("u9");
    let floats = Header::new("u9+nan".parse().unwrap(), &[F32]).unwrap();
    for refused in [
        Header::new("q9".parse().unwrap(), &[F32]),
        Header::new("u9".parse().unwrap(), &[U8]),
        Header::new("u9,u9,u9".parse().unwrap(), &[U16, U16]),
        header.clone().with_shape(&[1; 65]),
        header.clone().with_shape(&[1 << 32, 1 << 32]),
        header.clone().with_chunk_len(0),
        header.clone().with_chunk_len((8 << 20) + 1),
        header.clone().with_fill(1.0),
        header.clone().with_shape(&[2]).and_then(Header::with_complex),
        header.with_booleans(),
        floats.clone().with_complex(),
        floats.clone().with_shape(&[2]).unwrap().with_complex().unwrap().with_shape(&[3]),
        floats.clone().with_fill(1e300),
        floats.with_fill(f64::NAN),
    ] {
        assert!(refused.is_err(), "{refused:?}");
    }
}

#[test]
fn a_writer_makes_no_file_that_a_reader_would_refuse() {
    let writer = |header| Writer::new(Vec::new(), header).unwrap();
    let shaped = small_header("u9").with_shape(&[7]).unwrap();
    let stream = |count| warpbits::pack(&counting(count), shaped.layout()).unwrap();
    for count in [0, 5, 6, 8, 10] {
        let mut writer = writer(shaped.clone());
        assert!(writer.write(&counting(count)).and_then(|()| writer.finish()).is_err(), "{count}");
    }
    assert!(writer(small_header("u9")).write(&[1u8]).is_err());
    assert!(writer(small_header("u9")).write_packed(&stream(4), 5, None).is_err());
    assert!(writer(shaped.clone()).write_packed(&stream(6), 6, None).is_err());
    let mut after_short = writer(small_header("u9"));
    after_short.write_packed(&stream(4), 4, None).unwrap();
    assert!(after_short.write_packed(&stream(5), 5, None).is_err());
    let mut half_an_item = writer(small_header("u9,u9"));
    half_an_item.write(&counting(3)).unwrap();
    assert!(half_an_item.finish().is_err());

    let mut too_wide = writer(small_header("u5"));
    assert!(matches!(too_wide.write(&counting(20)), Err(Error::ValueDoesNotFit { index: 10, .. })));
    assert!(matches!(too_wide.finish(), Err(Error::ValueDoesNotFit { index: 10, .. })));
    let mut room = [0; 150];
    let mut full = Writer::new(&mut room[..], small_header("u9")).unwrap();
    assert!(matches!(
        full.write(&counting(20)),
        Err(Error::Io { kind: io::ErrorKind::WriteZero, .. })
    ));
}

struct Metered<'a>(Cursor<&'a [u8]>, &'a Cell<usize>);

impl Read for Metered<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read(bytes).inspect(|len| self.1.set(self.1.get() + len))
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}

#[test]
fn a_range_reads_only_its_chunks() {
    let values: Vec<_> = (0..=u16::MAX).collect();
    let file = file_of(small_header("u16").with_chunk_len(1000).unwrap(), &values);
    let read_len = Cell::new(0);
    let mut reader = Reader::new(Metered(Cursor::new(&file), &read_len)).unwrap();
    assert_eq!(reader.read_range::<u16>(40_999..41_001).unwrap(), [40_999, 41_000]);
    assert_eq!(read_len.get(), file.len() - 63 * (32 + 2000) - (32 + 2 * 536));
}

#[test]
fn the_index_stops_growing() {
    for (count, index_bytes) in
        [(1 << 16, 1 << 20), ((1 << 16) + 1, (1 << 19) + 16), ((1 << 17) + 6, (1 << 19) + 32)]
    {
        let values: Vec<_> = (0..count).map(|index| index as u16).collect();
        let header = small_header("u16").with_chunk_len(1).unwrap();
        let (file, empty) = (file_of(header.clone(), &values), file_of::<u16>(header, &[]));
        assert_eq!(file.len(), empty.len() + count * 34 + index_bytes);
        let mut reader = Reader::new(Cursor::new(file)).unwrap();
        assert!(reader.read_to_end::<u16>().unwrap() == values);
        for item in [0, 1, 3, 40_002, count - 1] {
            reader.seek(item as u64).unwrap();
            let chunk = reader.read_packed().unwrap().unwrap();
            assert_eq!((chunk.items.start, chunk.bit_offset), (item as u64, 16 * item as u64));
            assert_eq!(chunk.stream.as_bytes(), values[item].to_le_bytes());
        }
    }
}
