//! Runs a case on a back end and on the reference, and compares the results.

use warpbits::{Error, Input, Order, Output, Result, build_index};

use super::case::{Backend, Case, Fields, Packed, Part};
use super::codes::compare_damaged;
use super::host::Host;
use crate::with_element;

const GUARD_WORDS: usize = 8;

/// Packs and unpacks `case`, and requires the reference's bytes, values and errors.
/// Gives the stream's bytes and length.
pub fn against_reference(backend: &dyn Backend, case: &Case) -> Result<(Vec<u8>, u64)> {
    let places = Places::of(case, backend.index_stride().filter(|_| case.indexed));
    let word_len = (places.end_bit.div_ceil(32) as usize).saturating_add_signed(case.spare_words);
    let mut rng = fastrand::Rng::with_seed(places.end_bit);
    let dirty: Vec<u32> = (0..case.skew + word_len + GUARD_WORDS).map(|_| rng.u32(..)).collect();

    let (mut expected, mut words) = (dirty.clone(), dirty.clone());
    let wanted = Host::Reference.pack(case, &mut expected, word_len);
    let wanted = wanted.map(|packed| Packed { indexes: places.indexes.clone(), ..packed });
    let found = backend.pack(case, &mut words, word_len);
    // A kernel gives a bad value some length, and may run out of room before it can name it.
    let is_coded = case.parts.iter().any(Part::is_coded);
    let on_device = backend.index_stride().is_some();
    if !(is_coded
        && on_device
        && wanted.is_err()
        && matches!(found, Err(Error::OutputTooSmall { .. })))
    {
        assert_eq!(found, wanted, "packing {case:?}");
    }
    match &wanted {
        Ok(packed) => {
            assert_eq!(packed.end_bit, places.end_bit, "{case:?}");
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut expected[case.skew..]);
            let rounded = packed.end_bit.next_multiple_of(backend.unit_bits());
            bytes[packed.end_bit.div_ceil(8) as usize..(rounded / 8) as usize].fill(0);
            assert_same(&words, &expected, "word", case);
        }
        Err(_) => assert_nothing_lost(case, &words, &dirty, word_len),
    }

    // Dirt is a stream too, and its fields may not fit their elements. Bits past the length are
    // dirty in both, where the last byte is whole.
    let bit_len = places.end_bit.saturating_sub(case.missing_bits).min(word_len as u64 * 32);
    for stream in [&expected, &dirty] {
        let stream = &stream[..case.skew + bit_len.div_ceil(32) as usize];
        if !is_coded
            || !on_device
            || (wanted.is_ok() && std::ptr::eq(stream.as_ptr(), expected.as_ptr()))
        {
            compare_unpacking(backend, case, stream, bit_len, &places.indexes);
        } else {
            compare_damaged(backend, case, stream, bit_len, &places.indexes);
        }
    }
    let bytes: &[u8] = bytemuck::cast_slice(&words[case.skew..]);
    wanted.map(|packed| (bytes[..packed.end_bit.div_ceil(8) as usize].to_vec(), packed.end_bit))
}

/// The words of a case with no skew, and where its parts lie in them.
pub fn packed(backend: &dyn Backend, case: &Case) -> (Vec<u32>, Places) {
    let places = Places::of(case, backend.index_stride().filter(|_| case.indexed));
    let word_len = places.end_bit.div_ceil(32) as usize;
    let mut words = vec![0; word_len];
    Host::Cpu.pack(case, &mut words, word_len).unwrap();
    (words, places)
}

/// Reads any words at all as `case`'s stream, and requires the reference's values or its error.
pub fn compare_unpacking(
    backend: &dyn Backend,
    case: &Case,
    words: &[u32],
    bit_len: u64,
    indexes: &[Vec<u64>],
) {
    let wanted = Host::Reference.unpack(case, words, bit_len, &[]);
    match (backend.unpack(case, words, bit_len, indexes), wanted) {
        (Ok((end_bit, parts)), Ok((wanted_end, wanted_parts))) => {
            assert_eq!(end_bit, wanted_end, "unpacking {case:?}");
            assert_same(&parts.concat(), &wanted_parts.concat(), "value", case);
        }
        // An index that no longer fits its stream is a fault that the reference cannot have.
        (Err(_), Err(_)) if !indexes.is_empty() && case.parts.iter().any(Part::is_self_sized) => {}
        (found, wanted) => assert_eq!(found.err(), wanted.err(), "unpacking {case:?}"),
    }
}

