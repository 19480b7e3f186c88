//! Batches: each array's stream and result must be those of a single call to the reference.

pub mod back_ends;
mod cases;
pub mod generate;
pub mod own_kernels;

use std::ops::Range;
use std::sync::Arc;

use libtest_mimic::Trial;
use warpbits::{Element, ElementType, Layout, Result, code_index_len, reference};

use crate::with_element;

const DIRT: u8 = 0xa5;

/// One buffer, with a piece for each array of a batch.
#[derive(Clone, Debug, Default)]
pub struct Arena {
    /// Its length is a multiple of 4.
    pub bytes: Vec<u8>,
    pub byte_offsets: Vec<u64>,
    pub byte_lens: Vec<u64>,
}

impl Arena {
    /// Dirty pieces of these lengths, each after a gap of `gap` bytes and aligned to `alignment`.
    pub fn dirty(byte_lens: impl Iterator<Item = usize>, gap: usize, alignment: usize) -> Self {
        let (mut arena, mut end) = (Self::default(), 0usize);
        for byte_len in byte_lens {
            let start = (end + gap).next_multiple_of(alignment);
            arena.byte_offsets.push(start as u64);
            arena.byte_lens.push(byte_len as u64);
            end = start + byte_len;
        }
        arena.bytes = vec![DIRT; end.next_multiple_of(8)];
        arena
    }

    pub fn holding(pieces: &[impl AsRef<[u8]>], gap: usize, alignment: usize) -> Self {
        let mut arena =
            Self::dirty(pieces.iter().map(|piece| piece.as_ref().len()), gap, alignment);
        for (array, piece) in pieces.iter().enumerate() {
            let range = arena.range(array);
            arena.bytes[range].copy_from_slice(piece.as_ref());
        }
        arena
    }

    pub fn range(&self, array: usize) -> Range<usize> {
        let start = self.byte_offsets[array] as usize;
        start..start + self.byte_lens[array] as usize
    }

    pub fn piece(&self, array: usize) -> &[u8] {
        &self.bytes[self.range(array)]
    }

    fn assert_gaps_are_dirty(&self) {
        let mut bytes = self.bytes.clone();
        (0..self.byte_lens.len()).for_each(|array| bytes[self.range(array)].fill(DIRT));
        assert!(bytes.iter().all(|&byte| byte == DIRT), "a gap between pieces was overwritten");
    }
}

/// The memory of one batch.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub values: Arena,
    /// When streams are written end to end, it has one more offset than there are arrays, and no
    /// lengths.
    pub streams: Arena,
    /// It has no pieces unless the layout is a variable-length code.
    pub indexes: Arena,
}

impl Memory {
    pub fn is_end_to_end(&self) -> bool {
        self.streams.byte_offsets.len() > self.streams.byte_lens.len()
    }
}

pub trait Batcher {
    fn pack(
        &self,
        element: ElementType,
        layout: &Layout,
        memory: &mut Memory,
    ) -> Result<Vec<Result<u64>>>;

    fn unpack(
        &self,
        element: ElementType,
        layout: &Layout,
        memory: &mut Memory,
    ) -> Result<Vec<Result<u64>>>;

    /// Whether it can read codes that come with no index.
    fn builds_indexes(&self) -> bool {
        true
    }

    /// Whether it reads codes by an index, and checks the offsets and lengths that it is given.
    fn is_gpu(&self) -> bool;
}

#[derive(Clone, Debug)]
pub struct Case {
    pub element: ElementType,
    pub layout: Layout,
    pub arrays: Vec<Array>,
    pub is_end_to_end: bool,
    /// The bytes between one array's values and the next's, in elements.
    pub gap: usize,
}

#[derive(Clone, Default)]
pub struct Array {
    pub bytes: Vec<u8>,
    /// Words that its output has beyond its need, or lacks.
    pub spare_words: isize,
    pub is_read: bool,
    /// Bytes that its stream lacks when it is read.
    pub missing_bytes: usize,
    /// A byte of its stream to change before it is read, and the bits to flip.
    pub damage: Option<(usize, u8)>,
}

