//! The batches that every back end is given.

use arbitrary::Unstructured;
use fastrand::Rng;
use warpbits::ElementType::{F32, U8, U32};
use warpbits::{ErrorKind, Layout};

use super::{Arena, Array, Batcher, Case, Memory, check, generate};
use crate::compact::data::{Data, Holes};

/// It takes the number of random cases, and the most items in a random array.
pub(super) type Test = fn(&dyn Batcher, u32, usize);

pub(super) const TESTS: &[(&str, Test)] = &[
    ("random_cases", random_cases),
    ("of_every_sample_layout", of_every_sample_layout),
    ("of_thousands_of_arrays", of_thousands_of_arrays),
    ("of_long_adaptive_streams", of_long_adaptive_streams),
    ("of_every_kind_of_compact_data", of_every_kind_of_compact_data),
    ("with_frames_hidden_in_values", with_frames_hidden_in_values),
    ("with_bad_memory", with_bad_memory),
];

fn random_cases(batcher: &dyn Batcher, case_count: u32, max_len: usize) {
    let (mut rng, mut array_count, mut whole_count) = (Rng::with_seed(17), 0, 0);
    for _ in 0..case_count {
        let choices: Vec<u8> = (0..200).map(|_| rng.u8(..)).collect();
        let case = generate::case(&mut Unstructured::new(&choices), max_len).unwrap();
        array_count += case.arrays.len();
        whole_count += check(batcher, &case);
    }
    assert!(
        2 * whole_count > array_count && whole_count < array_count,
        "{whole_count} of {array_count}"
    );
}

fn of_every_sample_layout(batcher: &dyn Batcher, _: u32, _: usize) {
    let mut rng = Rng::with_seed(1);
    for (element, layout) in generate::samples() {
        for (is_end_to_end, lens) in [
            (false, &[0, 4096, 1, 0, 8193, 33][..]),
            (true, &[0, 8192, 5, 0, 4097, 0]),
            (true, &[]),
        ] {
            let arrays =
                lens.iter().map(|&len| generate::array(element, &layout, len, &mut rng)).collect();
            let case = Case { element, layout: layout.clone(), arrays, is_end_to_end, gap: 1 };
            assert_eq!(check(batcher, &case), lens.len(), "{case:?}");
        }
    }
}

/// With over 65,536 arrays, each block that assigns tiles on a GPU takes its arrays in several rounds.
fn of_thousands_of_arrays(batcher: &dyn Batcher, _: u32, _: usize) {
    const COUNT: usize = 66_000;
    let (mut rng, layout) = (Rng::with_seed(2), Layout::unsigned(9).unwrap());
    let arrays =
        (0..COUNT).map(|number| generate::array(U32, &layout, number % 7, &mut rng)).collect();
    assert_eq!(
        check(batcher, &Case { element: U32, layout, arrays, is_end_to_end: true, gap: 0 }),
        COUNT
    );
}

/// A GPU finds the frames of a long stream in pieces, from guesses at where frames start.
fn of_long_adaptive_streams(batcher: &dyn Batcher, _: u32, _: usize) {
    let mut rng = Rng::with_seed(3);
    for text in ["lossless", "abs:0.01"] {
        let layout: Layout = text.parse().unwrap();
        let mut arrays: Vec<_> = [33_000, 90_001, 40_000, 50_000]
            .map(|len| generate::array(F32, &layout, len, &mut rng))
            .into();
        (arrays[2].missing_bytes, arrays[3].damage) = (5000, Some((1, 0x20)));
        assert_eq!(
            check(batcher, &Case { element: F32, layout, arrays, is_end_to_end: true, gap: 0 }),
            2
        );
    }
}

/// One block may take tiles of different modes in turn, so none may depend on what the last one left.
fn of_every_kind_of_compact_data(batcher: &dyn Batcher, _: u32, _: usize) {
    let mut rng = Rng::with_seed(5);
    let layout = Layout::lossless().compact().unwrap().with_shape(&[50, 40]).unwrap();
    let array = |(turn, data): (usize, Data)| {
        let shape = [if turn % 16 == 0 { 200 } else { rng.u64(1..40) }, 40];
        let mut patterns = data.patterns(F32, &shape, &mut rng);
        Holes::ALL[turn % Holes::ALL.len() * (turn % 3 / 2)].punch(
            &mut patterns,
            F32,
            &shape,
            &mut rng,
        );
        let bytes = patterns.iter().flat_map(|&pattern| (pattern as u32).to_le_bytes()).collect();
        Array { bytes, is_read: true, ..Array::default() }
    };
    let arrays = Vec::from_iter(Data::all().into_iter().enumerate().map(array));
    let case = Case { element: F32, layout, arrays, is_end_to_end: true, gap: 1 };
    assert_eq!(check(batcher, &case), case.arrays.len());
}

/// An adaptive stream is so dense that, when it is packed again, its frames are stored as they are.
/// The outer stream then seems to have frames where it has none.
fn with_frames_hidden_in_values(batcher: &dyn Batcher, _: u32, _: usize) {
    let mut rng = Rng::with_seed(4);
    let inner: Vec<u8> = (0..300_000).map(|_| rng.u8(..4)).collect();
    let bytes = warpbits::pack(&inner, &Layout::lossless()).unwrap().into_bytes();
    assert!(warpbits::pack(&bytes, &Layout::lossless()).unwrap().as_bytes().len() > bytes.len());
    let arrays = vec![Array { bytes, is_read: true, ..Array::default() }];
    assert_eq!(
        check(
            batcher,
            &Case { element: U8, layout: Layout::lossless(), arrays, is_end_to_end: false, gap: 0 }
        ),
        1
    );
}

/// On a GPU the offsets and lengths may come from anywhere, so the kernels check them.
fn with_bad_memory(batcher: &dyn Batcher, _: u32, _: usize) {
    type Change = fn(&mut Memory);
    let changes: [Change; 7] = [
        |memory| memory.values.byte_lens[1] -= 1,
        |memory| memory.values.byte_offsets[1] += 2,
        |memory| memory.values.byte_offsets[1] = u64::MAX - 3,
        |memory| memory.values.byte_lens[1] = 1 << 62,
        |memory| memory.streams.byte_offsets[1] += 1,
        |memory| memory.streams.byte_offsets[1] = memory.streams.bytes.len() as u64 - 4,
        |memory| memory.streams.byte_lens[1] = u64::MAX,
    ];
    for text in ["u9", "lossless"] {
        for change in &changes[..if batcher.is_gpu() { changes.len() } else { 2 }] {
            let (layout, values) = (
                text.parse().unwrap(),
                [1u32, 2, 300].map(|value| value.to_le_bytes().repeat(5000)),
            );
            let streams = Arena::dirty([8000; 3].into_iter(), 4, 4);
            let mut sound =
                Memory { values: Arena::holding(&values, 4, 4), streams, ..Memory::default() };
            let expected = batcher.pack(U32, &layout, &mut sound).unwrap();
            for call in [Batcher::pack, Batcher::unpack] {
                let mut memory = sound.clone();
                change(&mut memory);
                let results = call(batcher, U32, &layout, &mut memory).unwrap();
                assert_eq!(results[1].as_ref().unwrap_err().kind(), ErrorKind::InvalidArgument);
                assert!(
                    expected[0].is_ok()
                        && (&results[0], &results[2]) == (&expected[0], &expected[2])
                );
                assert!(
                    memory.values.bytes == sound.values.bytes
                        && memory.streams.bytes == sound.streams.bytes
                );
            }
        }
    }
}
