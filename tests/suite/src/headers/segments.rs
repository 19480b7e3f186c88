//! Tests segments whose items are so long that their sums overflow the 32 bits that the headers
//! normally use.

use fastrand::Rng;
use warpbits::{Error, Order};

use super::{Launch, Runner, header};

/// No output could hold them, so the size that the error names is what is checked.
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
