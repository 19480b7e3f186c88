//! Loading an array's elements into lanes, and storing lanes back into an array.

use std::ops::Range;

use super::isa::Isa;
use super::lanes::{Lane, resize};
use crate::layout::element::sealed::Pattern;

/// Where the elements of one field lie in an array's bytes.
#[derive(Clone, Copy)]
pub(crate) struct Stride {
    pub element_bytes: usize,
    pub row_bytes: usize,
    /// The element's offset within a row.
    pub byte_offset: usize,
}

/// Runs `$body` with the type `$P` set to the unsigned integer of `$byte_len` bytes.
macro_rules! with_pattern {
    ($byte_len:expr, $P:ident => $body:expr) => {
        with_pattern!(@arms $byte_len, $P, $body; 1 => u8, 2 => u16, 4 => u32, _ => u64)
    };
    (@arms $byte_len:expr, $P:ident, $body:expr; $($size:pat => $type:ty),*) => {
        match $byte_len {
            $($size => {
                type $P = $type;
                $body
            })*
        }
    };
}

impl Stride {
    /// The stride of a plain array, in which each row is one element.
    pub(crate) fn dense(element_bytes: usize) -> Self {
        Self { element_bytes, row_bytes: element_bytes, byte_offset: 0 }
    }

    /// The range of the array's bytes that holds `rows`.
    pub(crate) fn bytes(self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.row_bytes..rows.end * self.row_bytes
    }

    /// Whether the array is a plain one of lane-sized elements. If it is also aligned, it can be
    /// used as lanes with no copy.
    pub(crate) fn is_lanes<L: Lane>(self) -> bool {
        self.row_bytes == self.element_bytes && self.element_bytes == size_of::<L>()
    }

    /// Returns a lane for the element in each of `rows`. It borrows `rows` if they can be used as
    /// lanes, and otherwise copies the elements into `buffer`.
    pub(crate) fn load<'a, L: Lane>(
        self,
        isa: Isa,
        rows: &'a [u8],
        buffer: &'a mut [L],
    ) -> &'a [L] {
        if let (true, Ok(lanes)) = (self.is_lanes::<L>(), bytemuck::try_cast_slice(rows)) {
            return lanes;
        }
        self.copy(isa, rows, buffer);
        &buffer[..rows.len() / self.row_bytes]
    }

    /// Copies the element in each of `rows` to the start of `lanes`.
    pub(crate) fn copy<L: Lane>(self, isa: Isa, rows: &[u8], lanes: &mut [L]) {
        with_pattern!(self.element_bytes, P => match bytemuck::try_cast_slice::<u8, P>(rows) {
            Ok(dense) if self.row_bytes == size_of::<P>() => resize(isa, dense, lanes),
            _ => {
                for (lane, row) in lanes.iter_mut().zip(rows.chunks_exact(self.row_bytes)) {
                    let element = &row[self.byte_offset..][..size_of::<P>()];
                    *lane = read::<P, L>(element);
                }
            }
        });
    }

    /// Calls `fill` to make a lane for each of `rows`, and stores those as the rows' elements.
    /// `fill` writes straight to `rows` if they can be used as lanes, and otherwise to `buffer`.
    #[inline]
    pub(crate) fn fill<L: Lane, R>(
        self,
        isa: Isa,
        rows: &mut [u8],
        buffer: &mut [L],
        fill: impl FnOnce(&mut [L]) -> R,
    ) -> R {
        if let (true, Ok(lanes)) = (self.is_lanes::<L>(), bytemuck::try_cast_slice_mut(rows)) {
            return fill(lanes);
        }
        let lanes = &mut buffer[..rows.len() / self.row_bytes];
        let result = fill(lanes);
        self.store(isa, lanes, rows);
        result
    }

    fn store<L: Lane>(self, isa: Isa, lanes: &[L], rows: &mut [u8]) {
        with_pattern!(self.element_bytes, P => match bytemuck::try_cast_slice_mut::<u8, P>(rows) {
            Ok(dense) if self.row_bytes == size_of::<P>() => resize(isa, lanes, dense),
            _ => {
                for (&lane, row) in lanes.iter().zip(rows.chunks_exact_mut(self.row_bytes)) {
                    write::<P, L>(&mut row[self.byte_offset..][..size_of::<P>()], lane);
                }
            }
        });
    }
}

#[inline(always)]
fn read<P: Pattern, L: Lane>(element: &[u8]) -> L {
    L::truncate(bytemuck::pod_read_unaligned::<P>(element).into())
}

#[inline(always)]
fn write<P: Pattern, L: Lane>(element: &mut [u8], lane: L) {
    element.copy_from_slice(bytemuck::bytes_of(&P::truncate(lane.into())));
}
