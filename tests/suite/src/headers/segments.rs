//! Tests of segments at the limits of their lengths and of their padding.

use fastrand::Rng;
use warpbits::{Error, Order};

use super::{Launch, Runner, header, misuse_reason};

/// These items are so long that their sums overflow the 32 bits that the headers normally use. No
/// output could hold them, so the size that the error names is what is checked.
pub fn long_items_in_segments(run: Runner<'_>) {
    let mut rng = Rng::with_seed(5);
    for segment_len in [1, 3, 5, 100, 700] {
        for longest in [20, 24, 26, 27, 40] {
            let zeros = |_| rng.u64(..) >> (64 - if rng.u32(..4) == 0 { longest } else { 9 });
            let data: Vec<_> = (0..1501).map(zeros).collect();
            let wanted = data.chunks(segment_len).fold(13, |start, segment| {
                (start + segment.iter().sum::<u64>()).next_multiple_of(32)
            });
            let outcome = run(&Launch {
                name: "padded_zeros".into(),
                blocks: 3,
                threads: 64,
                count: data.len() as u64,
                data,
                option: segment_len as u64,
                header: header(Order::Lsb, 13),
                word_len: 1,
                scratch_tiles: 6,
                ..Launch::default()
            });
            let Err(Error::OutputTooSmall { needed_bits, .. }) = outcome.first else {
                panic!("{:?}", outcome.first)
            };
            assert_eq!(needed_bits, wanted, "{segment_len} items of up to 2^{longest} bits");
        }
    }
}

pub fn padding_has_limits(run: Runner<'_>) {
    let pad = |name: &str, option, zeros| {
        let (name, data, word_len) = (name.into(), vec![zeros], 1 << 16);
        let launch = Launch { name, data, word_len, option, count: 2, ..Launch::default() };
        run(&Launch { blocks: 1, threads: 32, scratch_tiles: 1, ..launch }).first
    };
    for (name, unit_bits) in [("pad_narrow", 4), ("pad_wide", 4), ("pad_wide", 1 << 20)] {
        assert_eq!(pad(name, unit_bits, 3).unwrap().bit_len(), 2 * unit_bits);
    }
    for (name, unit_bits) in
        [("pad_narrow", 64), ("pad_wide", 0), ("pad_wide", 24), ("pad_wide", 1 << 21)]
    {
        assert!(misuse_reason(pad(name, unit_bits, 3)).contains("PaddingUnits"), "{unit_bits}");
    }
    // Lengths saturate sooner with wide padding, and must not wrap.
    for zeros in [1 << 40, 1 << 41, 1 << 44] {
        let needed = pad("pad_wide", 256, zeros);
        assert!(
            matches!(needed, Err(Error::OutputTooSmall { needed_bits, .. }) if needed_bits >= 2 * zeros)
        );
    }
}
