//! Reading a sequence, in runs of 32. Each function returns `None` if what it reads is damaged.

use super::dense::Cursors;
use super::mask::{Mask, ones, word_of};
use super::unary::Quotients;
use super::{MAX_GROUPS, Numbers, ranks, unfold};
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::bits::low_mask;
use crate::layout::compact::tile::{
    FIRST_DENSE, MAX_DENSE_UNARY_BITS, MAX_SPARSE, MAX_SPARSE_UNARY_BITS, RUN_LEN,
    UNARY_WINDOW_BITS, rank_bits,
};

/// Reads the lengths of the groups of `run_count` runs, and skips the groups. Returns the bit at which
/// each starts, and then the end.
fn group_bounds(source: &mut Source<'_>, run_count: usize) -> [u64; MAX_GROUPS + 1] {
    let width = source.get_one(4) as u32;
    let flags = source.get_one(if width > 0 { run_count.div_ceil(RUN_LEN) as u32 } else { 0 });
    let mut bounds = [source.bit_offset + u64::from(width * flags.count_ones()); _];
    for group in 0..MAX_GROUPS {
        bounds[group + 1] = bounds[group] + source.get_one(width * (flags >> group & 1) as u32);
    }
    source.bit_offset = bounds[MAX_GROUPS];
    bounds
}

/// Reads the head of a sparse run of numbers. Returns its rank, and then its flag and its low bits.
#[inline(always)]
fn read_sparse_head(source: &mut Source<'_>, class: u32) -> Option<(u32, u32)> {
    let rank_bits = rank_bits(class);
    let head = source.get_short::<false>(rank_bits + 1 + class);
    let rank = (head & !(u64::MAX << rank_bits)) as u32;
    ranks::is_valid(rank, class).then_some((rank, (head >> rank_bits) as u32))
}

/// Sets the numbers of a sparse run that are not zero, from its flag and low bits and its `quotients`.
/// Returns the sum of those that it used.
#[inline(always)]
fn place_numbers(places: u32, flags: u32, quotients: &[u8; RUN_LEN], numbers: &mut Numbers) -> u32 {
    let (kept, mut next, mut sum) = ((flags & 1).wrapping_neg(), places.count_ones(), 0);
    for at in ones(places) {
        let low = flags >> (next % 32) & 1;
        next -= 1;
        let quotient = u32::from(quotients[next as usize % RUN_LEN]) & kept;
        (numbers[at], sum) = (2 * quotient + low + 1, sum + quotient);
    }
    sum
}

/// Reads the `count` unary codes of the run that holds a group's classes.
#[inline(always)]
fn read_class_quotients(source: &mut Source<'_>, count: usize) -> Option<[u8; RUN_LEN]> {
    let (mut quotients, mut ahead, mut used) = ([0; RUN_LEN], *source, 0);
    let (low, high) = (ahead.get::<false>(64), ahead.get_short::<false>(MAX_DENSE_UNARY_BITS - 64));
    let mut window = u128::from(high) << 64 | u128::from(low);
    (window.count_ones() as usize >= count).then_some(())?;
    for quotient in &mut quotients[..count] {
        let one = window.trailing_zeros();
        (*quotient, used, window) = ((one - used) as u8, one + 1, window & (window - 1));
    }
    source.bit_offset += u64::from(used);
    Some(quotients)
}

/// Reads the run that holds the classes of a group, or their differences.
#[inline(always)]
fn read_class_run(source: &mut Source<'_>, class: u32, len: usize) -> Option<Numbers> {
    let mut numbers = [0; RUN_LEN];
    if let Some(order) = class.checked_sub(FIRST_DENSE) {
        for number in &mut numbers[..len] {
            *number = source.get_short::<false>(order) as u32;
        }
        for (number, quotient) in numbers.iter_mut().zip(read_class_quotients(source, len)?) {
            *number |= u32::from(quotient) << order;
        }
    } else if class > 0 {
        let (rank, flags) = read_sparse_head(source, class)?;
        let quotients = read_class_quotients(source, (class * (flags & 1)) as usize)?;
        place_numbers(ranks::places(rank, class), flags, &quotients, &mut numbers);
    }
    Some(numbers)
}

/// The class of each sparse run, and zero for any other.
#[inline(always)]
fn sparse_counts(mut classes: Numbers) -> Numbers {
    for class in &mut classes {
        *class = if *class <= MAX_SPARSE { *class } else { 0 };
    }
    classes
}

/// Reads the classes of a group of `len` runs, and makes them up with zeros.
#[inline(always)]
fn read_classes(source: &mut Source<'_>, len: usize, max_class: u32) -> Option<Numbers> {
    let (class, has_deltas) =
        (source.get_short::<false>(5) as u32, source.get_short::<false>(1) == 1);
    let mut last = source.get_short::<false>(if has_deltas { 6 } else { 0 }) as u32;
    let mut classes = read_class_run(source, class, len)?;
    if has_deltas {
        for class in &mut classes {
            last = last.wrapping_add_signed(unfold(class.cast_signed()));
            *class = last;
        }
    }
    classes[len..].fill(0);
    (classes.into_iter().fold(0, u32::max) <= max_class).then_some(classes)
}

