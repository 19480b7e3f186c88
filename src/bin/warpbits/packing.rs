//! A stream's fields and segments, with the files that describe them loaded.

use warpbits::{ElementType, Format, Layout, Order, Overflow, Rounding, Segments};

use crate::array::read_integers;
use crate::failure::{Failure, Result};
use crate::options::StreamOptions;
use crate::row::Row;

pub struct Packing {
    pub fields: Fields,
    pub segments: Option<Segments>,
    /// The items in all, if the segments are ragged.
    pub ragged_count: Option<usize>,
}

pub enum Fields {
    Layout(Layout),
    /// Devices take and give a record's rows as bytes.
    Record(Layout, Row),
    Widths(Vec<u8>, Order),
}

impl Packing {
    pub fn load(options: &StreamOptions) -> Result<Self> {
        let fields = match (&options.layout, &options.widths) {
            (Some(layout), _) => Fields::Layout(layout.clone().with_order(options.order)),
            (None, Some(source)) => {
                Fields::Widths(read_integers(source, ElementType::U8, "width")?, options.order)
            }
            (None, None) => return Err(Failure::usage("a bare stream needs --layout or --widths")),
        };
        let (segments, ragged_count) = match (options.pad, options.segment, &options.segments) {
            (Some(padding), Some(len), _) => (Some(Segments::equal(len.get(), padding)?), None),
            (Some(padding), None, Some(source)) => {
                let lens: Vec<usize> = read_integers(source, ElementType::U64, "length")?;
                let count = lens.iter().try_fold(0usize, |sum, &len| sum.checked_add(len));
                let count = count.ok_or_else(|| {
                    Failure::data("the lengths add up to too many items").in_file(source)
                })?;
                (Some(Segments::ragged(lens, padding)?), Some(count))
            }
            _ => (None, None),
        };
        Ok(Self { fields, segments, ragged_count })
    }

    pub fn with_options(self, rounding: Rounding, overflow: Overflow) -> Self {
        let Fields::Layout(layout) = self.fields else { return self };
        let fields = Fields::Layout(layout.with_rounding(rounding).with_overflow(overflow));
        Self { fields, ..self }
    }

    pub fn field_count(&self) -> usize {
        match &self.fields {
            Fields::Layout(layout) | Fields::Record(layout, _) => layout.fields().len(),
            Fields::Widths(..) => 1,
        }
    }

    /// Gives a record its element types. Also returns the type that a device works on.
    pub fn with_row(self, row: &Row) -> (Self, ElementType) {
        match (self.fields, row.elements()) {
            (Fields::Layout(layout), [_, _, ..]) => {
                (Self { fields: Fields::Record(layout, row.clone()), ..self }, ElementType::U8)
            }
            (fields, elements) => (Self { fields, ..self }, elements[0]),
        }
    }

    /// How many of the elements that a device works on make an item.
    pub fn item_len(&self) -> usize {
        if let Fields::Record(_, row) = &self.fields { row.byte_len() } else { 1 }
    }

    pub fn format(&self) -> Format<'_> {
        match &self.fields {
            Fields::Layout(layout) | Fields::Record(layout, _) => layout.into(),
            Fields::Widths(widths, order) => Format::widths(widths, *order),
        }
    }
}
