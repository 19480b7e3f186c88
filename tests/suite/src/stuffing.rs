//! Tests that a back end does JPEG's byte stuffing as the reference does.

use std::fmt;

use arbitrary::Unstructured;
use fastrand::Rng;
use warpbits::{Error, Output, Result, Stream, reference};

use super::case::Guarded;
use super::tally::Tally;

#[derive(Clone, Default)]
pub struct Case {
    pub scan: Stream,
    pub offsets: Vec<u64>,
    pub start_bit: u64,
    /// How many words into their allocations the scan and the output lie.
    pub skew: usize,
    /// How many words too small the output is.
    pub missing_words: usize,
}

pub trait Stuffer {
    /// Writes to `output[case.skew..][..word_len]`, and returns the end.
    fn stuff(&self, case: &Case, output: &mut [u32], word_len: usize) -> Result<u64>;

    /// A write zeroes the rest of its last unit of this many bits.
    fn unit_bits(&self) -> u64 {
        32
    }
}

pub struct OnCpu;

impl Stuffer for OnCpu {
    fn stuff(&self, case: &Case, output: &mut [u32], word_len: usize) -> Result<u64> {
        let bytes = bytemuck::cast_slice_mut(&mut output[case.skew..][..word_len]);
        warpbits::stuff_jpeg(&case.scan, &case.offsets, Output::new(bytes).at(case.start_bit))
    }

    fn unit_bits(&self) -> u64 {
        8
    }
}

impl Case {
    /// `offsets` count bytes.
    pub fn new(bytes: &[u8], offsets: &[usize]) -> Self {
        Self {
            scan: Stream::new(bytes.to_vec(), 8 * bytes.len() as u64).unwrap(),
            offsets: offsets.iter().map(|&byte| 8 * byte as u64).collect(),
            ..Self::default()
        }
    }

    /// The scan after `skew` words, with ones after its end and no word to spare.
    pub fn words(&self) -> Vec<u32> {
        let bytes = self.scan.as_bytes();
        let mut words = vec![!0; self.skew + bytes.len().div_ceil(4)];
        bytemuck::cast_slice_mut(&mut words[self.skew..])[..bytes.len()].copy_from_slice(bytes);
        words
    }

    fn by_reference(&self, bytes: &mut [u8]) -> Result<u64> {
        reference::stuff_jpeg(&self.scan, &self.offsets, Output::new(bytes).at(self.start_bit))
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scan, offsets, start_bit, skew, missing_words } = self;
        let (bit_len, offsets) = (scan.bit_len(), format!("{offsets:?}"));
        write!(formatter, "{bit_len} bits at {start_bit}, skew {skew}, ")?;
        write!(formatter, "{missing_words} words short, offsets {offsets:.200}")
    }
}

/// Compares a back end with the reference in a dirty output, and returns the bytes from the start.
pub fn compare(stuffer: &dyn Stuffer, case: &Case) -> Result<Vec<u8>> {
    let needed_bits = match case.by_reference(&mut []) {
        Err(Error::OutputTooSmall { needed_bits, .. }) => needed_bits,
        _ => case.start_bit,
    };
    let promised = 2 * (case.scan.as_bytes().len() + case.offsets.len().saturating_sub(2));
    assert!(needed_bits <= case.start_bit + 8 * promised as u64, "{case:?}");
    let word_len = (needed_bits.div_ceil(32) as usize).saturating_sub(case.missing_words);
    let mut wanted = Guarded::<u32>::dirty(word_len, case.skew);
    let mut found = Guarded::<u32>::dirty(word_len, case.skew);
    let outcome = case.by_reference(bytemuck::cast_slice_mut(wanted.inner()));
    assert_eq!(stuffer.stuff(case, &mut found.all, word_len), outcome, "{case:?}");

    let wanted: &mut [u8] = bytemuck::cast_slice_mut(wanted.inner());
    let bytes: Vec<u8> = bytemuck::cast_slice(found.inner()).to_vec();
    found.into_patterns();
    let start = bytes.len().min(case.start_bit as usize / 8);
    assert_eq!(bytes[..start], wanted[..start], "{case:?}");
    let end_bit = outcome?;
    let end = end_bit.div_ceil(8) as usize;
    wanted[end..end_bit.next_multiple_of(stuffer.unit_bits()) as usize / 8].fill(0);
    let differs = bytes.iter().zip(&*wanted).position(|(left, right)| left != right);
    assert_eq!(differs, None, "{case:?}");
    Ok(bytes[start..end].to_vec())
}

