//! An array's values as the numbers that are coded, a chunk at a time.

use std::ops::Range;

use crate::cpu::convert;
use crate::cpu::isa::Isa;
use crate::cpu::lanes::{Lane, Stage, chunks};
use crate::cpu::stride::Stride;
use crate::cpu::tuning::CHUNK_ITEMS;
use crate::layout::code::fold::Folder;
use crate::layout::code::{Fault, Fold};
use crate::layout::conversion::Conversion;
use crate::layout::field::Field;
use crate::{ElementType, Layout};

/// Fails with the first value at fault.
pub(super) type Outcome<T = ()> = Result<T, (Fault, usize)>;

pub(super) struct Converter {
    pub folder: Folder,
    pub stride: Stride,
    conversion: Conversion,
    isa: Isa,
}

impl Converter {
    /// `field` must suit `element`.
    pub(super) fn new(layout: &Layout, field: Field, fold: Fold, element: ElementType) -> Self {
        Self {
            folder: Folder::new(fold, field.width()),
            stride: Stride::dense(element.bits() as usize / 8),
            conversion: layout.conversion(field, element),
            isa: Isa::detect(),
        }
    }

    /// Gives the numbers of `items` to `visit`, whose faults count from the start of its chunk.
    pub(super) fn numbers(
        &self,
        array: &[u8],
        items: Range<usize>,
        visit: &mut dyn FnMut(&[u64]) -> Outcome,
    ) -> Outcome {
        match self.stride.element_bytes {
            8 => self.numbers_in::<u64>(array, items, visit),
            _ => self.numbers_in::<u32>(array, items, visit),
        }
    }

    fn numbers_in<L: Lane>(
        &self,
        array: &[u8],
        items: Range<usize>,
        visit: &mut dyn FnMut(&[u64]) -> Outcome,
    ) -> Outcome {
        let (mut stage, mut codes, mut numbers) =
            (Stage::<L>::new(), Stage::<L>::new(), Stage::<u64>::new());
        chunks(items, CHUNK_ITEMS).try_for_each(|chunk| {
            let patterns =
                self.stride.load(self.isa, &array[self.stride.bytes(chunk.clone())], &mut stage.0);
            let fits =
                convert::encode(self.isa, &self.conversion, patterns, &mut codes.0[..chunk.len()]);
            // The values before a misfit may have an earlier fault.
            let (folder, numbers) =
                (self.folder, &mut numbers.0[..fits.err().unwrap_or(chunk.len())]);
            self.isa.run(
                #[inline(always)]
                || {
                    numbers
                        .iter_mut()
                        .zip(&codes.0)
                        .for_each(|(number, &code)| *number = folder.fold(code.into()))
                },
            );
            let outcome = visit(numbers).and(fits.map_err(|index| (Fault::DoesNotFit, index)));
            outcome.map_err(|(fault, index)| (fault, chunk.start + index))
        })
    }

    /// Fills `array`, with `next` giving the field's bits for each chunk of it.
    pub(super) fn fill(
        &self,
        array: &mut [u8],
        next: &mut dyn FnMut(&mut [u64]) -> Outcome,
    ) -> Outcome {
        match self.stride.element_bytes {
            8 => self.fill_in::<u64>(array, next),
            _ => self.fill_in::<u32>(array, next),
        }
    }

    fn fill_in<L: Lane>(
        &self,
        array: &mut [u8],
        next: &mut dyn FnMut(&mut [u64]) -> Outcome,
    ) -> Outcome {
        let (mut stage, mut codes, mut fields) =
            (Stage::<L>::new(), Stage::<L>::new(), Stage::<u64>::new());
        let chunks = array.chunks_mut(CHUNK_ITEMS * self.stride.row_bytes);
        (0..).step_by(CHUNK_ITEMS).zip(chunks).try_for_each(|(first, rows)| {
            let outcome = self.stride.fill(self.isa, rows, &mut stage.0, |patterns| {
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
