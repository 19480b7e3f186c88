//! Writing and reading slices of codes that are held in 64-bit lanes.
//!
//! Each code moves so many bytes that these loops are fast enough without vectors. No code may have
//! bits above its width.

use std::ops::Range;

use super::sink::{SHORT_BITS, Sink, with_order};
use super::source::Source;
use crate::cpu::shared::simd::isa::Isa;

pub(crate) fn put(isa: Isa, sink: &mut Sink<'_>, codes: &[u64], width: u32) {
    sink.with_isa(
        isa,
        #[inline(always)]
        move |sink| {
            with_order!(sink.order, MSB => if width <= SHORT_BITS {
                for &code in codes {
                    sink.put_short::<MSB>(code, width);
                }
            } else {
                for &code in codes {
                    sink.put::<MSB>(code, width);
                }
            });
        },
    );
}

pub(crate) fn get(isa: Isa, source: &mut Source<'_>, codes: &mut [u64], width: u32) {
    source.with_isa(
        isa,
        #[inline(always)]
        move |source| {
            with_order!(source.order, MSB => if width <= SHORT_BITS {
                for code in codes {
                    *code = source.get_short::<MSB>(width);
                }
            } else {
                for code in codes {
                    *code = source.get::<MSB>(width);
                }
            });
        },
    );
}

/// Writes some rows of a table, each row from its first column to its last. `columns` holds the
/// table column by column, with `column_len` codes in each, and `widths` has each column's width.
pub(crate) fn put_rows(
    isa: Isa,
    sink: &mut Sink<'_>,
    columns: &[u64],
    column_len: usize,
    rows: Range<usize>,
    widths: &[u32],
) {
    sink.with_isa(
        isa,
        #[inline(always)]
        move |sink| {
            with_order!(sink.order, MSB => for row in rows {
                for (column, &width) in widths.iter().enumerate() {
                    sink.put::<MSB>(columns[column * column_len + row], width);
                }
            });
        },
    );
}

/// Reads what [`put_rows`] writes.
pub(crate) fn get_rows(
    isa: Isa,
    source: &mut Source<'_>,
    columns: &mut [u64],
    column_len: usize,
    rows: Range<usize>,
    widths: &[u32],
) {
    source.with_isa(
        isa,
        #[inline(always)]
        move |source| {
            with_order!(source.order, MSB => for row in rows {
                for (column, &width) in widths.iter().enumerate() {
                    columns[column * column_len + row] = source.get::<MSB>(width);
                }
            });
        },
    );
}
