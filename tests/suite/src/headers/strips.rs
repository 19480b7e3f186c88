//! Tests of `StripReader` and `StripWriter`, through `tests/kernels/strip_probes.cuh`.

use fastrand::Rng;
use warpbits::Order::{Lsb, Msb};
use warpbits::half::{bf16, f16};
use warpbits::{BitReader, BitWriter, Error, Input, Order, Stream, index_len};

use super::{Launch, Runner, misuse_reason};

/// A strip's order, width and number of fields.
type Shape = (Order, u32, usize);

const WHOLE_BYTES: [Shape; 6] =
    [(Lsb, 3, 32), (Msb, 3, 8), (Msb, 4, 32), (Lsb, 1, 16), (Lsb, 32, 2), (Msb, 23, 8)];
const ONLY_READ: [Shape; 2] = [(Lsb, 10, 6), (Msb, 7, 6)];

/// A launch with a thread for each strip, and at least one more.
fn launch(verb: &str, (order, width, len): Shape, count: usize) -> Launch {
    let (name, blocks) = (format!("{verb}_{order}_{width}x{len}"), (count / len + 1) / 32 + 1);
    Launch { name, blocks: blocks as u32, threads: 32, count: count as u64, ..Launch::default() }
}

fn reading(shape: Shape, count: usize, input: Stream, input_start: u64) -> Launch {
    let launch = launch("read", shape, count);
    let data = vec![u64::MAX; launch.blocks as usize * 32 * shape.2 * 4];
    Launch { input, input_start, data, ..launch }
}

/// What the probe leaves for a field.
fn cells(field: u64, width: u32) -> [u64; 4] {
    let signed = (field << (64 - width)).cast_signed() >> (64 - width);
    let numbers = [field as f64, signed as f64];
    // Rounding to odd first keeps the second rounding right.
    let odd = numbers.map(|number| {
        let dropped = number.to_bits() & ((1 << 29) - 1);
        f64::from_bits((number.to_bits() - dropped) | (u64::from(dropped != 0) << 29)) as f32
    });
    let halves =
        [odd.map(|n| f16::from_f32(n).to_bits()), odd.map(|n| bf16::from_f32(n).to_bits())];
    let (floats, halves) = (bytemuck::cast(numbers.map(|n| n as f32)), bytemuck::cast(halves));
    [signed.cast_unsigned() << 32 | field, floats, halves, halves]
}

fn check_reading(run: Runner<'_>, rng: &mut Rng, shape: Shape, start: u64, count: usize) {
    let (order, width, _) = shape;
    let end = start + count as u64 * u64::from(width);
    // The stream sometimes goes on after the fields.
    let bit_len = end + rng.u64(..2) * 77;
    let input = Stream::new((0..800 + end / 8).map(|_| rng.u8(..)).collect(), bit_len).unwrap();
    let outcome = run(&reading(shape, count, input.clone(), start));
    assert_eq!(outcome.read_end, Ok(end), "{shape:?}");
    let mut reader = BitReader::new(Input::from(&input).at(start), order);
    for (item, found) in outcome.data.chunks(4).enumerate() {
        let field = if item < count { reader.get(width).unwrap() } else { 0 };
        assert_eq!(found, cells(field, width), "{shape:?} from {start}, item {item}");
    }
}

pub fn are_read_as_any_type(run: Runner<'_>) {
    let rng = &mut Rng::with_seed(21);
    for shape @ (_, _, len) in WHOLE_BYTES.into_iter().chain(ONLY_READ) {
        // One of the whole-word starts is aligned, wherever the stream's memory lies.
        let starts = [0, 32, 64, 96, 8, 13].map(|start| (start, 40 * len + rng.usize(..len)));
        for (start, count) in starts.into_iter().chain([(0, 0), (5, 1), (0, len), (0, 3 * len)]) {
            check_reading(run, rng, shape, start, count);
        }
    }
}