/// Sizes lie around those of a tile, in which each of `threads` has `thread_words`.
pub fn check(stuffer: &dyn Stuffer, (threads, thread_words): (u32, u32), random_cases: u32) {
    let tile_bytes = (4 * threads * thread_words) as usize;
    known_bytes(stuffer);
    edges(stuffer, 4 * thread_words as usize, tile_bytes);
    errors(stuffer, tile_bytes);
    let (mut rng, mut tally) = (Rng::with_seed(5), Tally::default());
    for _ in 0..random_cases {
        let choices: Vec<u8> = (0..64).map(|_| rng.u8(..)).collect();
        let succeeded = check_chosen(stuffer, &mut Unstructured::new(&choices), 5 * tile_bytes);
        tally.note("stuffing", succeeded.unwrap());
    }
    tally.assert_enough_succeeded(&["stuffing"]);
}

fn known_bytes(stuffer: &dyn Stuffer) {
    let stuffed = |bytes: &[u8], offsets: &[usize]| compare(stuffer, &Case::new(bytes, offsets));
    for offsets in [&[][..], &[0], &[0, 0]] {
        assert_eq!(stuffed(&[], offsets), Ok(vec![]));
    }
    assert_eq!(stuffed(&[], &[0, 0, 0]), Ok(vec![0xff, 0xd0]));
    assert_eq!(stuffed(&[0xff, 0, 0xfe, 0xff], &[]), Ok(vec![0xff, 0, 0, 0xfe, 0xff, 0]));
    let wanted = vec![0xff, 0xd0, 0xff, 0, 0xff, 0xd1, 0xff, 0xd2, 0xff, 0, 0xd0, 0xff, 0xd3];
    assert_eq!(stuffed(&[0xff, 0xff, 0xd0], &[0, 0, 1, 1, 3, 3]), Ok(wanted));
    let ten = stuffed(&[7; 10], &Vec::from_iter(0..=10)).unwrap();
    assert_eq!(ten[21..], [7, 0xff, 0xd7, 7, 0xff, 0xd0, 7]);
    // The ones that fill the last byte can make an `ff`.
    for (last, wanted) in [(0xa0, vec![1, 0xbf]), (0xe0, vec![1, 0xff, 0])] {
        let scan = Stream::new(vec![1, last], 11).unwrap();
        assert_eq!(compare(stuffer, &Case { scan, ..Case::default() }), Ok(wanted));
    }
    let after_a_header = Case { start_bit: 12, ..Case::new(&[0xff], &[]) };
    assert_eq!(compare(stuffer, &after_a_header), Ok(vec![0xaf, 0xf0, 0]));
}

