//! A file's fill value, which marks missing data. In a field with `+nan`, it is turned into NaN
//! before packing and back afterwards, so it is stored as the code that is reserved for NaN.

use super::Header;
use crate::float_mode::in_default_mode;
use crate::layout::element::sealed::Pattern;
use crate::layout::fields::float_format::FloatFormat;
use crate::layout::fields::narrowing::from_f64;
use crate::layout::fixed::record::row_bytes;
use crate::{Error, Result, RowsMut};

/// A field that has a code for NaN: where its value lies in a row, and the value's float format.
struct Column {
    byte_offset: usize,
    format: FloatFormat,
}

impl Header {
    /// Declares the value that marks missing data. An adaptive layout
    /// [keeps it exactly](crate::Layout::with_fill). Any other layout needs a field with `+nan`.
    /// There the fill is stored as the code reserved for NaN, and that code unpacks to the fill, so
    /// a real NaN also comes back as `fill`.
    ///
    /// ```
    /// use warpbits::ElementType;
    /// use warpbits::file::{Header, Reader, Writer};
    ///
    /// let header = Header::new("u4+nan".parse()?, &[ElementType::F32])?.with_fill(-999.0)?;
    /// let mut writer = Writer::new(Vec::new(), header)?;
    /// writer.write(&[7.0f32, -999.0])?;
    /// assert_eq!(Reader::new(&writer.finish()?[..])?.read_to_end::<f32>()?, [7.0, -999.0]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn with_fill(mut self, fill: f64) -> Result<Self> {
        if self.layout.is_adaptive() {
            self.layout = self.layout.with_fill(fill)?;
            return Ok(self);
        }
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

    /// Returns the [fill value](Self::with_fill), if one was declared.
    pub fn fill(&self) -> Option<f64> {
        self.fill.or(self.layout.fill())
    }

    /// Returns the fill value if it is stored as the code for NaN. That is never so in an adaptive
    /// layout, which keeps the fill itself.
    pub(crate) fn fill_as_nan(&self) -> Option<f64> {
        self.fill
    }

    /// Turns each fill value in `rows` into NaN, and returns how many were NaN already.
    /// [`Writer::write`](super::Writer::write) does this; do it yourself before packing a stream.
    ///
    /// `rows` have the header's [elements](Self::elements), or are a flat array of whole items if
    /// those are all of one type. With no fill value, or an adaptive layout, they are only
    /// checked, and the count is 0.
    ///
    /// ```
    /// use warpbits::{ElementType, file::Header};
    ///
    /// let header = Header::new("u4+nan".parse()?, &[ElementType::F32])?.with_fill(-999.0)?;
    /// let mut values = [7.0f32, -999.0];
    /// header.fill_to_nan(&mut values[..])?;
    /// assert!(values[1].is_nan());
    /// header.nan_to_fill(&mut values[..])?;
    /// assert_eq!(values, [7.0, -999.0]);
    /// assert!(header.fill_to_nan(&mut [0.0f64][..]).is_err());
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn fill_to_nan<'a>(&self, rows: impl Into<RowsMut<'a>>) -> Result<u64> {
        let mut nan_count = 0;
        self.map(rows.into(), |format, fill, pattern| {
            let magnitude = pattern & !format.sign_bit();
            nan_count += u64::from(magnitude > format.top_exponent());
            let is_fill = pattern == fill || magnitude | (fill & !format.sign_bit()) == 0;
            if is_fill { format.top_exponent() | format.quiet_bit() } else { pattern }
        })?;
        Ok(nan_count)
    }

    /// Turns each NaN in `rows` into the fill value. A [`Reader`](super::Reader) does this to the
    /// values that it gives; do it yourself after unpacking a chunk. `rows` are as for
    /// [`fill_to_nan`](Self::fill_to_nan).
    pub fn nan_to_fill<'a>(&self, rows: impl Into<RowsMut<'a>>) -> Result<()> {
        self.map(rows.into(), |format, fill, pattern| {
            if pattern & !format.sign_bit() > format.top_exponent() { fill } else { pattern }
        })
    }

    /// Lists the fields in which the fill is stored as NaN.
    fn columns(&self) -> impl Iterator<Item = Column> {
        let fields = self.layout.field_list().iter().enumerate();
        fields.filter(|(_, field)| field.has_nan()).filter_map(|(position, _)| {
            let format = self.elements()[position].float_format()?;
            Some(Column { byte_offset: row_bytes(&self.elements()[..position]), format })
        })
    }

    /// Checks `rows`, and replaces each value in a field with `+nan` by
    /// `change(format, fill, value)`. All are bit patterns. If there is no fill value, nothing
    /// changes.
    fn map(
        &self,
        rows: RowsMut<'_>,
        mut change: impl FnMut(FloatFormat, u64, u64) -> u64,
    ) -> Result<()> {
        self.count_items(rows.elements, rows.bytes.len())?;
        let Some(fill) = self.fill else { return Ok(()) };
        for Column { byte_offset, format } in self.columns() {
            let Some(fill) = in_default_mode(|| from_f64(format, fill)) else { continue };
            let rows = rows.bytes.chunks_exact_mut(row_bytes(self.elements()));
            let cells = rows.map(|row| &mut row[byte_offset..]);
            let change = |pattern| change(format, fill, pattern);
            match format.width() {
                16 => map_cells::<u16>(cells, change),
                32 => map_cells::<u32>(cells, change),
                _ => map_cells::<u64>(cells, change),
            }
        }
        Ok(())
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
