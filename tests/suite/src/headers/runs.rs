//! Tests of frames that hold runs of codes, through `tests/kernels/run_probes.cuh`.

use std::array::from_fn;

use fastrand::Rng;
use warpbits::Order::{Lsb, Msb};
use warpbits::{BitWriter, Error, Order, Padding, Stream};

use super::{Launch, Runner, misuse_reason};

/// A Rice order, and nine numbers.
type Lane = [u64; 10];

const GROWS: u64 = 1;
const FRAME_TOO_SHORT: u64 = 2;

/// Mostly codes that are short enough to go in pairs, with some that are not.
pub(super) fn random_lanes(rng: &mut Rng, count: usize) -> Vec<Lane> {
    let lane = |_| {
        let order = if rng.bool() { rng.u64(..5) } else { rng.u64(..32) };
        let mut number = || {
            let zeros = if rng.u32(..12) == 0 { rng.u64(..90) } else { rng.u64(..4) };
            (zeros << order | rng.u64(..1 << order)) & 0xffff_ffff
        };
        from_fn(|cell| if cell == 0 { order } else { number() })
    };
    (0..count).map(lane).collect()
}

/// The stream and its index.
pub(super) fn encode(order: Order, lanes: &[Lane]) -> (Stream, Vec<u64>) {
    let (mut writer, mut index) = (BitWriter::new(order), Vec::new());
    for (number, frame) in lanes.chunks(32).enumerate() {
        index.extend((number % 2 == 0).then(|| writer.bit_len()));
        let length = |lane: &Lane| lane[1..].iter().map(|n| (n >> lane[0]) + 1 + lane[0]).sum();
        let orders: [u64; 32] = from_fn(|lane| frame.get(lane).map_or(0, |lane| lane[0]));
        let lengths: [u64; 32] = from_fn(|lane| frame.get(lane).map_or(0, length));
        let shortest = *lengths.iter().min().unwrap();
        let width = 64 - (lengths.iter().max().unwrap() - shortest).leading_zeros();
        let lead =
            orders.map(|order| (order, 5)).into_iter().chain([(shortest, 24), (width.into(), 8)]);
        for (value, width) in lead.chain(lengths.map(|length| (length - shortest, width))) {
            writer.put(value, width).unwrap();
        }
        for lane in frame {
            lane[1..].iter().for_each(|&number| writer.put_rice(number, lane[0] as u32).unwrap());
        }
        writer.pad(Padding::BYTE);
    }
    index.push(writer.bit_len());
    (writer.finish(), index)
}

fn launch(verb: &str, order: Order, lanes: &[Lane], index: &[u64]) -> Launch {
    let tiles = lanes.len().div_ceil(64).max(1);
    Launch {
        name: format!("{verb}_runs_{order}"),
        blocks: tiles as u32,
        threads: 64,
        count: 64 * lanes.len() as u64,
        data: [lanes.as_flattened(), index].concat(),
        word_len: 20_000,
        scratch_tiles: tiles,
        ..Launch::default()
    }
}

fn reading(order: Order, lane_count: usize, (input, index): (Stream, Vec<u64>)) -> Launch {
    Launch { input, ..launch("read", order, &vec![[0; 10]; lane_count], &index) }
}

fn check(run: Runner<'_>, order: Order, lanes: &[Lane]) {
    let (stream, index) = encode(order, lanes);
    let data = [lanes.as_flattened(), &index].concat();
    let written = run(&launch("write", order, lanes, &vec![0; index.len()]));
    assert!(written.first.unwrap() == stream, "{} lanes, {order}", lanes.len());
    let end = stream.bit_len();
    let read = run(&reading(order, lanes.len(), (stream, index)));
    assert_eq!(read.read_end, Ok(end));
    assert!(written.data == data && read.data == data, "{} lanes, {order}", lanes.len());
}

pub fn round_trip(run: Runner<'_>) {
    let rng = &mut Rng::with_seed(20);
    for order in [Lsb, Msb] {
        let extremes =
            [vec![[0; 10]; 32], vec![from_fn(|cell| if cell == 0 { 31 } else { 0xffff_ffff }); 64]];
        let random = [0, 1, 33, 700].map(|count| random_lanes(rng, count));
        random.iter().chain(&extremes).for_each(|lanes| check(run, order, lanes));
    }
}

/// Checks random lanes, and then reads their stream with one byte changed. If that read succeeds,
/// it must end where the stream does.
pub fn check_random(run: Runner<'_>, rng: &mut Rng) {
    let (order, count) = ([Lsb, Msb][rng.usize(..2)], rng.usize(1..200));
    let lanes = random_lanes(rng, count);
    check(run, order, &lanes);
    let (stream, index) = encode(order, &lanes);
    let (bit_len, mut bytes) = (stream.bit_len(), stream.into_bytes());
    bytes[rng.usize(..bit_len as usize / 8)] = rng.u8(..);
    let read = run(&reading(order, count, (Stream::new(bytes, bit_len).unwrap(), index)));
    assert!(read.read_end.is_err() || read.read_end == Ok(bit_len));
}

pub fn faults_are_reported(run: Runner<'_>) {
    let mut lanes = random_lanes(&mut Rng::with_seed(64), 64);
    let write = |lanes: &[Lane], option| {
        run(&Launch { option, ..launch("write", Msb, lanes, &[0; 2]) }).first
    };
    assert!(misuse_reason(write(&lanes, GROWS)).contains("item 128 "));
    assert!(misuse_reason(write(&lanes, FRAME_TOO_SHORT)).contains("item 0 "));
    let (stream, index) = encode(Msb, &lanes);
    let good = reading(Msb, 64, (stream.clone(), index));
    let read = |option| run(&Launch { option, ..good.clone() }).read_end;
    assert!(matches!(read(GROWS), Err(Error::DamagedFrame { index: 2048, .. })));
    assert!(matches!(read(FRAME_TOO_SHORT), Err(Error::DamagedFrame { index: 0, .. })));

    // Any change to the first table moves a run or the frame's end. Its width is at bit 184.
    for bit in 160..192 + 32 * usize::from(stream.as_bytes()[23]) {
        let mut bytes = stream.as_bytes().to_vec();
        bytes[bit / 8] ^= 0x80 >> (bit % 8);
        let input = Stream::new(bytes, stream.bit_len()).unwrap();
        assert!(run(&Launch { input, ..good.clone() }).read_end.is_err(), "bit {bit}");
    }

    lanes[40] = [0, 0xffff_ffff, 1, 0, 0, 0, 0, 0, 0, 0];
    assert!(matches!(write(&lanes, 0), Err(Error::CodeTooLong { index: 2560, .. })));
    lanes[40][1] = 1 << 24;
    assert!(misuse_reason(write(&lanes, 0)).contains("the queue needs"));
}