fn edges(stuffer: &dyn Stuffer, thread: usize, tile: usize) {
    let around = |edge: usize| [edge - 1, edge, edge + 1];
    let places = [4, thread, 2 * thread, tile, 2 * tile].map(around).concat();
    for (turn, &len) in places.iter().enumerate() {
        let inside = || places.iter().copied().filter(|&place| place <= len);
        let mut sparse = vec![0x7f; len];
        inside().for_each(|place| sparse[place - 1] = 0xff);
        let marked: Vec<_> = [0].into_iter().chain(inside()).collect();
        let with_empty: Vec<_> = marked.iter().flat_map(|&offset| [offset; 3]).collect();
        for bytes in [sparse, vec![0xff; len]] {
            for offsets in [&[][..], &marked, &with_empty] {
                let (start_bit, skew) = (8 * turn as u64, turn % 4);
                compare(stuffer, &Case { start_bit, skew, ..Case::new(&bytes, offsets) }).unwrap();
            }
        }
    }
    // A marker after every byte, and more markers in one place than a queue holds.
    compare(stuffer, &Case::new(&vec![0xff; tile + 1], &Vec::from_iter(0..=tile + 1))).unwrap();
    compare(stuffer, &Case::new(&[0xff; 9], &[vec![0], vec![5; tile], vec![9]].concat())).unwrap();
}

fn errors(stuffer: &dyn Stuffer, tile: usize) {
    let good = Case::new(&vec![0xff; 2 * tile], &[0, 5, tile, 2 * tile]);
    let end = good.scan.bit_len();
    let bad_offsets: [(&[u64], u64); 8] = [
        (&[8, end], 0),
        (&[0], 0),
        (&[0, 12, end], 1),
        (&[0, 16, 8, end], 2),
        (&[0, end + 8, end], 1),
        (&[0, !7, 8, 4], 1),
        (&[0, 8, end - 8], 2),
        (&[0, 8, end + 8], 2),
    ];
    // Offsets are judged before the output's size.
    for ((offsets, wanted), missing_words) in bad_offsets.into_iter().zip([0, 1].repeat(4)) {
        let case = Case { offsets: offsets.to_vec(), missing_words, ..good.clone() };
        let outcome = compare(stuffer, &case);
        assert!(matches!(outcome, Err(Error::InvalidOffset { index, .. }) if index == wanted));
    }
    for missing_words in [1, tile / 2, usize::MAX] {
        let outcome = compare(stuffer, &Case { missing_words, start_bit: 40, ..good.clone() });
        let wanted = 40 + 2 * end + 32;
        assert!(
            matches!(outcome, Err(Error::OutputTooSmall { needed_bits, .. }) if needed_bits == wanted)
        );
    }
}

/// A case from a string of choices. A bad one must fail as it does in the reference.
pub fn check_chosen(
    stuffer: &dyn Stuffer,
    choices: &mut Unstructured<'_>,
    max_len: usize,
) -> arbitrary::Result<bool> {
    let mut rng = Rng::with_seed(choices.arbitrary::<u16>()?.into());
    let len = choices.int_in_range(0..=max_len)? >> choices.choose(&[0, 0, 3, 7])?;
    let ff_share = *choices.choose(&[0, 4, 128, 255])?;
    let byte = |_| if rng.u8(..) < ff_share { 0xff } else { rng.u8(..) };
    let bytes: Vec<_> = (0..len).map(byte).collect();
    let marker_count = choices.int_in_range(0..=300)? >> choices.choose(&[0, 5])?;
    let mut offsets: Vec<_> = (0..marker_count).map(|_| rng.usize(..=len)).collect();
    offsets.extend([0, len]);
    offsets.sort_unstable();

    let mut case = Case::new(&bytes, &offsets);
    (case.start_bit, case.skew) = (choices.int_in_range(0..=70)?, choices.int_in_range(0..=3)?);
    let (some, bit_len) = (choices.choose_index(offsets.len())?, case.scan.bit_len());
    match choices.int_in_range(0..=9)? {
        0 | 1 => {
            case.scan = Stream::new(bytes, bit_len.saturating_sub(rng.u64(..8))).unwrap();
            case.offsets.truncate(choices.choose(&[0, 0, usize::MAX]).copied()?);
        }
        2 => case.offsets[some] ^= 1 << choices.int_in_range(0..=63)?,
        3 => rng.shuffle(&mut case.offsets[some..]),
        4 => case.missing_words = 1 + rng.usize(..=len / 4),
        _ => {}
    }
    Ok(compare(stuffer, &case).is_ok())
}
