//! Fits a layout to data, by finding the ranges and the Huffman table that the layout leaves open.

use std::ops::RangeInclusive;
use std::sync::Mutex;

use super::buffer::Buffer;
use super::bytes::Bytes;
use super::cuda::session::Session;
use super::options::Options;
use super::view::View;
use crate::cpu::codes::histogram::count_symbols;
use crate::cpu::range::range_of;
use crate::cpu::shared::simd::lanes::tiles;
use crate::cpu::shared::tasks::threads::lock;
use crate::file::{Header, smallest_code};
use crate::float_mode::in_default_mode;
use crate::layout::fixed::record::{Place, row_bytes};
use crate::{ElementType, Error, Layout, Result, RowsMut};

type DataRange = Option<RangeInclusive<f64>>;

/// Fits a layout to an array, and returns the header that describes the array once it is packed.
///
/// `rel:E`, and a `qN` with no range, get the data's range. `/huffman` with no table gets the code
/// that makes the smallest file. The range and the code each take one pass over the array.
///
/// ```
/// let header = warpbits::array::fit(&vec![0.0f32, 40.0], &"rel:0.25".parse()?)?;
/// assert_eq!(header.layout().to_string(), "abs:10");
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn fit<'a>(array: impl Into<View<'a>>, options: impl Into<Options>) -> Result<Header> {
    fit_view(&array.into(), &options.into())
}

pub(super) fn fit_view(array: &View<'_>, options: &Options) -> Result<Header> {
    describe(run_passes(array, options)?.header(), array, options)
}

/// Makes every pass that [`fit`] would over a whole array, and returns the finished [`Fit`], which
/// still has the ranges that it found.
pub fn run_passes(array: &View<'_>, options: &Options) -> Result<Fit> {
    let mut fit = Fit::new(options.layout.clone(), array.elements(), options.fill)?;
    // Check the shape and the chunk length first, so that a mistake does not cost a pass over the
    // data.
    describe(fit.header(), array, options)?;
    while fit.pass().is_some() {
        fit.add(array.clone())?;
        fit.end_pass()?;
    }
    Ok(fit)
}

/// Returns a copy of `header` with the array's shape, and with what the options say of its file.
pub(super) fn describe(header: &Header, array: &View<'_>, options: &Options) -> Result<Header> {
    let header = header.clone().with_shape(array.form.item_shape(header.elements().len())?)?;
    let header = if options.is_boolean { header.with_booleans()? } else { header };
    let header = if options.is_complex { header.with_complex()? } else { header };
    options.chunk_len.into_iter().try_fold(header, Header::with_chunk_len)
}

/// What a pass over the data finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pass {
    /// The lowest and the highest value of each field that needs a range.
    Range,
    /// How often each symbol of a Huffman code occurs.
    Symbols,
}

/// Fits a layout as [`fit`] does, to an array that arrives one piece at a time. Fitting can take
/// two passes, so the caller must be able to read the array again.
///
/// ```
/// use warpbits::ElementType;
/// use warpbits::array::streaming::Fit;
///
/// let pieces = [vec![1.0f32, 2.0], vec![-3.0]];
/// let mut fit = Fit::new("q8/huffman".parse()?, &[ElementType::F32], None)?;
/// while fit.pass().is_some() {
///     pieces.iter().try_for_each(|piece| fit.add(piece))?;
///     fit.end_pass()?;
/// }
/// assert_eq!(fit.header().layout().to_string(), "q8:-3..2/huffman");
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct Fit {
    /// The layout, completed as far as the finished passes allow.
    layout: Layout,
    fill: Option<f64>,
    header: Header,
    /// The range of each field's values so far.
    ranges: Mutex<Vec<DataRange>>,
    /// How often each symbol has occurred so far.
    counts: Mutex<Vec<u64>>,
}

impl Fit {
    /// Starts fitting `layout`. `elements` must have one type for all of the layout's fields, or
    /// one for each. `fill` is as for [`Options::with_fill`]. If either does not suit the layout,
    /// this fails before any data is read.
    pub fn new(layout: Layout, elements: &[ElementType], fill: Option<f64>) -> Result<Self> {
        // Check the element types before `provisional_header` inserts a placeholder range, so that
        // an error quotes the field as the caller wrote it.
        for (field, &element) in layout.fields().zip(elements.iter().cycle()) {
            if let Err(error @ Error::UnsuitableElement { .. }) = field.check_element(element) {
                return Err(error);
            }
        }
        // A `qN` with no `+nan` cannot store a fill. The fill is then only left out of the range, and
        // is not given to the header, which would reject it. Groups would turn it into a plausible
        // value, so there it must be rejected.
        let fill = fill.or(layout.fill()).filter(|fill| !fill.is_nan());
        let is_kept = layout.is_adaptive()
            || layout.has_nan()
            || !layout.needs_range()
            || layout.grouping().is_some();
        let header = provisional_header(&layout, elements, fill.filter(|_| is_kept))?;
        let ranges = Mutex::new(vec![None; layout.field_count()]);
        Ok(Self { layout, fill, header, ranges, counts: Mutex::default() })
    }

    /// Returns the pass that comes next, or `None` once the layout is complete.
    pub fn pass(&self) -> Option<Pass> {
        let range = self.layout.needs_range().then_some(Pass::Range);
        range.or(self.layout.needs_prefix_code().then_some(Pass::Symbols))
    }

