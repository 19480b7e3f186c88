//! Writing the fills and the kinds, which say where a tile keeps values exactly.

use std::array::from_fn;
use std::mem::swap;

use super::differences::take_differences;
use super::{ROOM, write_runs};
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::compact::tile::{KIND_ORDER, MAX_FILLS};
use crate::layout::element::sealed::Pattern;

/// Each value starts with one of these marks. A fill's is then replaced by its kind, which is lower, and any
/// other marked value is a literal.
pub(super) const CODED: i32 = 0;
pub(super) const SPECIAL: i32 = 8;
pub(super) const MISS: i32 = 16;

pub(super) struct Kinds {
    isa: Isa,
    /// Each value's mark, and later its kind.
    pub marks: Vec<i32>,
    changes: [Vec<i32>; 3],
}

impl Kinds {
    pub(super) fn new(isa: Isa) -> Self {
        Self { isa, marks: vec![0; ROOM], changes: Default::default() }
    }

    /// Turns the marks, not all of which are [`CODED`], into kinds, and writes them. Returns whether there are
    /// literals.
    pub(super) fn write<T: Pattern + Eq>(
        &mut self,
        sink: &mut Sink<'_>,
        extents: [usize; 3],
        values: &[T],
    ) -> bool {
        let (mut fills, mut left) = (Vec::with_capacity(MAX_FILLS), SPECIAL | MISS);
        while left & SPECIAL != 0 && fills.len() < MAX_FILLS {
            let Some((&fill, _)) =
                values.iter().zip(&self.marks).find(|&(_, &mark)| mark == SPECIAL)
            else {
                break;
            };
            fills.push(fill);
            let kind = fills.len() as i32;
            left = self.isa.run(
                #[inline(always)]
                || {
                    let mut left = 0;
                    for (mark, &value) in self.marks.iter_mut().zip(values) {
                        *mark = if value == fill { kind } else { *mark };
                        left |= *mark;
                    }
                    left
                },
            );
        }
        let has_literals = left >= SPECIAL;
        let highest = fills.len() as i32 + i32::from(has_literals);
        let kind_bits = highest.ilog2() + 1;
        let takes_slowest = self.find_changes(extents, highest, kind_bits);
        sink.put_one(kind_bits.into(), 2);
        let slowest = extents.iter().position(|&extent| extent > 1).filter(|_| takes_slowest);
        (0..3).for_each(|axis| sink.put_one((axis == 2 || Some(axis) == slowest).into(), 1));
        sink.put_one(fills.len() as u64, 3);
        fills.iter().for_each(|&fill| sink.put_one(fill.into(), 8 * size_of::<T>() as u32));
        write_runs::write(self.isa, sink, &mut self.changes[0], values.len(), KIND_ORDER);
        has_literals
    }

    /// Puts the differences of the kinds in the first of `changes`, and returns whether they are also along
    /// the slowest axis.
    fn find_changes(&mut self, extents: [usize; 3], highest: i32, kind_bits: u32) -> bool {
        self.changes.iter_mut().for_each(|changes| changes.resize(ROOM, 0));
        let ([along, across, spare], len) = (&mut self.changes, extents.iter().product());
        self.isa.run(
            #[inline(always)]
            || {
                along
                    .iter_mut()
                    .zip(&self.marks)
                    .for_each(|(kind, &mark)| *kind = mark.min(highest));
                take_differences(along, spare, extents, [false, false, true]);
                across.copy_from_slice(along);
                let slowest = extents.iter().position(|&extent| extent > 1);
                take_differences(
                    across,
                    spare,
                    extents,
                    from_fn(|axis| axis < 2 && Some(axis) == slowest),
                );
                let mut saved = 0;
                for (along, across) in along[..len].iter_mut().zip(&mut across[..]) {
                    (*along, *across) =
                        (*along & ((1 << kind_bits) - 1), *across & ((1 << kind_bits) - 1));
                    saved += i32::from(*along != 0) - i32::from(*across != 0);
                }
                if saved > 0 {
                    swap(along, across);
                }
                saved > 0
            },
        )
    }
}