impl std::fmt::Debug for Array {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { bytes, spare_words, is_read, missing_bytes, damage } = self;
        write!(
            formatter,
            "{} bytes {:?}",
            bytes.len(),
            (spare_words, is_read, missing_bytes, damage)
        )
    }
}

/// The tests of batches, under `name`. `max_len` is the most items in a random array.
pub fn trials(
    name: &str,
    random_cases: u32,
    max_len: usize,
    batcher: impl Fn() -> Box<dyn Batcher> + Send + Sync + 'static,
) -> Vec<Trial> {
    let batcher = Arc::new(batcher);
    let trial = |&(test_name, test): &(&str, cases::Test)| {
        let batcher = Arc::clone(&batcher);
        Trial::test(format!("{name}::{test_name}"), move || {
            test(&*batcher(), random_cases, max_len);
            Ok(())
        })
    };
    cases::TESTS.iter().map(trial).collect()
}

/// Packs the case, reads back the arrays that it asks for, and compares each with the reference.
/// Returns how many arrays made the whole trip.
pub fn check(batcher: &dyn Batcher, case: &Case) -> usize {
    with_element!(case.element, T => check_as(batcher, case, &pack_by_reference::<T>, &unpack_by_reference::<T>))
}

type Pack<'a> = &'a dyn Fn(&Layout, &[u8]) -> Result<(Vec<u8>, u64)>;
type Unpack<'a> = &'a dyn Fn(&Layout, &[u8], usize) -> Result<(Vec<u8>, u64)>;

fn pack_by_reference<T: Element>(layout: &Layout, values: &[u8]) -> Result<(Vec<u8>, u64)> {
    let stream = reference::pack(&bytemuck::pod_collect_to_vec::<u8, T>(values), layout)?;
    Ok((stream.as_bytes().to_vec(), stream.bit_len()))
}

fn unpack_by_reference<T: Element>(
    layout: &Layout,
    stream: &[u8],
    byte_len: usize,
) -> Result<(Vec<u8>, u64)> {
    let mut values = vec![T::zeroed(); byte_len / size_of::<T>()];
    let end_bit = reference::unpack_into(stream, layout, &mut values)?;
    Ok((bytemuck::cast_slice(&values).to_vec(), end_bit))
}

fn check_as(batcher: &dyn Batcher, case: &Case, pack: Pack<'_>, unpack: Unpack<'_>) -> usize {
    let expected: Vec<_> =
        case.arrays.iter().map(|array| pack(&case.layout, &array.bytes)).collect();
    let (memory, results) = check_packing(batcher, case, &expected);

    // The arrays are read in the opposite order, so that no stream is where it was.
    let read: Vec<usize> = (0..results.len())
        .rev()
        .filter(|&at| results[at].is_ok() && case.arrays[at].is_read)
        .collect();
    let stream = |&at: &usize| {
        let (Array { missing_bytes, damage, .. }, mut stream) =
            (&case.arrays[at], expected[at].clone().unwrap().0);
        if let Some((byte, bits)) = damage.filter(|_| !stream.is_empty() && !case.layout.has_code())
        {
            let byte = byte % stream.len();
            stream[byte] ^= bits;
        }
        stream.truncate(stream.len().saturating_sub(*missing_bytes));
        stream
    };
    let streams: Vec<Vec<u8>> = read.iter().map(stream).collect();
    let has_indexes =
        case.layout.has_code() && (read.len().is_multiple_of(2) || !batcher.builds_indexes());
    let indexes = read.iter().filter(|_| has_indexes).map(|&at| memory.indexes.piece(at));
    let alignment = case.element.byte_len();
    let mut memory = Memory {
        values: Arena::dirty(
            read.iter().map(|&at| case.arrays[at].bytes.len()),
            case.gap * alignment,
            alignment,
        ),
        streams: Arena::holding(&streams, case.gap, 4),
        indexes: Arena::holding(&Vec::from_iter(indexes), 0, 8),
    };
    let results = batcher.unpack(case.element, &case.layout, &mut memory).unwrap();
    assert_eq!(results.len(), read.len());
    memory.values.assert_gaps_are_dirty();
    for (at, (result, stream)) in results.iter().zip(&streams).enumerate() {
        let (values, context) =
            (memory.values.piece(at), || format!("reading array {} of {case:?}", read[at]));
        match unpack(&case.layout, stream, values.len()) {
            Ok((expected, end_bit)) => {
                assert!(*result == Ok(end_bit) && values == expected, "{result:?} {}", context())
            }
            // A GPU learns from a code's index that it is cut short, so it says so in other words.
            Err(_) if has_indexes && batcher.is_gpu() => {
                assert!(result.is_err(), "{}", context())
            }
            Err(error) => assert_eq!(*result, Err(error), "{}", context()),
        }
    }
    results.iter().flatten().count()
}

