//! Counting symbols, for a Huffman code.

use super::numbers::Converter;
use crate::ElementType;
use crate::cpu::shared::tasks::threads::{self, Tasks};
use crate::float_mode::in_default_mode;
use crate::{Element, Layout, Result};

/// Counts how often each symbol occurs, as the input for
/// [`PrefixCode::from_counts`](crate::PrefixCode::from_counts).
///
/// The layout must have one field, of up to 16 bits. A symbol is that field's bits, zigzag-folded
/// if it is signed. Any code that the layout already has is ignored.
///
/// ```
/// assert_eq!(warpbits::histogram(&[0i8, -1, 1, -1], &"i2".parse()?)?, [1, 2, 1, 0]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn histogram<T: Element>(values: &[T], layout: &Layout) -> Result<Vec<u64>> {
    count_symbols(T::TYPE, bytemuck::cast_slice(values), layout)
}

/// [`histogram`] for elements given as bytes.
pub(crate) fn count_symbols(
    element: ElementType,
    array: &[u8],
    layout: &Layout,
) -> Result<Vec<u64>> {
    in_default_mode(|| {
        let symbols = layout.symbols(element)?;
        count(&Converter::new(symbols), array, 1 << symbols.field.width())
    })
}

fn count(converter: &Converter, array: &[u8], symbol_count: usize) -> Result<Vec<u64>> {
    let count_task = |items| {
        let mut counts = vec![0; symbol_count];
        let mut tally = |symbols: &[u64]| {
            symbols.iter().for_each(|&symbol| counts[symbol as usize] += 1);
            Ok(())
        };
        converter.numbers(array, items, &mut tally).map(|()| counts)
    };
    let (mut totals, mut outcome) = (vec![0; symbol_count], Ok(()));
    threads::map(
        Tasks::new(array.len() / converter.stride.row_bytes).ranges(),
        count_task,
        |counts| {
            let add = |counts: Vec<u64>| {
                totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count)
            };
            outcome = outcome.and(counts.map(add));
        },
    );
    outcome.map(|()| totals).map_err(|(fault, index)| fault.at(index as u64))
}
