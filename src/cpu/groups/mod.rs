//! The groups format on the CPU. Every group's place follows from the count, so tasks share nothing.

mod pack;
mod scaling;
mod unpack;

use std::ops::Range;

pub(super) use pack::{pack, pack_into};
pub(super) use unpack::unpack_into;

use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::{self, AlignedBuffer};
use crate::cpu::shared::simd::stride::Stride;
use crate::cpu::shared::tasks::threads::{self, Tasks};
use crate::cpu::shared::{FitResult, convert, to_result};
use crate::layout::fields::conversion::Conversion;
use crate::layout::fields::float_format::FloatFormat;
use crate::layout::fields::narrowing::Narrowing;
use crate::layout::groups::{Groups, MAX_GROUP_LEN, MIN_GROUP_LEN};
use crate::{ElementType, Order, Result};

/// A tile is whole groups of any length.
const TILE_LEN: usize = MAX_GROUP_LEN;
/// Loops take a group in parts of this many values, so that they vectorise whatever its length.
const PART_LEN: usize = MIN_GROUP_LEN;

/// The most groups in a tile.
const TILE_GROUPS: usize = TILE_LEN / MIN_GROUP_LEN;

const BF16: FloatFormat = FloatFormat::ieee(8, 7);

/// One tile of `f32` bit patterns, or of codes.
type Tile = AlignedBuffer<u32, TILE_LEN>;

/// What all the tasks of a call have in common.
#[derive(Clone, Copy)]
pub(super) struct Coder {
    groups: Groups,
    element: FloatFormat,
    stride: Stride,
    order: Order,
    isa: Isa,
}

impl Coder {
    pub(super) fn new(groups: Groups, element: ElementType, order: Order) -> Result<Self> {
        Ok(Self {
            groups: groups.for_element(element)?,
            element: element.float_format().unwrap_or(FloatFormat::F32),
            stride: Stride::dense(element.byte_len()),
            order,
            isa: Isa::detect(),
        })
    }

    /// The bytes that the values, the codes and the scales of `items` take. `items` must start a
    /// group.
    fn byte_lens(&self, items: &Range<usize>) -> [usize; 3] {
        let [codes, scales] = self.groups.grouping().ranges_of(items.len(), 0..items.len());
        [self.stride.bytes(items.clone()).len(), codes.len(), scales.len()]
    }

    /// Widens codes of `format` to `f32`, which cannot fail.
    fn widen(&self, format: FloatFormat, codes: &[u32], floats: &mut [u32]) {
        if format == BF16 {
            lanes::map(self.isa, codes, floats, |code| (code << 16, 0u32));
            return;
        }
        let _ = convert::decode(self.isa, &between_f32_and(format), codes, floats);
    }

    /// Rounds floats to `format`, which must have a code for each. A NaN must be the quiet one.
    fn narrow(&self, format: FloatFormat, floats: &[u32], codes: &mut [u32]) {
        if format == BF16 {
            let nearest = |float: u32| (float.wrapping_add(0x7fff + (float >> 16 & 1)) >> 16, 0u32);
            lanes::map(self.isa, floats, codes, nearest);
            return;
        }
        let _ = convert::encode(self.isa, &between_f32_and(format), floats, codes);
    }

    /// Sets each float of `to` to `step(float, pair)`, given the float of `from` and its group's pair
    /// of floats. It covers a whole group for each pair.
    #[inline(always)]
    fn map_by_group(
        &self,
        from: &[u32],
        to: &mut [u32],
        pairs: &[[u32; 2]],
        step: impl Fn(f32, [f32; 2]) -> f32,
    ) {
        let (from, to) = (from.as_chunks::<PART_LEN>().0, to.as_chunks_mut::<PART_LEN>().0);
        let shift = (self.groups.len / PART_LEN).ilog2();
        self.isa.run(
            #[inline(always)]
            move || {
                for (part, (to, from)) in to.iter_mut().zip(from).enumerate() {
                    let Some(&[first, second]) = pairs.get(part >> shift) else { break };
                    let (pair, mut floats) =
                        ([f32::from_bits(first), f32::from_bits(second)], *from);
                    for float in &mut floats {
                        *float = step(f32::from_bits(*float), pair).to_bits();
                    }
                    *to = floats;
                }
            },
        );
    }

    /// Runs `work` on each task in parallel. `split` is called for each task in order, with its
    /// [`byte_lens`](Self::byte_lens), and returns its memory.
    fn run<Memory>(
        &self,
        count: usize,
        mut split: impl FnMut([usize; 3]) -> Memory + Send,
        work: impl Fn(Memory) -> FitResult + Sync,
    ) -> Result<()> {
        let mut fits = Ok(());
        threads::map(
            Tasks::of_units(count, TILE_LEN)
                .ranges()
                .map(|items| (items.start, split(self.byte_lens(&items)))),
            |(first, memory)| work(memory).map_err(|index| first + index),
            |task_fits| fits = fits.and(task_fits),
        );
        to_result(fits)
    }
}

fn between_f32_and(narrow: FloatFormat) -> Conversion {
    Conversion::SmallFloat(Narrowing { wide: FloatFormat::F32, narrow, saturates: true })
}

/// The bit pattern of a float's magnitude. Such patterns are ordered as the magnitudes are, with
/// the NaNs last.
#[inline(always)]
fn magnitude(float: u32) -> u32 {
    float & (u32::MAX >> 1)
}
