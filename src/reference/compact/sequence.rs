//! Writing and reading a sequence of numbers, in runs of 32.

use bitvec::prelude::*;

use super::predict::{fold, unfold};
use super::{Bits, put, take};
use crate::layout::compact::tile::{
    BINOMIALS, FIRST_DENSE, MAX_CLASS, MAX_RUN_UNARY_BITS, MAX_SPARSE, MAX_UNARY_BITS, RUN_LEN,
    SIGNED_ORDER, SPARSE_PENALTY, rank_bits, rice_order,
};

/// A run as it is stored.
#[derive(Default)]
struct Run {
    class: u32,
    low: Bits,
    unary: Bits,
}

impl Run {
    /// Codes up to 32 numbers, which are made up to 32 with zeros.
    fn new(numbers: &[u32], sparse_order: u32) -> Self {
        let numbers: [u32; RUN_LEN] =
            std::array::from_fn(|at| numbers.get(at).copied().unwrap_or(0));
        let places = Vec::from_iter((0..RUN_LEN).filter(|&at| numbers[at] != 0));
        if places.is_empty() {
            return Self::default();
        }
        let order = rice_order(numbers.iter().map(|&number| u64::from(number)).sum());
        let mut dense = Self { class: FIRST_DENSE + order, ..Self::default() };
        dense.put_numbers(&numbers, order, true);

        let lessened = Vec::from_iter(places.iter().map(|&at| numbers[at] - 1));
        let (count, excess) = (
            places.len() as u32,
            lessened.iter().map(|&number| u64::from(number >> sparse_order)).sum::<u64>(),
        );
        if count > MAX_SPARSE || excess + u64::from(count) > MAX_RUN_UNARY_BITS.into() {
            return dense;
        }
        let mut sparse = Self { class: count, ..Self::default() };
        let rank: u32 =
            (1..).zip(places).map(|(chosen, at): (usize, _)| BINOMIALS[chosen][at]).sum();
        sparse.low.push(excess > 0);
        put(&mut sparse.low, rank.into(), rank_bits(count));
        sparse.put_numbers(&lessened, sparse_order, excess > 0);
        let len = |run: &Self| run.low.len() + run.unary.len();
        if len(&sparse) + (SPARSE_PENALTY as usize) < len(&dense) { sparse } else { dense }
    }

    fn put_numbers(&mut self, numbers: &[u32], order: u32, has_unary: bool) {
        for &number in numbers {
            put(&mut self.low, number.into(), order);
            if has_unary {
                self.unary.extend((0..number >> order).map(|_| false).chain([true]));
            }
        }
    }
}

pub(super) fn write(bits: &mut Bits, numbers: &[u32], sparse_order: u32) {
    let runs = Vec::from_iter(numbers.chunks(RUN_LEN).map(|run| Run::new(run, sparse_order)));
    for group in runs.chunks(RUN_LEN) {
        let classes = Vec::from_iter(group.iter().map(|run| run.class));
        let befores = classes.iter().take(1).chain(&classes);
        let deltas = Vec::from_iter(
            classes.iter().zip(befores).map(|(&class, &before)| fold(class as i32 - before as i32)),
        );
        let sum = |numbers: &[u32]| numbers.iter().sum::<u32>();
        bits.push(sum(&classes) > 0);
        if sum(&classes) == 0 {
            continue;
        }
        let has_deltas = sum(&deltas) + 4 < sum(&classes);
        let run = Run::new(if has_deltas { &deltas } else { &classes }, SIGNED_ORDER);
        put(bits, run.class.into(), 6);
        bits.push(has_deltas);
        put(bits, classes[0].into(), if has_deltas { 6 } else { 0 });
        bits.extend(run.low.iter().chain(&run.unary));
    }
    bits.extend(runs.iter().flat_map(|run| &run.low));
    bits.extend(runs.iter().flat_map(|run| &run.unary));
}

/// A run whose low part has been read.
struct Partial {
    /// The place and the low bits of each stored number.
    entries: Vec<(usize, u32)>,
    order: u32,
    is_sparse: bool,
    has_unary: bool,
}

impl Partial {
    fn read(bits: &mut &BitSlice<u8, Lsb0>, class: u32, sparse_order: u32) -> Option<Self> {
        let (mut places, mut has_unary) = (Vec::new(), class > 0);
        if class > MAX_CLASS {
            return None;
        } else if class >= FIRST_DENSE {
            places.extend(0..RUN_LEN);
        } else if class > 0 {
            has_unary = take(bits, 1)? == 1;
            let mut rank = take(bits, rank_bits(class))? as u32;
            for row in BINOMIALS[1..=class as usize].iter().rev() {
                let place =
                    row.iter().rposition(|&ways| ways <= rank).filter(|&place| place < RUN_LEN)?;
                rank -= row[place];
                places.insert(0, place);
            }
        }
        let order = class.checked_sub(FIRST_DENSE).unwrap_or(sparse_order);
        let entries = places.into_iter().map(|place| Some((place, take(bits, order)? as u32)));
        Some(Self {
            entries: entries.collect::<Option<_>>()?,
            order,
            is_sparse: class < FIRST_DENSE,
            has_unary,
        })
    }

    /// Reads the unary part, and returns the numbers. `room` is how many unary bits may yet be read.
    fn complete(&self, bits: &mut &BitSlice<u8, Lsb0>, room: &mut usize) -> Option<[u32; RUN_LEN]> {
        let mut numbers = [0; RUN_LEN];
        for &(place, low) in &self.entries {
            let mut zeros = 0;
            if self.has_unary {
                zeros = bits.first_one()?;
                (*bits, *room) = (&bits[zeros + 1..], room.checked_sub(zeros + 1)?);
            }
            numbers[place] =
                ((zeros as u32) << self.order | low).wrapping_add(self.is_sparse.into());
        }
        Some(numbers)
    }
}

/// Reads `len` numbers, and the rest of their last run. Returns `None` if they are damaged.
pub(super) fn read(
    bits: &mut &BitSlice<u8, Lsb0>,
    len: usize,
    sparse_order: u32,
) -> Option<Vec<u32>> {
    let mut classes = Vec::new();
    while classes.len() * RUN_LEN < len {
        if take(bits, 1)? == 0 {
            classes.extend([0; RUN_LEN]);
            continue;
        }
        let (class, has_deltas) = (take(bits, 6)? as u32, take(bits, 1)? == 1);
        let mut last = take(bits, if has_deltas { 6 } else { 0 })? as u32;
        let run = Partial::read(bits, class, SIGNED_ORDER)?;
        for number in run.complete(bits, &mut (MAX_RUN_UNARY_BITS as usize))? {
            last = if has_deltas { last.wrapping_add_signed(unfold(number)) } else { number };
            classes.push(last);
        }
    }
    let runs = classes[..len.div_ceil(RUN_LEN)]
        .iter()
        .map(|&class| Partial::read(bits, class, sparse_order));
    let (runs, mut room) = (runs.collect::<Option<Vec<_>>>()?, MAX_UNARY_BITS);
    let runs = runs.iter().map(|run| run.complete(bits, &mut room));
    Some(runs.collect::<Option<Vec<_>>>()?.into_flattened())
}
