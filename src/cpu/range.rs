//! Finding the range of an array of floats, which a bare `qN` and `rel:E` need.

use std::ops::{Range, RangeInclusive};

use super::shared::simd::isa::Isa;
use super::shared::simd::prefetch::prefetch_after;
use super::shared::tasks::threads::{self, Tasks};
use super::shared::tuning::TILE_ITEMS;
use crate::ElementType;
use crate::layout::bits::low_mask;
use crate::layout::element::pattern;
use crate::layout::extremes::{Extremes, Search};
use crate::{Element, Result};

/// Returns the lowest and highest of some floats, for
/// [`Layout::with_range`](crate::Layout::with_range).
///
/// NaN, the infinities and `fill` are left out, and the result is `None` if no value remains. -0
/// counts as 0.
///
/// ```
/// let values = [3.0f32, f32::NAN, -1.5, 1e20];
/// let range = warpbits::data_range(&values, Some(1e20))?;
/// let layout = "q9+nan".parse::<warpbits::Layout>()?.with_range(range)?;
/// assert_eq!(layout.to_string(), "q9:-1.5..3+nan");
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn data_range<T: Element>(
    values: &[T],
    fill: Option<T>,
) -> Result<Option<RangeInclusive<f64>>> {
    range_of(T::TYPE, bytemuck::cast_slice(values), fill.map(pattern))
}

/// [`data_range`] for an array given as bytes, which are aligned for `element`. `fill` is a bit
/// pattern.
pub(crate) fn range_of(
    element: ElementType,
    array: &[u8],
    fill: Option<u64>,
) -> Result<Option<RangeInclusive<f64>>> {
    let search = Search::new(element, fill)?;
    let ends = match element.bits() {
        16 => ends::<i16>(array, search.filter.infinity, fill),
        32 => ends::<i32>(array, search.filter.infinity, fill),
        _ => ends::<i64>(array, search.filter.infinity, fill),
    };
    let ends = ends.into_iter().flatten();
    Ok(search.range(ends.fold(Extremes::default(), |seen, end| search.include(seen, end))))
}

/// The bit patterns of the lowest and the highest finite value other than `fill`.
fn ends<K: Key>(array: &[u8], infinity: u64, fill: Option<u64>) -> Option<[u64; 2]> {
    let [infinity, fill] = [infinity, fill.unwrap_or(infinity)].map(K::truncate);
    let ends = find_ends(bytemuck::cast_slice(array), infinity, fill)?;
    Some(ends.map(|end| end.into().cast_unsigned() & low_mask(8 * size_of::<K>() as u32)))
}

fn find_ends<K: Key>(patterns: &[K], infinity: K, fill: K) -> Option<[K; 2]> {
    let (isa, fill_key) = (Isa::detect(), fill.key());
    let (mut lowest, mut highest) = (K::MAX, K::MIN);
    let search = |items: Range<usize>| {
        isa.run(
            #[inline(always)]
            move || {
                let (mut lowest, mut highest) = (K::MAX, K::MIN);
                for tile in patterns[items].chunks(TILE_ITEMS) {
                    prefetch_after(tile);
                    for &pattern in tile {
                        let counts = (pattern.magnitude() < infinity) & (pattern.key() != fill_key);
                        lowest = lowest.min(pattern.key().select(counts, K::MAX));
                        highest = highest.max(pattern.key().select(counts, K::MIN));
                    }
                }
                (lowest, highest)
            },
        )
    };
    threads::map(Tasks::new(patterns.len()).ranges(), search, |(low, high)| {
        (lowest, highest) = (lowest.min(low), highest.max(high));
    });
    (lowest <= highest).then(|| [lowest.key(), highest.key()])
}

/// A float's bit pattern as a signed integer.
trait Key: bytemuck::Pod + Into<i64> + Ord + Send + Sync {
    const MIN: Self;
    const MAX: Self;
    fn truncate(bits: u64) -> Self;
    fn magnitude(self) -> Self;
    /// Converts from sign and magnitude to two's complement, which sorts as the floats do. The same
    /// operation converts back.
    fn key(self) -> Self;
    /// Returns `self` if `keep` is set, and otherwise `other`. It uses masks, so that the compiler
    /// sees a plain minimum or maximum in the loop, and vectorises it.
    fn select(self, keep: bool, other: Self) -> Self;
}

macro_rules! keys {
    ($($key:ty)*) => {$(
        impl Key for $key {
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;

            fn truncate(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self & Self::MAX
            }

            #[inline(always)]
            fn key(self) -> Self {
                if self < 0 { Self::MIN.wrapping_sub(self) } else { self }
            }

            #[inline(always)]
            fn select(self, keep: bool, other: Self) -> Self {
                other ^ (self ^ other) & -Self::from(keep)
            }
        }
    )*};
}
keys!(i16 i32 i64);
