//! A fill value, which marks missing data and travels in the code that `+nan` reserves.

use bytemuck::Pod;

use super::Header;
use crate::layout::element::sealed::Pattern;
use crate::layout::field::Field;
use crate::layout::float_format::FloatFormat;
use crate::layout::narrowing::from_f64;
use crate::layout::number::Number;
use crate::layout::record::row_bytes;
use crate::{Error, Result};

/// A field that has a code for NaN.
struct Column {
    byte_offset: usize,
    format: FloatFormat,
}

impl Header {
    /// Declares the value that marks missing data. In fields with `+nan`, of which there must be
    /// one, it takes the reserved code, and that code unpacks to it. So NaN comes back as `fill`.
    pub fn with_fill(mut self, fill: f64) -> Result<Self> {
        if self.columns().next().is_none() {
            return Err(Error::misuse("a fill value needs a field with `+nan`, as in `q9+nan`"));
        }
        if !fill.is_finite() || self.columns().any(|column| from_f64(column.format, fill).is_none())
        {
            return Err(Error::misuse(format!("the fill value {fill:e} is not a finite element")));
        }
        self.fill = Some(fill);
        Ok(self)
    }

    /// The [fill value](Self::with_fill).
    pub fn fill(&self) -> Option<f64> {
        self.fill
    }

    /// Turns each fill value in `rows` into NaN, and returns how many were NaN already.
    /// [`Writer::write`](super::Writer::write) does this; do it yourself before packing a chunk.
    pub fn fill_to_nan<R: Pod>(&self, rows: &mut [R]) -> u64 {
        let mut nan_count = 0;
        self.map(rows, |format, fill, pattern| {
            let magnitude = pattern & !format.sign_bit();
            nan_count += u64::from(magnitude > format.top_exponent());
            let is_fill = pattern == fill || magnitude | (fill & !format.sign_bit()) == 0;
            if is_fill { format.top_exponent() | format.quiet_bit() } else { pattern }
        });
        nan_count
    }

    /// Turns each NaN in `rows` into the fill value. A [`Reader`](super::Reader) does this to the
    /// values that it gives; do it yourself after unpacking a chunk.
    pub fn nan_to_fill<R: Pod>(&self, rows: &mut [R]) {
        self.map(rows, |format, fill, pattern| {
            if pattern & !format.sign_bit() > format.top_exponent() { fill } else { pattern }
        });
    }

    fn columns(&self) -> impl Iterator<Item = Column> {
        self.layout().fields().enumerate().filter_map(|(position, field)| {
            let Field::Number(Number { has_nan: true, .. }) = field.only_field()? else {
                return None;
            };
            let format = self.elements()[position].float_format()?;
            Some(Column { byte_offset: row_bytes(&self.elements()[..position]), format })
        })
    }

    /// `change(format, fill, pattern)` gives each new pattern. With no fill value nothing changes.
    fn map<R: Pod>(&self, rows: &mut [R], mut change: impl FnMut(FloatFormat, u64, u64) -> u64) {
        let Some(fill) = self.fill else { return };
        let bytes: &mut [u8] = bytemuck::try_cast_slice_mut(rows).unwrap_or_default();
        for Column { byte_offset, format } in self.columns() {
            let Some(fill) = from_f64(format, fill) else { continue };
            let rows = bytes.chunks_exact_mut(row_bytes(self.elements()));
            let cells = rows.map(|row| &mut row[byte_offset..]);
            let change = |pattern| change(format, fill, pattern);
            match format.width() {
                16 => map_cells::<u16>(cells, change),
                32 => map_cells::<u32>(cells, change),
                _ => map_cells::<u64>(cells, change),
            }
        }
    }
}

fn map_cells<'a, P: Pattern>(
    cells: impl Iterator<Item = &'a mut [u8]>,
    mut change: impl FnMut(u64) -> u64,
) {
    for cell in cells {
        let cell = &mut cell[..size_of::<P>()];
        let changed = change(bytemuck::pod_read_unaligned::<P>(cell).into());
        cell.copy_from_slice(bytemuck::bytes_of(&P::truncate(changed)));
    }
}