fn check_packing(
    batcher: &dyn Batcher,
    case: &Case,
    expected: &[Result<(Vec<u8>, u64)>],
) -> (Memory, Vec<Result<u64>>) {
    let (alignment, item_bytes) =
        (case.element.byte_len(), case.element.byte_len() * case.layout.fields().len());
    // An array with a bad value gets plenty of room, so that only one fault can be reported.
    let room = case.arrays.iter().zip(expected).map(|(array, expected)| match expected {
        Ok((stream, _)) => 4 * stream.len().div_ceil(4).saturating_add_signed(array.spare_words),
        Err(_) => {
            4 * case.layout.max_bits(case.element, array.bytes.len() / item_bytes).div_ceil(32)
                as usize
        }
    });
    let room = room.map(|byte_len| byte_len.min(1 << 24));
    let streams = match case.is_end_to_end {
        true => Arena {
            bytes: vec![DIRT; room.sum()],
            byte_offsets: vec![7; expected.len() + 1],
            byte_lens: Vec::new(),
        },
        false => Arena::dirty(room, case.gap, 4),
    };
    let coded = case.arrays.iter().filter(|_| case.layout.has_code());
    let mut memory = Memory {
        values: Arena::holding(
            &Vec::from_iter(case.arrays.iter().map(|array| &array.bytes)),
            case.gap * alignment,
            alignment,
        ),
        streams,
        indexes: Arena::dirty(
            coded.map(|array| 8 * code_index_len(array.bytes.len() / item_bytes)),
            8,
            8,
        ),
    };
    let results = batcher.pack(case.element, &case.layout, &mut memory).unwrap();
    assert_eq!(results.len(), expected.len());
    memory.indexes.assert_gaps_are_dirty();
    let Arena { bytes, byte_offsets, byte_lens } = &memory.streams;
    if case.is_end_to_end {
        assert!(byte_offsets[0] == 0 && byte_offsets.is_sorted(), "{byte_offsets:?} for {case:?}");
    } else {
        memory.streams.assert_gaps_are_dirty();
    }

    for (at, (result, expected)) in results.iter().zip(expected).enumerate() {
        let (start, context) = ((byte_offsets[at] as usize).min(bytes.len()), || {
            format!("writing array {at} of {case:?}")
        });
        let room = byte_lens.get(at).map_or(bytes.len() - start, |&len| len as usize);
        let Ok((stream, bit_len)) = expected else {
            let lacks_room =
                case.is_end_to_end && matches!(result, Err(warpbits::Error::OutputTooSmall { .. }));
            assert!(
                lacks_room || result.as_ref().err() == expected.as_ref().err(),
                "{result:?} {}",
                context()
            );
            continue;
        };
        if case.is_end_to_end {
            assert_eq!(
                byte_offsets[at + 1] - byte_offsets[at],
                bit_len.div_ceil(32) * 4,
                "{}",
                context()
            );
        }
        match result {
            Ok(found) => assert!(
                found == bit_len && bytes[start..][..room].starts_with(stream),
                "{}",
                context()
            ),
            Err(warpbits::Error::OutputTooSmall { needed_bits, capacity_bits, .. })
                if room < stream.len() =>
            {
                assert_eq!(
                    (needed_bits, *capacity_bits),
                    (bit_len, 8 * room as u64),
                    "{}",
                    context()
                );
            }
            Err(error) => panic!("{error} {}", context()),
        }
    }
    (memory, results)
}
