//! Writing and reading a sequence, in runs of 32 numbers and groups of 32 runs.

use bitvec::prelude::*;

use super::predict::{fold, unfold};
use super::{Bits, put, take};
use crate::layout::bits::low_mask;
use crate::layout::compact::tile::{
    BINOMIALS, FIRST_DENSE, MAX_CLASS_OF_CLASSES, MAX_DENSE_UNARY_BITS, MAX_SPARSE,
    MAX_SPARSE_NUMBER, MAX_SPARSE_UNARY_BITS, RUN_LEN, SPARSE_PENALTY, UNARY_WINDOW_BITS,
    bit_length, rank_bits, rice_order,
};

type Source<'a> = &'a BitSlice<u8, Lsb0>;

/// What a run holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    /// Numbers of this many bits.
    Numbers(u32),
    /// A mask, whose numbers are 0 or 1.
    Mask,
    /// The classes of a group, or their differences.
    Classes,
}

/// The bit of a plane's word that belongs to number `at` of its run.
fn plane_place(at: usize) -> usize {
    at % 4 * 8 + at / 4
}

fn put_unary(bits: &mut Bits, quotient: u32) {
    bits.extend((0..quotient).map(|_| false).chain([true]));
}

/// A run as it is stored.
#[derive(Default)]
struct Run {
    class: u32,
    head: Bits,
    unary: Bits,
    planes: Vec<u32>,
}

impl Run {
    fn new(numbers: &[u32], content: Content) -> Self {
        let mut numbers = numbers.to_vec();
        if content != Content::Classes {
            numbers.resize(RUN_LEN, 0);
        }
        if numbers.iter().all(|&number| number == 0) {
            return Self::default();
        }
        let dense = Self::dense(&numbers, content);
        let is_better = |sparse: &Self| {
            content == Content::Mask || sparse.len() + (SPARSE_PENALTY as usize) < dense.len()
        };
        Self::sparse(&numbers, content).filter(is_better).unwrap_or(dense)
    }

    fn len(&self) -> usize {
        self.head.len() + self.unary.len() + 32 * self.planes.len()
    }

    fn dense(numbers: &[u32], content: Content) -> Self {
        let mut run = Self { class: FIRST_DENSE, ..Self::default() };
        let mut order = rice_order(numbers.iter().map(|&number| u64::from(number)).sum());
        match content {
            Content::Mask => {
                run.head.extend(numbers.iter().map(|&number| number == 1));
                return run;
            }
            Content::Classes => {
                numbers.iter().for_each(|&number| put(&mut run.head, number.into(), order))
            }
            Content::Numbers(bits) => {
                order = order.min(bits - 1);
                let code_bits =
                    |four: &[u32]| four.iter().map(|number| (number >> order) + 1).sum::<u32>();
                order +=
                    u32::from(numbers.chunks(4).any(|four| code_bits(four) > UNARY_WINDOW_BITS));
                let plane = |bit: u32| {
                    (0..RUN_LEN).map(|at| (numbers[at] >> bit & 1) << plane_place(at)).sum::<u32>()
                };
                run.planes = (0..order).map(plane).collect();
            }
        }
        numbers.iter().for_each(|number| put_unary(&mut run.unary, number >> order));
        Self { class: FIRST_DENSE + order, ..run }
    }

    fn sparse(numbers: &[u32], content: Content) -> Option<Self> {
        let places = Vec::from_iter((0..numbers.len()).filter(|&at| numbers[at] != 0));
        let mut run = Self { class: places.len() as u32, ..Self::default() };
        if run.class > MAX_SPARSE || numbers.iter().any(|&number| number > MAX_SPARSE_NUMBER) {
            return None;
        }
        let rank: u32 =
            (1..).zip(&places).map(|(chosen, &at): (usize, _)| BINOMIALS[chosen][at]).sum();
        put(&mut run.head, rank.into(), rank_bits(run.class));
        if content != Content::Mask {
            let has_unary = numbers.iter().any(|&number| number > 2);
            run.head.push(has_unary);
            for lessened in places.iter().rev().map(|&at| numbers[at] - 1) {
                run.head.push(lessened % 2 == 1);
                if has_unary {
                    put_unary(&mut run.unary, lessened / 2);
                }
            }
        }
        (run.unary.len() <= MAX_SPARSE_UNARY_BITS as usize).then_some(run)
    }
}