    /// Adds a piece of the array to the current pass. Pieces must hold whole items, and may come in
    /// any order and from several threads. The index in an error counts from the start of the
    /// piece.
    pub fn add<'a>(&self, piece: impl Into<View<'a>>) -> Result<()> {
        let View { bytes, form } = piece.into();
        let count = self.header.count_items(&form.elements, bytes.len())?;
        let Some(pass) = self.pass() else { return Ok(()) };
        let (elements, has_fill_as_nan) =
            (self.header.elements(), self.header.fill_as_nan().is_some());
        if let [element] = *elements
            && (pass == Pass::Range || !has_fill_as_nan)
            && (matches!(bytes, Bytes::Gpu(_)) || bytes.on_host(element.byte_len()).is_some())
        {
            return self.add_column(pass, 0, element, bytes);
        }
        // These values cannot be scanned in place: they are records, are misaligned, or have a fill
        // to turn into NaN. Copy them to the host one chunk at a time.
        let (mut rows, row_bytes) = (Buffer::default(), row_bytes(elements));
        tiles(0..count, self.header.chunk_len()).try_for_each(|items| {
            bytes
                .slice(items.start * row_bytes..items.end * row_bytes)
                .copy_to_buffer(&mut rows)?;
            self.add_rows(pass, &mut rows).map_err(|error| error.counted_from(items.start as u64))
        })
    }

    /// Adds whole items to the pass. It turns any fill into NaN in place, and gathers each field of
    /// a record that needs a range into a column of its own.
    fn add_rows(&self, pass: Pass, rows: &mut Buffer) -> Result<()> {
        let elements = self.header.elements();
        self.header.fill_to_nan(RowsMut::new(rows, elements))?;
        if let [element] = *elements {
            return self.add_column(pass, 0, element, Bytes::Host(rows));
        }
        let (places, mut column) =
            (self.layout.each_place([elements].into_iter()), Buffer::default());
        for (position, Place { field, element, byte_offset, row_bytes, .. }) in places.enumerate() {
            if field.needs_range() {
                column.resize(rows.len() / row_bytes * element.byte_len());
                for (cell, row) in
                    column.chunks_exact_mut(element.byte_len()).zip(rows.chunks_exact(row_bytes))
                {
                    cell.copy_from_slice(&row[byte_offset..][..cell.len()]);
                }
                self.add_column(pass, position, element, Bytes::Host(&column))?;
            }
        }
        Ok(())
    }

    /// Adds the values of the field at `position` to the pass. They must be contiguous and, if they
    /// are on the host, aligned.
    fn add_column(
        &self,
        pass: Pass,
        position: usize,
        element: ElementType,
        values: Bytes<'_>,
    ) -> Result<()> {
        if pass == Pass::Symbols {
            let found = match values {
                Bytes::Host(bytes) => count_symbols(element, bytes, &self.layout),
                Bytes::Gpu(span) => {
                    Session::new(span.ordinal())?.histogram(element, values, &self.layout)
                }
            }?;
            let mut counts = lock(&self.counts);
            counts.resize(found.len(), 0);
            counts.iter_mut().zip(found).for_each(|(total, count)| *total += count);
            return Ok(());
        }
        let fill = self.fill.and_then(|fill| in_default_mode(|| element.pattern_of(fill)));
        let found = match values {
            Bytes::Host(bytes) => range_of(element, bytes, fill),
            Bytes::Gpu(span) => Session::new(span.ordinal())?.range(element, values, fill),
        }?;
        let range = &mut lock(&self.ranges)[position];
        let both = range.take().into_iter().chain(found);
        *range = in_default_mode(|| {
            both.reduce(|a, b| a.start().min(*b.start())..=a.end().max(*b.end()))
        });
        Ok(())
    }

    /// Returns the range that has been found for the field at `position`. It is `None` if the field
    /// needs no range, or if no value was finite.
    pub fn range(&self, position: usize) -> Option<RangeInclusive<f64>> {
        lock(&self.ranges).get(position)?.clone()
    }

    /// Ends the current pass, and puts the ranges or the code that it found into the layout.
    pub fn end_pass(&mut self) -> Result<()> {
        self.layout = match self.pass() {
            None => return Ok(()),
            Some(Pass::Range) => {
                let fitted = self.layout.fields().zip(lock(&self.ranges).clone());
                Layout::record(
                    fitted
                        .map(|(field, range)| field.with_range(range))
                        .collect::<Result<Vec<_>>>()?,
                )?
            }
            Some(Pass::Symbols) => {
                self.layout.clone().with_prefix_code(smallest_code(&lock(&self.counts))?)?
            }
        };
        self.header = provisional_header(&self.layout, self.header.elements(), self.header.fill())?;
        Ok(())
    }

    /// Returns the header of a flat array in the fitted layout. Until the last pass has ended it is
    /// provisional: a missing range appears as `0..1`, and a missing code is left out.
    pub fn header(&self) -> &Header {
        &self.header
    }
}

/// Returns an end of the data's range that looks like a fill value which nobody declared. Such a
/// value stretches the range, until the real values might all have a single code.
pub fn suspected_fill(range: &RangeInclusive<f64>) -> Option<f64> {
    let (low, high) = (*range.start(), *range.end());
    // 1e15 is a common fill, and narrow floats round it down.
    let looks_like_fill = |&(end, other): &(f64, f64)| {
        [-999.0, -9999.0, -99999.0].contains(&end) || end.abs() >= 0.99e15 * other.abs().max(1.0)
    };
    [(low, high), (high, low)].into_iter().find(looks_like_fill).map(|(end, _)| end)
}

/// Makes a valid header for a layout that may be incomplete, by using `0..1` for a missing range
/// and leaving out a code that has no table yet.
fn provisional_header(
    layout: &Layout,
    elements: &[ElementType],
    fill: Option<f64>,
) -> Result<Header> {
    let layout = layout.clone().with_range(Some(0.0..=1.0))?;
    let layout = if layout.needs_prefix_code() { layout.without_code() } else { layout };
    fill.into_iter().try_fold(Header::new(layout, elements)?, Header::with_fill)
}
