//! Tests of `PrefixTable`, `PrefixDecoder` and `RangeReader`, through the `Prefix` probes.

use fastrand::Rng;
use warpbits::Order::{Lsb, Msb};
use warpbits::{Error, Layout, Order, Padding, PrefixCode, Segments, Stream};

use super::{Launch, Runner};

fn launch(verb: &str, order: Order, code: &PrefixCode, symbols: &[u16], offsets: &[u64]) -> Launch {
    let table: Vec<u64> = bytemuck::pod_collect_to_vec(&code.table());
    let symbols = symbols.iter().map(|&symbol| symbol.into());
    Launch {
        name: format!("{verb}_prefix_{order}"),
        blocks: offsets.len() as u32 / 32 + 1,
        threads: 32,
        count: symbols.len() as u64,
        option: table.len() as u64,
        word_len: symbols.len() * 2 + 2,
        scratch_tiles: symbols.len() / 64 + 1,
        data: table.into_iter().chain(symbols).chain(offsets.iter().copied()).collect(),
        ..Launch::default()
    }
}

fn packed(order: Order, code: &PrefixCode, symbols: &[u16]) -> (Stream, Vec<u64>) {
    let layout = Layout::unsigned(16).unwrap().with_order(order).with_prefix_code(code.clone());
    let segments = Segments::equal(10, Padding::to_multiple_of(64).unwrap().with_ones());
    warpbits::pack_segments(symbols, &layout.unwrap(), &segments.unwrap()).unwrap()
}

/// Writes and reads random symbols in a random code, and requires the CPU's bytes.
pub fn check(run: Runner<'_>, rng: &mut Rng) {
    let (order, alphabet) = ([Lsb, Msb][rng.usize(..2)], [1, 2, 256, 3000][rng.usize(..4)]);
    let counts: Vec<u64> = (0..alphabet).map(|_| 1 << rng.u32(..40)).collect();
    let code = PrefixCode::from_counts(&counts, rng.u32(12..=32)).unwrap();
    let symbols: Vec<u16> = (0..rng.usize(..700)).map(|_| rng.u16(..alphabet)).collect();
    let (stream, offsets) = packed(order, &code, &symbols);
    let whole = launch("write", order, &code, &symbols, &offsets).data;

    let written = run(&launch("write", order, &code, &symbols, &vec![0; offsets.len()]));
    assert!(written.first.unwrap() == stream && written.data == whole, "{code:?}");
    let (blank, end_bit) = (vec![0; symbols.len()], stream.bit_len());
    let read = run(&Launch { input: stream, ..launch("read", order, &code, &blank, &offsets) });
    assert!(read.read_end == Ok(end_bit) && read.data == whole, "{code:?}");
}

pub fn round_trip(run: Runner<'_>) {
    let rng = &mut Rng::with_seed(41);
    (0..24).for_each(|_| check(run, rng));
}

pub fn faults_are_reported(run: Runner<'_>) {
    // The codewords are 0 and 10, so the ones of the padding are no codeword.
    let (code, mut symbols) = (PrefixCode::from_lengths(&[1, 0, 2]).unwrap(), [2; 30]);
    let (stream, offsets) = packed(Msb, &code, &symbols);
    let read = |offsets: &[u64]| {
        run(&Launch { input: stream.clone(), ..launch("read", Msb, &code, &[0; 30], offsets) })
    };
    assert_eq!((read(&offsets).read_end, &offsets[..]), (Ok(192), &[0, 64, 128, 192][..]));
    let fault = |offsets: [u64; 4]| read(&offsets).read_end.unwrap_err();
    assert!(matches!(fault([0, 66, 128, 192]), Error::InvalidCode { index: 1, .. }));
    assert!(matches!(fault([0, 64, 128, 147]), Error::EndsInsideCode { index: 2, .. }));
    assert!(matches!(fault([0, 64, 128, 127]), Error::InvalidOffset { index: 2, .. }));
    assert!(matches!(fault([0, 64, 128, 193]), Error::StreamTooShort { needed_bits: 193, .. }));

    for absent in [1, 3, u16::MAX] {
        symbols[17] = absent;
        let written = run(&launch("write", Msb, &code, &symbols, &offsets)).first;
        assert!(matches!(written, Err(Error::NoCodeword { index: 17, .. })));
    }
}