/// The bits of a group, which are none if all its numbers are zero.
fn group_bits(runs: &[Run]) -> Bits {
    let (mut bits, classes) = (Bits::new(), Vec::from_iter(runs.iter().map(|run| run.class)));
    let befores = classes.iter().take(1).chain(&classes);
    let delta = |(&class, &before): (&u32, &u32)| fold(class.cast_signed() - before.cast_signed());
    let deltas = Vec::from_iter(classes.iter().zip(befores).map(delta));
    let sum = |numbers: &[u32]| numbers.iter().sum::<u32>();
    if sum(&classes) == 0 {
        return bits;
    }
    let has_deltas = sum(&deltas) + 4 < sum(&classes);
    let own = Run::new(if has_deltas { &deltas } else { &classes }, Content::Classes);
    put(&mut bits, own.class.into(), 5);
    bits.push(has_deltas);
    put(&mut bits, classes[0].into(), if has_deltas { 6 } else { 0 });
    bits.extend(own.head.iter().chain(&own.unary));
    bits.extend(runs.iter().flat_map(|run| &run.head));
    bits.extend(runs.iter().flat_map(|run| &run.unary));
    bits
}

/// Writes a sequence. One of numbers is padded to a word, and followed by its planes.
pub(super) fn write(bits: &mut Bits, numbers: &[u32], content: Content) {
    let runs = Vec::from_iter(numbers.chunks(RUN_LEN).map(|run| Run::new(run, content)));
    let groups = Vec::from_iter(runs.chunks(RUN_LEN).map(group_bits));
    let width = bit_length(groups.iter().map(Bits::len).max().unwrap_or(0) as u64);
    put(bits, width.into(), 4);
    if width > 0 {
        bits.extend(groups.iter().map(|group| !group.is_empty()));
    }
    groups
        .iter()
        .filter(|group| !group.is_empty())
        .for_each(|group| put(bits, group.len() as u64, width));
    bits.extend(groups.iter().flatten());
    if content != Content::Mask {
        super::pad(bits);
    }
    for group in runs.chunks(RUN_LEN) {
        let planes =
            (0..32).flat_map(|plane| group.iter().filter_map(move |run| run.planes.get(plane)));
        planes.for_each(|&word| put(bits, word.into(), 32));
    }
}

/// A run whose head has been read.
struct Partial {
    /// The place and the low bits of each stored number, in the order of their unary codes.
    entries: Vec<(usize, u32)>,
    order: u32,
    is_sparse: bool,
    has_unary: bool,
}

impl Partial {
    fn read(bits: &mut Source<'_>, class: u32, len: usize, content: Content) -> Option<Self> {
        let is_mask = content == Content::Mask;
        let (max_order, low_bits) = match content {
            Content::Numbers(bits) => (bits - 1, 0),
            Content::Mask => (0, 1),
            Content::Classes => {
                (MAX_CLASS_OF_CLASSES - FIRST_DENSE, class.saturating_sub(FIRST_DENSE))
            }
        };
        if let Some(order) = class.checked_sub(FIRST_DENSE) {
            (order <= max_order).then_some(())?;
            let entries = (0..len).map(|place| Some((place, take(bits, low_bits)? as u32)));
            return Some(Self {
                entries: entries.collect::<Option<_>>()?,
                order,
                is_sparse: false,
                has_unary: !is_mask,
            });
        }
        let (mut rank, mut entries, mut has_unary) = (0, Vec::new(), false);
        if class > 0 {
            rank = take(bits, rank_bits(class))? as u32;
            has_unary = !is_mask && take(bits, 1)? == 1;
        }
        for row in BINOMIALS[1..=class as usize].iter().rev() {
            let place =
                row.iter().rposition(|&ways| ways <= rank).filter(|&place| place < RUN_LEN)?;
            rank -= row[place];
            entries.push((place, take(bits, (!is_mask).into())? as u32));
        }
        Some(Self { entries, order: 1, is_sparse: true, has_unary })
    }