fn writing(shape: Shape, values: &[i64], start_bits: u64, index_len: usize) -> Launch {
    let header = Stream::new(vec![0xa7; 16], start_bits).unwrap();
    let word_len = (start_bits as usize + values.len() * shape.1 as usize).div_ceil(32);
    let data = values.iter().map(|value| value.cast_unsigned()).chain(vec![7; index_len]).collect();
    Launch {
        header,
        word_len,
        data,
        option: index_len as u64,
        ..launch("write", shape, values.len())
    }
}

fn check_writing(run: Runner<'_>, rng: &mut Rng, shape: Shape, start: u64, count: usize) {
    let (order, width, _) = shape;
    let values: Vec<_> = (0..count).map(|_| rng.i64(..) >> (64 - width)).collect();
    let has_index = count == 0 || count > 4096;
    let launch = writing(shape, &values, start, if has_index { index_len(count) } else { 0 });
    let mut writer = BitWriter::append_to(launch.header.clone(), order);
    values.iter().for_each(|&value| writer.put_signed(value, width).unwrap());
    let outcome = run(&launch);
    assert!(outcome.first.unwrap() == writer.finish(), "{shape:?}: {count} from {start}");
    let items = (0..count).step_by(4096).chain([count]).filter(|_| has_index);
    let index = items.map(|item| start + item as u64 * u64::from(width));
    assert_eq!(outcome.data[count..], Vec::from_iter(index), "{shape:?}");
}

pub fn are_written_from_any_byte(run: Runner<'_>) {
    let rng = &mut Rng::with_seed(22);
    for shape @ (_, _, len) in WHOLE_BYTES {
        let starts = [0, 32, 64, 96, 8, 48].map(|start| (start, 40 * len + rng.usize(..len)));
        let edges = [(0, 0), (8, 0), (24, 1), (0, len), (8, 8192), (0, 8193)];
        for (start, count) in starts.into_iter().chain(edges) {
            check_writing(run, rng, shape, start, count);
        }
    }
}

pub fn check_random(run: Runner<'_>, rng: &mut Rng) {
    let (start, count) =
        (rng.u64(..4) * 32 + rng.u64(..2) * rng.u64(..32), rng.usize(..5000) >> rng.u32(..9));
    let written = WHOLE_BYTES[rng.usize(..WHOLE_BYTES.len())];
    check_writing(run, rng, written, start / 8 * 8, count);
    let read = if rng.bool() { written } else { ONLY_READ[rng.usize(..ONLY_READ.len())] };
    check_reading(run, rng, read, start, count);
}

pub fn faults_are_reported(run: Runner<'_>) {
    let shape = (Msb, 3, 8);
    let short = run(&reading(shape, 900, Stream::new(vec![0xff; 400], 2699).unwrap(), 0));
    assert!(matches!(short.read_end, Err(Error::StreamTooShort { needed_bits: 2700, .. })));
    assert!(short.data.iter().all(|&cell| cell == 0));
    let vast = Launch { count: u64::MAX, ..reading(shape, 900, Stream::default(), 0) };
    assert!(matches!(run(&vast).read_end, Err(Error::StreamTooShort { .. })));

    let mut values = vec![-4; 900];
    let good = writing(shape, &values, 0, 0);
    let small = run(&Launch { word_len: 84, ..good.clone() }).first;
    assert!(matches!(small, Err(Error::OutputTooSmall { needed_bits: 2700, .. })));
    assert!(misuse_reason(run(&Launch { blocks: 3, ..good }).first).contains("last tile"));
    assert!(misuse_reason(run(&writing(shape, &values, 3, 0)).first).contains("whole bytes"));
    assert!(misuse_reason(run(&writing(shape, &values, 0, 1)).first).contains("2 entries"));
    for item in [899, 301] {
        values[item] = 4;
        let outcome = run(&writing(shape, &values, 0, 0)).first;
        assert!(
            matches!(outcome, Err(Error::ValueDoesNotFit { index, .. }) if index == item as u64)
        );
    }
    values[403] = 1 << 40;
    assert!(misuse_reason(run(&writing(shape, &values, 0, 0)).first).contains("item 403 "));
}
