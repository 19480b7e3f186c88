//! Converting between an array's values and the numbers that are coded, a tile at a time.

use std::ops::Range;

use crate::cpu::shared::convert;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::{AlignedBuffer, Lane, tiles};
use crate::cpu::shared::simd::stride::Stride;
use crate::cpu::shared::tuning::TILE_ITEMS;
use crate::layout::codes::fold::FieldFold;
use crate::layout::codes::{Fault, Symbols};
use crate::layout::fields::conversion::Conversion;

/// The result of handling some values. The error is the first fault, and the index of its value.
pub(super) type CodeResult<T = ()> = Result<T, (Fault, usize)>;

/// Converts values of one element type to folded numbers for packing, and fields back to values for
/// unpacking.
pub(super) struct Converter {
    pub field_fold: FieldFold,
    pub stride: Stride,
    conversion: Conversion,
    isa: Isa,
}

impl Converter {
    pub(super) fn new(symbols: Symbols) -> Self {
        Self {
            field_fold: symbols.folder(),
            stride: Stride::dense(symbols.element.byte_len()),
            conversion: symbols.conversion(),
            isa: Isa::detect(),
        }
    }

    /// Converts `items` of `array` to numbers, and calls `visit` with each tile of them. `visit`
    /// counts a fault's index from the start of its tile, and the result counts it from the start
    /// of the array.
    pub(super) fn numbers(
        &self,
        array: &[u8],
        items: Range<usize>,
        visit: &mut dyn FnMut(&[u64]) -> CodeResult,
    ) -> CodeResult {
        match self.stride.element_bytes {
            8 => self.numbers_in::<u64>(array, items, visit),
            _ => self.numbers_in::<u32>(array, items, visit),
        }
    }

    fn numbers_in<L: Lane>(
        &self,
        array: &[u8],
        items: Range<usize>,
        visit: &mut dyn FnMut(&[u64]) -> CodeResult,
    ) -> CodeResult {
        let (mut buffer, mut codes, mut numbers) =
            (AlignedBuffer::<L>::new(), AlignedBuffer::<L>::new(), AlignedBuffer::<u64>::new());
        tiles(items, TILE_ITEMS).try_for_each(|tile| {
            let patterns =
                self.stride.load(self.isa, &array[self.stride.bytes(tile.clone())], &mut buffer.0);
            let fits =
                convert::encode(self.isa, &self.conversion, patterns, &mut codes.0[..tile.len()]);
            // If a value does not fit, those before it are still visited, since one of them may
            // have a fault that must be reported first.
            let (field_fold, numbers) =
                (self.field_fold, &mut numbers.0[..fits.err().unwrap_or(tile.len())]);
            self.isa.run(
                #[inline(always)]
                || {
                    numbers
                        .iter_mut()
                        .zip(&codes.0)
                        .for_each(|(number, &code)| *number = field_fold.fold(code.into()))
                },
            );
            let outcome = visit(numbers).and(fits.map_err(|index| (Fault::DoesNotFit, index)));
            outcome.map_err(|(fault, index)| (fault, tile.start + index))
        })
    }

    /// Fills `array` a tile at a time. `next` supplies each tile's fields, already unfolded.
    pub(super) fn fill(
        &self,
        array: &mut [u8],
        next: &mut dyn FnMut(&mut [u64]) -> CodeResult,
    ) -> CodeResult {
        match self.stride.element_bytes {
            8 => self.fill_in::<u64>(array, next),
            _ => self.fill_in::<u32>(array, next),
        }
    }

    fn fill_in<L: Lane>(
        &self,
        array: &mut [u8],
        next: &mut dyn FnMut(&mut [u64]) -> CodeResult,
    ) -> CodeResult {
        let (mut buffer, mut codes, mut fields) =
            (AlignedBuffer::<L>::new(), AlignedBuffer::<L>::new(), AlignedBuffer::<u64>::new());
        let tiles = array.chunks_mut(TILE_ITEMS * self.stride.row_bytes);
        (0..).step_by(TILE_ITEMS).zip(tiles).try_for_each(|(first, rows)| {
            let outcome = self.stride.fill(self.isa, rows, &mut buffer.0, |patterns| {
                let read = next(&mut fields.0[..patterns.len()]);
                let len = read.err().map_or(patterns.len(), |(_, index)| index);
                codes
                    .0
                    .iter_mut()
                    .zip(&fields.0[..len])
                    .for_each(|(code, &field)| *code = L::truncate(field));
                let fits = convert::decode(
                    self.isa,
                    &self.conversion,
                    &codes.0[..len],
                    &mut patterns[..len],
                );
                fits.map_err(|index| (Fault::DoesNotFit, index)).and(read)
            });
            outcome.map_err(|(fault, index)| (fault, first + index))
        })
    }
}
