//! Streams of codes to arrays, and to their index.

use super::get::Decoder;
use super::numbers::Converter;
use crate::cpu::isa::Isa;
use crate::cpu::runs::Runs;
use crate::error::zeroed_vec;
use crate::layout::code::Coded;
use crate::layout::code::fold::Folder;
use crate::layout::index::{INDEX_SHIFT, RUN_ITEMS, code_index_len, index_len, set_run_bits};
use crate::{ElementType, Input, Layout, Order, Result};

/// Every code has a bit, which refuses a count that the stream cannot hold before it is allocated.
pub(in crate::cpu) fn check_input(input: Input<'_>, count: usize) -> Result<()> {
    input.check_segments(count)?;
    input.check_end(input.bit_offset.saturating_add(count as u64))
}

pub(in crate::cpu) fn read(
    layout: &Layout,
    coded: Coded<'_>,
    element: ElementType,
    input: Input<'_>,
    array: &mut [u8],
) -> Result<u64> {
    let converter = Converter::new(layout, coded.field, coded.fold, element);
    let count = array.len() / converter.stride.row_bytes;
    check_input(input, count)?;
    let (isa, mut runs) = (Isa::detect(), Runs::new(input.segments, count, 0));
    let mut decoder = Decoder::new(input, layout.order(), coded.scheme);
    let mut next = |fields: &mut [u64]| {
        runs.take(fields.len()).try_for_each(|(run, padding)| {
            let read = decoder.fields(isa, converter.folder, &mut fields[run.clone()]);
            let place = &mut decoder.source.bit_offset;
            *place += padding.map_or(0, |padding| padding.bits_after(*place).into());
            read.map_err(|(fault, index)| (fault, run.start + index))
        })
    };
    // Even with no items there may be empty segments to pass.
    let outcome = next(&mut []).and_then(|()| converter.fill(array, &mut next));
    outcome.map_err(|(fault, index)| fault.at(index as u64))?;
    input.check_end(decoder.source.bit_offset)?;
    Ok(decoder.source.bit_offset)
}

/// The input has no segments.
pub(in crate::cpu) fn build_index(
    coded: Coded<'_>,
    order: Order,
    input: Input<'_>,
    count: usize,
) -> Result<Vec<u64>> {
    check_input(input, count)?;
    let mut index: Vec<u64> = zeroed_vec(code_index_len(count) as u64)?;
    let (offsets, lengths) = index.split_at_mut(index_len(count));
    let (isa, folder) = (Isa::detect(), Folder::new(coded.fold, coded.field.width()));
    let (mut decoder, mut fields) = (Decoder::new(input, order, coded.scheme), [0; RUN_ITEMS]);
    for first in (0..count).step_by(RUN_ITEMS) {
        let start = decoder.source.bit_offset;
        if first.is_multiple_of(1 << INDEX_SHIFT) {
            offsets[first >> INDEX_SHIFT] = start;
        }
        let read = decoder.fields(isa, folder, &mut fields[..RUN_ITEMS.min(count - first)]);
        read.map_err(|(fault, index)| fault.at((first + index) as u64))?;
        set_run_bits(lengths, first / RUN_ITEMS, decoder.source.bit_offset - start);
    }
    offsets[offsets.len() - 1] = decoder.source.bit_offset;
    Ok(index)
}
