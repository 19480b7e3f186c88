//! Tests of `IndexBuilder`, through `tests/kernels/index_probes.cuh`.

use fastrand::Rng;
use warpbits::Order::{Lsb, Msb};
use warpbits::{BitWriter, Error, Input, Layout, Order, Result, Stream};
use warpbits::{build_index, code_index_len, index_len};

use super::{Launch, Runner, header, misuse_reason, runs};

/// A launch of a probe that leaves an index of `len` entries as its data.
fn launch(name: &str, threads: u32, blocks: u32, count: usize, len: usize, option: u32) -> Launch {
    Launch {
        name: name.into(),
        blocks,
        threads,
        count: count as u64,
        data: vec![u64::MAX; len],
        option: (len as u64) << 8 | u64::from(option),
        scratch_tiles: blocks as usize,
        ..Launch::default()
    }
}

fn built(run: Runner<'_>, launch: &Launch) -> Result<Vec<u64>> {
    let outcome = run(launch);
    let end_bit = outcome.read_end?;
    assert_eq!(outcome.data[index_len(launch.count as usize) - 1], end_bit);
    Ok(outcome.data)
}

fn rice_launch(order: Order, rice_order: u32, blocks: u32, count: usize) -> Launch {
    let (name, threads) = (format!("index_rice_{order}"), if order == Lsb { 32 } else { 96 });
    launch(&name, threads, blocks, count, code_index_len(count), rice_order)
}

/// Stretches of codes of every kind: usual ones, very long ones, and those in which a walk from a
/// wrong place never falls into step.
fn rice_stream(rng: &mut Rng, order: Order, rice_order: u32, start: u32, count: usize) -> Stream {
    let mut writer = BitWriter::append_to(header(order, start), order);
    let (mut kind, stretch_len) = (0, rng.usize(1..=count.max(1)));
    for item in 0..count {
        kind = if item % stretch_len == 0 { rng.u32(..4) } else { kind };
        let all_ones = (1 << rice_order) - 1;
        let number = match kind {
            0 => all_ones,
            1 if rng.u32(..300) == 0 => (rng.u64(..70_000) << rice_order) & 0xffff_ffff,
            _ => (rng.u64(..3) << rice_order | rng.u64(..=all_ones)) & 0xffff_ffff,
        };
        writer.put_rice(number, rice_order).unwrap();
    }
    writer.finish()
}

/// Cuts or overwrites some of the stream, one time in three.
fn perhaps_damaged(rng: &mut Rng, stream: Stream) -> Stream {
    let (bit_len, mut bytes) = (stream.bit_len(), stream.into_bytes());
    let first = rng.usize(..=bytes.len());
    match rng.u32(..6) {
        0 => return Stream::new(bytes, rng.u64(..=bit_len)).unwrap(),
        1 => bytes[first..].iter_mut().take(rng.usize(1..900)).for_each(|byte| *byte = 0),
        _ => {}
    }
    Stream::new(bytes, bit_len).unwrap()
}

/// Builds the index of a random stream of codes, and requires the CPU's entries or its error.
/// Returns whether there was an index.
pub fn check_codes(run: Runner<'_>, rng: &mut Rng, max_count: usize) -> bool {
    let (order, rice_order) = ([Lsb, Msb][rng.usize(..2)], [0, 2, 4, 13, 31][rng.usize(..5)]);
    let (start, written) = (rng.u32(..60), rng.usize(..=max_count) >> (4 * rng.u32(..3)));
    let stream = rice_stream(rng, order, rice_order, start, written);
    let input = perhaps_damaged(rng, stream);
    let count = if rng.u32(..4) == 0 { rng.usize(..=written) } else { written };
    let layout = Layout::unsigned(32).and_then(|field| field.with_rice(rice_order)).unwrap();
    let wanted =
        build_index::<u32>(Input::from(&input).at(start.into()), &layout.with_order(order), count);
    let blocks = [1, 2, 7, 40][rng.usize(..4)];
    let launch = Launch {
        input,
        input_start: start.into(),
        ..rice_launch(order, rice_order, blocks, count)
    };
    assert_eq!(built(run, &launch), wanted, "{count} codes of order {rice_order}, {blocks} blocks");
    wanted.is_ok()
}

pub fn of_codes(run: Runner<'_>) {
    let rng = &mut Rng::with_seed(31);
    let whole = (0..60).filter(|_| check_codes(run, rng, 30_000)).count();
    assert!((35..60).contains(&whole), "{whole} streams were whole");

    // These codes are so long that the blocks share out only a part of them.
    let (numbers, layout) = ([999u32; 300], "u32/rice0".parse::<Layout>().unwrap());
    let input = warpbits::pack(&numbers, &layout).unwrap();
    let wanted = build_index::<u32>(&input, &layout, 300);
    assert_eq!(built(run, &Launch { input, ..rice_launch(Lsb, 0, 3, 300) }), wanted);
}