    /// Reads the unary codes, and returns the numbers without their planes.
    fn complete(&self, bits: &mut Source<'_>, content: Content) -> Option<[u32; RUN_LEN]> {
        let (mut numbers, mut lens) = ([0; RUN_LEN], Vec::new());
        for &(place, low) in &self.entries {
            let zeros = if self.has_unary { bits.first_one()? } else { 0 };
            *bits = &bits[zeros + usize::from(self.has_unary)..];
            lens.push(zeros as u32 + 1);
            numbers[place] =
                ((zeros as u32) << self.order | low).wrapping_add(self.is_sparse.into());
        }
        let (most, together) =
            if self.is_sparse { (MAX_SPARSE_UNARY_BITS, 1) } else { (MAX_DENSE_UNARY_BITS, 4) };
        let fits = |codes: &[u32], most: u32| codes.iter().sum::<u32>() <= most;
        match content {
            Content::Classes => fits(&lens, MAX_DENSE_UNARY_BITS),
            _ => {
                fits(&lens, most)
                    && lens.chunks(together).all(|codes| fits(codes, UNARY_WINDOW_BITS))
            }
        }
        .then_some(numbers)
    }
}

/// Reads the whole of a group that has `len` runs. Returns each one's numbers, and how many planes it has.
fn read_group(
    mut bits: Source<'_>,
    len: usize,
    content: Content,
) -> Option<Vec<([u32; RUN_LEN], u32)>> {
    let bits = &mut bits;
    let (class, has_deltas) = (take(bits, 5)? as u32, take(bits, 1)? == 1);
    let mut last = take(bits, if has_deltas { 6 } else { 0 })? as u32;
    let numbers =
        Partial::read(bits, class, len, Content::Classes)?.complete(bits, Content::Classes)?;
    let mut runs = Vec::new();
    for &number in &numbers[..len] {
        last = if has_deltas { last.wrapping_add_signed(unfold(number)) } else { number };
        runs.push(Partial::read(bits, last, RUN_LEN, content)?);
    }
    let complete = |run: &Partial| {
        Some((run.complete(bits, content)?, if run.is_sparse { 0 } else { run.order }))
    };
    let runs = runs.iter().map(complete).collect::<Option<Vec<_>>>()?;
    bits.is_empty().then_some(runs)
}

/// Reads `len` numbers. Returns `None` if they are damaged.
pub(super) fn read(bits: &mut Source<'_>, len: usize, content: Content) -> Option<Vec<u32>> {
    let (run_count, width) = (len.div_ceil(RUN_LEN), take(bits, 4)? as u32);
    let flags = (0..run_count.div_ceil(RUN_LEN))
        .map(|_| take(bits, width.min(1)))
        .collect::<Option<Vec<_>>>()?;
    let lens =
        flags.iter().map(|&flag| take(bits, flag as u32 * width)).collect::<Option<Vec<_>>>()?;
    let mut runs = Vec::new();
    for group_len in lens {
        let (own, count) = (bits.get(..group_len as usize)?, RUN_LEN.min(run_count - runs.len()));
        runs.extend(if own.is_empty() {
            vec![([0; RUN_LEN], 0); count]
        } else {
            read_group(own, count, content)?
        });
        *bits = &bits[own.len()..];
    }
    let mut kept = 1;
    if let Content::Numbers(number_bits) = content {
        super::skip_padding(bits);
        kept = low_mask(number_bits) as u32;
    }
    for group in runs.chunks_mut(RUN_LEN) {
        for plane in 0..32 {
            for (numbers, _) in group.iter_mut().filter(|(_, planes)| plane < *planes) {
                let word = take(bits, 32)? as u32;
                (0..RUN_LEN).for_each(|at| numbers[at] |= (word >> plane_place(at) & 1) << plane);
            }
        }
    }
    Some(
        runs.into_iter()
            .flat_map(|(numbers, _)| numbers)
            .take(len)
            .map(|number| number & kept)
            .collect(),
    )
}
