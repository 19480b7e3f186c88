//! The two sizes of integer that values are worked on in, and the way between them and arrays.
//!
//! An element of up to 32 bits takes a `u32` lane, with zeros above it, and a larger one a `u64`.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Range, Shl, Shr, Sub};

use super::isa::{Isa, prefetch_after};
use super::tuning::CHUNK_ITEMS;
use crate::layout::element::sealed::Pattern;
use crate::layout::float_format::FloatFormat;

pub(super) trait Lane:
    Pattern
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const ZERO: Self;
    /// The format of [`Self::Float`].
    const FORMAT: FloatFormat;
    /// The float of the same size.
    type Float: bytemuck::Pod + Add<Output = Self::Float> + Sub<Output = Self::Float> + Into<f64>;

    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    /// Compares as signed, which is all that vector units can. Neither has its top bit set.
    fn below(self, other: Self) -> bool;
    /// The pattern of the nearest float.
    fn from_f64(value: f64) -> Self;

    #[inline(always)]
    fn float(self) -> Self::Float {
        bytemuck::cast(self)
    }

    #[inline(always)]
    fn from_float(value: Self::Float) -> Self {
        bytemuck::cast(value)
    }

    /// All ones or all zeros: what a vector comparison gives.
    #[inline(always)]
    fn flag(condition: bool) -> Self {
        if condition { !Self::ZERO } else { Self::ZERO }
    }
}

macro_rules! lane {
    ($lane:ty, $float:ty, $format:expr) => {
        impl Lane for $lane {
            const ZERO: Self = 0;
            const FORMAT: FloatFormat = $format;
            type Float = $float;

            #[inline(always)]
            fn wrapping_add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn below(self, other: Self) -> bool {
                self.cast_signed() < other.cast_signed()
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                (value as $float).to_bits()
            }
        }
    };
}
lane!(u32, f32, FloatFormat::ieee(8, 23));
lane!(u64, f64, FloatFormat::F64);

/// Room for one chunk, on whole cache lines.
#[repr(align(64))]
pub(super) struct Stage<L>(pub [L; CHUNK_ITEMS]);

impl<L: Lane> Stage<L> {
    #[inline]
    pub(super) fn new() -> Self {
        Self([L::ZERO; CHUNK_ITEMS])
    }
}

/// `items`, `len` at a time.
pub(super) fn chunks(items: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    items.clone().step_by(len).map(move |start| start..start + len.min(items.end - start))
}

/// Sets each of `to` to `step` of its peer in `from`. Tells whether no step raised any bit of the
/// second value that it gives. There is no early exit, so that the loop vectorises.
#[inline(always)]
pub(super) fn map<From: Copy, To, Doubt: Lane>(
    isa: Isa,
    from: &[From],
    to: &mut [To],
    step: impl Fn(From) -> (To, Doubt),
) -> bool {
    isa.run(
        #[inline(always)]
        move || {
            // As a local, what the step has captured is known to be constant and stays in registers.
            let (step, mut doubts) = (step, Doubt::ZERO);
            for (to, &from) in to.iter_mut().zip(from) {
                let (result, doubt) = step(from);
                (*to, doubts) = (result, doubts | doubt);
            }
            doubts == Doubt::ZERO
        },
    )
}

/// Copies `from`, and drops the bits that `to` has no room for.
pub(super) fn resize<From: Pattern, To: Pattern>(isa: Isa, from: &[From], to: &mut [To]) {
    map(isa, from, to, |from| (To::truncate(from.into()), 0u32));
}

/// Where the elements of one field lie in an array's bytes.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    pub element_bytes: usize,
    pub row_bytes: usize,
    /// From the start of a row.
    pub byte_offset: usize,
}

/// Runs `$body` with `$P` as the unsigned integer of `$byte_len` bytes.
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
    pub(super) fn dense(element_bytes: usize) -> Self {
        Self { element_bytes, row_bytes: element_bytes, byte_offset: 0 }
    }

    /// The bytes of some rows.
    pub(super) fn bytes(self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.row_bytes..rows.end * self.row_bytes
    }

    /// Whether `rows` are lanes as they lie, if they are aligned.
    pub(super) fn is_lanes<L: Lane>(self) -> bool {
        self.row_bytes == self.element_bytes && self.element_bytes == size_of::<L>()
    }

    /// The element in each of `rows`, which are at most a chunk: where they lie, or in `stage`.
    pub(super) fn load<'a, L: Lane>(
        self,
        isa: Isa,
        rows: &'a [u8],
        stage: &'a mut Stage<L>,
    ) -> &'a [L] {
        prefetch_after(rows);
        if let (true, Ok(lanes)) = (self.is_lanes::<L>(), bytemuck::try_cast_slice(rows)) {
            return lanes;
        }
        let lanes = &mut stage.0[..rows.len() / self.row_bytes];
        with_pattern!(self.element_bytes, P => match bytemuck::try_cast_slice::<u8, P>(rows) {
            Ok(dense) if self.row_bytes == size_of::<P>() => resize(isa, dense, lanes),
            _ => {
                for (lane, row) in lanes.iter_mut().zip(rows.chunks_exact(self.row_bytes)) {
                    let element = &row[self.byte_offset..][..size_of::<P>()];
                    *lane = read::<P, L>(element);
                }
            }
        });
        lanes
    }

    /// Has `fill` make the element for each of `rows`, which are at most a chunk.
    #[inline]
    pub(super) fn fill<L: Lane, R>(
        self,
        isa: Isa,
        rows: &mut [u8],
        stage: &mut Stage<L>,
        fill: impl FnOnce(&mut [L]) -> R,
    ) -> R {
        prefetch_after(rows);
        if let (true, Ok(lanes)) = (self.is_lanes::<L>(), bytemuck::try_cast_slice_mut(rows)) {
            return fill(lanes);
        }
        let lanes = &mut stage.0[..rows.len() / self.row_bytes];
        let result = fill(lanes);
        self.store(isa, lanes, rows);
        result
    }

    fn store<L: Lane>(self, isa: Isa, lanes: &[L], rows: &mut [u8]) {
        with_pattern!(self.element_bytes, P => match bytemuck::try_cast_slice_mut::<u8, P>(rows) {
            Ok(dense) if self.row_bytes == size_of::<P>() => resize(isa, lanes, dense),
            _ => {
                for (&lane, row) in lanes.iter().zip(rows.chunks_exact_mut(self.row_bytes)) {
                    row[self.byte_offset..][..size_of::<P>()]
                        .copy_from_slice(bytemuck::bytes_of(&P::truncate(lane.into())));
                }
            }
        });
    }
}

#[inline(always)]
fn read<P: Pattern, L: Lane>(element: &[u8]) -> L {
    L::truncate(bytemuck::pod_read_unaligned::<P>(element).into())
}