fn assert_same<T: PartialEq + std::fmt::LowerHex>(
    found: &[T],
    wanted: &[T],
    what: &str,
    case: &Case,
) {
    assert_eq!(found.len(), wanted.len(), "{case:?}");
    if let Some(at) = found.iter().zip(wanted).position(|(found, wanted)| found != wanted) {
        panic!("{what} {at} of {} is {:x}, not {:x}: {case:?}", found.len(), found[at], wanted[at]);
    }
}

/// A failed write keeps the bits before its start, and everything outside its output.
fn assert_nothing_lost(case: &Case, words: &[u32], dirty: &[u32], word_len: usize) {
    let after = case.skew + word_len;
    assert_same(&words[after..], &dirty[after..], "guard word", case);
    let kept_bits = case.skew as u64 * 32 + case.start_bit.min(word_len as u64 * 32);
    let (bytes, before): (&[u8], &[u8]) =
        (bytemuck::cast_slice(words), bytemuck::cast_slice(dirty));
    let (whole, rest) = ((kept_bits / 8) as usize, kept_bits % 8);
    assert_same(&bytes[..whole], &before[..whole], "kept byte", case);
    let mask = if case.parts[0].order() == Order::Lsb { !(0xff << rest) } else { !(0xff >> rest) };
    assert_eq!(bytes[whole] & mask, before[whole] & mask, "{case:?}");
}

/// Where a case's items lie, by plain addition.
pub struct Places {
    pub end_bit: u64,
    pub indexes: Vec<Vec<u64>>,
}

impl Places {
    pub fn of(case: &Case, index_stride: Option<usize>) -> Self {
        let mut places = Self { end_bit: case.start_bit, indexes: Vec::new() };
        for part in &case.parts {
            if part.is_self_sized() {
                let index = places.pack(part);
                places.indexes.extend(index_stride.map(|_| index));
                continue;
            }
            let start_bit = places.end_bit;
            let mut offsets = places.walk(part);
            if let Some(stride) = index_stride {
                // The first entry is the start, even if empty segments pad it.
                offsets.iter_mut().take(1).for_each(|first| *first = start_bit);
                let entries = offsets.into_iter().step_by(stride).chain([places.end_bit]);
                places.indexes.push(entries.collect());
            }
        }
        places
    }

    /// The index of a part whose places only packing can tell. A bad one gets a word for each item.
    fn pack(&mut self, part: &Part) -> Vec<u64> {
        let Fields::Layout(layout) = &part.fields else { unreachable!() };
        let start_bit = self.end_bit;
        self.end_bit += 32 * part.len() as u64;
        let index = with_element!(part.element, T => {
            let write = |bytes: &mut [u8]| {
                let segments = part.segments.iter();
                let output = segments.fold(Output::new(bytes).at(start_bit), Output::segments);
                warpbits::pack_into(&part.values::<T>(), layout, output)
            };
            if let Ok(needed_bits) | Err(Error::OutputTooSmall { needed_bits, .. }) = write(&mut []) {
                self.end_bit = needed_bits;
            }
            let mut bytes = vec![0; self.end_bit.div_ceil(8) as usize];
            write(&mut bytes).and_then(|_| {
                let input = part.segments.iter().fold(Input::new(&bytes).at(start_bit), Input::segments);
                build_index::<T>(input, layout, part.len())
            })
        });
        index.unwrap_or_else(|_| vec![start_bit; part.index_len(4096)])
    }

    /// The offset of each item.
    fn walk(&mut self, part: &Part) -> Vec<u64> {
        let ends = part.segments.iter().flat_map(|segments| segments.ranges(part.len()));
        let mut ends = ends.map(|range| range.end).peekable();
        let unit = part.segments.as_ref().map_or(1, |segments| segments.padding().unit_bits());
        let mut offsets = Vec::new();
        for item in 0..=part.len() {
            while ends.next_if_eq(&item).is_some() {
                self.end_bit = self.end_bit.next_multiple_of(unit.into());
            }
            if item < part.len() {
                offsets.push(self.end_bit);
                self.end_bit += match &part.fields {
                    Fields::Layout(layout) => layout.max_bits(warpbits::ElementType::U64, 1),
                    Fields::Widths(widths, _) => widths[item].into(),
                };
            }
        }
        offsets
    }
}
