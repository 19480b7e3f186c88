//! Tests of `Writer::write_packed`, which cuts a stream that is already packed into chunks.

use warpbits::ElementType::{F32, F64, U32};
use warpbits::file::{Header, Writer, smallest_code};
use warpbits::{Error, Layout, Order, Result, Stream, build_index, pack};

use crate::file_of;

const COUNT: usize = 13_001;

fn noise(count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(5);
    (0..count).map(|_| (random.f32().powi(4) * 30.0).round()).collect()
}

fn header_of(text: &str, order: Order, chunk_len: usize) -> Header {
    let mut layout = text.parse::<Layout>().unwrap().with_order(order);
    if layout.needs_prefix_code() {
        let counts = warpbits::histogram(&noise(COUNT), &layout.clone().without_code()).unwrap();
        layout = layout.with_prefix_code(smallest_code(&counts).unwrap()).unwrap();
    }
    Header::new(layout, &[F32]).unwrap().with_chunk_len(chunk_len).unwrap()
}

fn indexed(values: &[f32], layout: &Layout) -> (Stream, Vec<u64>) {
    let (stream, count) = (pack(values, layout).unwrap(), values.len() / layout.fields().len());
    let index = build_index::<f32>(&stream, layout, count).unwrap();
    (stream, index)
}

fn cut(header: &Header, stream: &Stream, count: usize, index: Option<&[u64]>) -> Result<Vec<u8>> {
    let mut writer = Writer::new(Vec::new(), header.clone())?;
    writer.write_packed(stream, count, index)?;
    writer.finish()
}

#[track_caller]
fn assert_refused(outcome: Result<Vec<u8>>, reason: &str) {
    let error = outcome.map(drop).expect_err(reason).to_string();
    assert!(error.contains(reason), "{error}");
}

#[test]
fn a_whole_stream_gives_the_file_that_its_values_do() {
    let layouts = ["bits0", "u5", "u5,bits22", "u5/rice1", "u5/huffman", "abs:0.3", "lossless"];
    for (text, order) in layouts.iter().flat_map(|text| [(text, Order::Lsb), (text, Order::Msb)]) {
        for chunk_len in [37, 192, 1001, 1024, 4096, 5120, 20_000] {
            let header = header_of(text, order, chunk_len);
            for count in [0, 1, chunk_len.min(COUNT), 2 * chunk_len.min(5120), COUNT] {
                let values = noise(count * header.elements().len());
                let (stream, mut index) = indexed(&values, header.layout());
                index.extend([u64::MAX; 3]);
                let expected = file_of(header.clone(), &values);
                for index in [None, Some(&index[..])] {
                    let file = cut(&header, &stream, count, index);
                    if header.layout().is_adaptive() && count > chunk_len && chunk_len < 1024 {
                        assert_refused(file, "a multiple of 1024");
                    } else {
                        assert!(file.unwrap() == expected, "{text} {order} {chunk_len} {count}");
                    }
                }
            }
        }
    }
}

#[test]
fn calls_of_both_kinds_follow_one_another_on_chunk_boundaries() {
    let (header, values) = (header_of("u5/eg0", Order::Msb, 128), noise(1000));
    let write = |ends: [usize; 2]| {
        let mut writer = Writer::new(Vec::new(), header.clone())?;
        writer.write(&values[..ends[0]])?;
        for part in [&values[ends[0]..ends[1]], &[], &values[ends[1]..]] {
            let (stream, index) = indexed(part, header.layout());
            writer.write_packed(&stream, part.len(), Some(&index))?;
        }
        writer.finish()
    };
    assert!(write([128, 512]).unwrap() == file_of(header.clone(), &values));
    assert_refused(write([100, 512]), "multiples of 128 items");
    assert_refused(write([128, 500]), "multiples of 128 items");
}

#[test]
fn a_run_that_is_too_long_for_the_index_is_decoded() {
    let header = Header::new("u32/rice0".parse().unwrap(), &[U32]).unwrap();
    let (header, mut values) = (header.with_chunk_len(128).unwrap(), vec![2u32; 5000]);
    values[300] = 70_000;
    let stream = pack(&values, header.layout()).unwrap();
    let index = build_index::<u32>(&stream, header.layout(), 5000).unwrap();
    assert!(cut(&header, &stream, 5000, Some(&index)).unwrap() == file_of(header, &values));
}

#[test]
fn a_wrong_count_is_refused() {
    for text in ["u5", "u5/rice1", "lossless"] {
        let header = header_of(text, Order::Lsb, 1024);
        let (stream, index) = indexed(&noise(3000), header.layout());
        for count in [0, 1024, 2999, 3001, 1 << 30, usize::MAX] {
            for index in [None, Some(&index[..])] {
                assert!(cut(&header, &stream, count, index).is_err(), "{text} {count}");
            }
        }
    }
    let shaped = header_of("u0", Order::Lsb, 1).with_shape(&[2]).unwrap();
    assert_refused(cut(&shaped, &Stream::default(), 3, None), "allows 2 in all");
}

#[test]
fn a_false_index_is_refused_or_does_no_harm() {
    let values = noise(9000);
    for text in ["u5", "u5/rice1", "lossless"] {
        let header = header_of(text, Order::Lsb, 5120);
        let ((stream, index), expected) =
            (indexed(&values, header.layout()), file_of(header.clone(), &values));
        let lens = format!("{} index entries or more, but found {}", index.len(), index.len() - 1);
        assert_refused(cut(&header, &stream, 9000, Some(&index[1..])), &lens);
        assert_refused(cut(&header, &stream, 9000, Some(&[0; 99])), "not that of the stream");
        for (entry, right) in index.iter().enumerate() {
            for wrong in [0, right + 1, right ^ 1 << 62, u64::MAX - 1, u64::MAX] {
                let mut index = index.clone();
                index[entry] = wrong;
                let file = cut(&header, &stream, 9000, Some(&index));
                assert!(file.ok().is_none_or(|file| file == expected), "{text} {entry} {wrong}");
            }
        }
    }
    let header = header_of("u5/rice1", Order::Lsb, 5120);
    let (stream, mut index) = indexed(&values, header.layout());
    index[1] += 1;
    let outcome = cut(&header, &stream, 9000, Some(&index));
    assert!(matches!(outcome, Err(Error::IndexMismatch { index: 4096, .. })));
}

#[test]
fn a_code_in_the_other_order_is_refused() {
    // Runs of zeros can read the same in both orders, so the first ones show nothing.
    let mut values = noise(COUNT);
    values[..2000].fill(0.0);
    for text in ["u5/rice0", "u5/rice2", "u5/eg0", "u5/huffman"] {
        let (stream, index) = indexed(&values, header_of(text, Order::Msb, 1).layout());
        let header = header_of(text, Order::Lsb, 1 << 18);
        assert_refused(cut(&header, &stream, COUNT, Some(&index)), "in lsb order");
    }
}

#[test]
fn frames_that_a_reader_would_refuse_are_refused() {
    let (header, values) = (header_of("lossless", Order::Lsb, 2048), noise(1500));
    let part = pack(&values, header.layout()).unwrap();
    let appended = Stream::new(part.as_bytes().repeat(2), 2 * part.bit_len()).unwrap();
    assert_refused(cut(&header, &appended, 3000, None), "hold 1500 values, not 2048");

    let floats = pack(&[1.5f32, 7.25, 1e9], header.layout()).unwrap();
    let doubles = Header::new(Layout::lossless(), &[F64]).unwrap();
    assert_refused(cut(&doubles, &floats, 3, None), "not the header's f64 elements");
}