/// What `IndexFrames` must make of a stream: its index, or nothing if the frames are not all there.
fn walk_frames(bytes: &[u8], start: usize, lead_bytes: usize, count: usize) -> Option<Vec<u64>> {
    let (mut byte, mut index) = (start, Vec::new());
    for frame in 0..count.div_ceil(1024) {
        index.extend((frame % 4 == 0).then_some(8 * byte as u64));
        let lead = bytes.get(byte..byte + lead_bytes)?;
        let byte_len = lead.iter().fold(0, |len, &byte| len << 8 | usize::from(byte));
        byte += Some(byte_len).filter(|&len| (1..=600).contains(&len) && len != 77)?;
    }
    index.push(8 * byte as u64);
    (byte <= bytes.len()).then_some(index)
}

/// Builds the index of a random stream of frames. With a length of one byte, nearly every place
/// seems to start a frame. Returns whether there was an index.
pub fn check_frames(run: Runner<'_>, rng: &mut Rng, max_frames: usize) -> bool {
    let (start, lead_bytes) = (rng.usize(..9), [1, 2, 5][rng.usize(..3)]);
    let (frame_count, longest) =
        (rng.usize(..=max_frames), if lead_bytes == 1 { 255 } else { 600 });
    let (mut bytes, constant_len) = (vec![0; start], rng.bool().then(|| rng.usize(5..70)));
    for frame in 0..frame_count {
        let constant_len = constant_len.filter(|_| frame / 100 % 2 == 0);
        let byte_len = constant_len.unwrap_or_else(|| rng.usize(78..=longest));
        bytes.extend(&(byte_len as u64).to_be_bytes()[8 - lead_bytes..]);
        // A frame of constant length is filled with that length, so that false walks never end.
        let filler = |_| constant_len.map_or_else(|| rng.u8(..), |len| len as u8);
        bytes.extend((lead_bytes..byte_len).map(filler));
    }
    let bit_len = 8 * bytes.len() as u64;
    let input = perhaps_damaged(rng, Stream::new(bytes, bit_len).unwrap());
    let count = (1024 * frame_count).saturating_sub(rng.usize(..9000));
    let whole_bytes = &input.as_bytes()[..(input.bit_len() / 8) as usize];
    let wanted = walk_frames(whole_bytes, start, lead_bytes, count);
    let blocks = [1, 2, 7, 40][rng.usize(..4)];
    let launch = launch("index_frames", 64, blocks, count, index_len(count), 8 * lead_bytes as u32);
    match (built(run, &Launch { input, input_start: 8 * start as u64, ..launch }), &wanted) {
        (Err(Error::DamagedFrame { .. } | Error::StreamTooShort { .. }), None) => {}
        (found, _) => assert_eq!(Some(found), wanted.clone().map(Ok), "{blocks} blocks"),
    }
    wanted.is_some()
}

pub fn of_frames(run: Runner<'_>) {
    let rng = &mut Rng::with_seed(32);
    let whole = (0..60).filter(|_| check_frames(run, rng, 900)).count();
    assert!((30..60).contains(&whole), "{whole} streams were whole");

    // These frames do not store their lengths.
    let ((input, index), count) = (runs::encode(Lsb, &runs::random_lanes(rng, 2000)), 64 * 2000);
    let launch = Launch { input, ..launch("index_runs", 32, 3, count, index.len(), 0) };
    assert_eq!(built(run, &launch), Ok(index));
}

pub fn faults_are_reported(run: Runner<'_>) {
    let input = rice_stream(&mut Rng::with_seed(33), Lsb, 2, 0, 5000);
    let good = Launch { input, ..rice_launch(Lsb, 2, 5, 5000) };
    let reason = |launch| misuse_reason(run(&launch).read_end);
    assert!(reason(Launch { scratch_tiles: 4, ..good.clone() }).contains("5 tiles"));
    assert!(reason(Launch { option: 22 << 8 | 2, ..good.clone() }).contains("23 entries"));
    let too_few = Launch { threads: 64, input: good.input, ..rice_launch(Msb, 2, 5, 5000) };
    assert!(reason(too_few).contains("thread count"));

    let input = Stream::new(vec![2, 0, 2, 0, 77, 0], 48).unwrap();
    let frames = Launch { input, ..launch("index_frames", 64, 2, 3000, 2, 8) };
    assert!(matches!(run(&frames).read_end, Err(Error::DamagedFrame { index: 2048, .. })));
    assert!(reason(Launch { input_start: 3, ..frames.clone() }).contains("whole bytes"));
    let cut = run(&Launch { input: Stream::new(vec![2, 0, 9], 24).unwrap(), ..frames }).read_end;
    assert!(matches!(cut, Err(Error::StreamTooShort { needed_bits: 88, .. })));
}