#[inline(always)]
fn read_mask_group(
    isa: Isa,
    mut source: Source<'_>,
    end_bit: u64,
    words: &mut [u32],
) -> Option<()> {
    let (classes, mut heads) = (read_classes(&mut source, words.len(), FIRST_DENSE)?, [0; RUN_LEN]);
    for run in ones(word_of(&classes, |class| class > 0)) {
        let is_dense = classes[run] == FIRST_DENSE;
        heads[run] =
            source.get_short::<false>(if is_dense { 32 } else { rank_bits(classes[run]) }) as u32;
        (is_dense || ranks::is_valid(heads[run], classes[run])).then_some(())?;
    }
    let places = ranks::group_places(isa, &heads, &sparse_counts(classes));
    for (word, ((class, head), places)) in
        words.iter_mut().zip(classes.iter().zip(&heads).zip(&places))
    {
        *word = if *class == FIRST_DENSE { *head } else { *places };
    }
    (source.bit_offset == end_bit).then_some(())
}

/// Fills all of `mask`, which starts empty.
pub(super) fn read_mask(isa: Isa, source: &mut Source<'_>, mask: &mut Mask) -> Option<()> {
    let run_count = mask.runs().len();
    let (bounds, stream) = (group_bounds(source, run_count), *source);
    let groups = mask.words[..run_count].chunks_mut(RUN_LEN).zip(bounds.windows(2));
    isa.run(
        #[inline(always)]
        || {
            for (words, ends) in groups.filter(|(_, ends)| ends[0] < ends[1]) {
                read_mask_group(isa, Source { bit_offset: ends[0], ..stream }, ends[1], words)?;
            }
            Some(())
        },
    )?;
    mask.trim();
    Some(())
}

/// Reads the groups of a sequence of numbers.
struct Reader<'a> {
    isa: Isa,
    /// The size of a number.
    bits: u32,
    /// The words of the tile's body, and the one at which the next group's planes start.
    words: &'a [[u8; 4]],
    next_plane: usize,
    quotients: Quotients,
}

impl Reader<'_> {
    #[inline(always)]
    fn group(&mut self, mut source: Source<'_>, end_bit: u64, runs: &mut [Numbers]) -> Option<()> {
        let classes = read_classes(&mut source, runs.len(), FIRST_DENSE + self.bits - 1)?;
        let (mut cursors, end) = Cursors::new(&classes, self.next_plane);
        self.next_plane = Some(end).filter(|&end| end <= self.words.len())?;
        let (counts, mut ranks, mut flags) = (sparse_counts(classes), [0; RUN_LEN], [0; RUN_LEN]);
        for run in ones(word_of(&counts, |count| count > 0)) {
            (ranks[run], flags[run]) = read_sparse_head(&mut source, counts[run])?;
        }
        let places = ranks::group_places(self.isa, &ranks, &counts);
        self.quotients.read(source, end_bit)?;
        for (run, numbers) in runs.iter_mut().enumerate().take(RUN_LEN) {
            match classes[run].checked_sub(FIRST_DENSE) {
                Some(order) => self.dense(&mut cursors, order, numbers)?,
                None => self.sparse(places[run], flags[run], numbers)?,
            }
        }
        self.quotients.is_used_up().then_some(())
    }

    #[inline(always)]
    fn dense(&mut self, cursors: &mut Cursors, order: u32, numbers: &mut Numbers) -> Option<()> {
        let is_valid =
            cursors.get(self.isa, self.words, (self.quotients.take(RUN_LEN), order), numbers);
        if order + UNARY_WINDOW_BITS.ilog2() > self.bits {
            numbers.iter_mut().for_each(|number| *number &= low_mask(self.bits) as u32);
        }
        is_valid.then_some(())
    }

    #[inline(always)]
    fn sparse(&mut self, places: u32, flags: u32, numbers: &mut Numbers) -> Option<()> {
        let count = places.count_ones();
        let quotients = self.quotients.take((count * (flags & 1)) as usize);
        *numbers = [0; _];
        (count + place_numbers(places, flags, quotients, numbers) <= MAX_SPARSE_UNARY_BITS)
            .then_some(())
    }
}

/// Reads `len` numbers of `bits` bits, and the rest of their last run.
pub(super) fn read_numbers(
    isa: Isa,
    source: &mut Source<'_>,
    numbers: &mut [i32],
    len: usize,
    bits: u32,
) -> Option<()> {
    let runs: &mut [Numbers] =
        bytemuck::cast_slice_mut(&mut numbers[..len.next_multiple_of(RUN_LEN)]);
    let (bounds, stream) = (group_bounds(source, runs.len()), *source);
    let end = isa.run(
        #[inline(always)]
        move || {
            let (words, next_plane) =
                (stream.bytes.as_chunks().0, stream.bit_offset.div_ceil(32) as usize);
            let mut reader = Reader { isa, bits, words, next_plane, quotients: Quotients::new() };
            for (runs, ends) in runs.chunks_mut(RUN_LEN).zip(bounds.windows(2)) {
                if ends[0] == ends[1] {
                    runs.fill([0; _]);
                } else {
                    reader.group(Source { bit_offset: ends[0], ..stream }, ends[1], runs)?;
                }
            }
            Some(reader.next_plane)
        },
    )?;
    source.bit_offset = 32 * end as u64;
    Some(())
}
