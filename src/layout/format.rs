//! The argument that tells a call how to pack: a layout, or a width for each value.

use super::Encoding;
use super::fields::field::Field;
use super::fixed::record::{count_rows, flat_row, row_bytes};
use super::options::Options;
use crate::error::expect_len;
use crate::{ElementType, Error, Layout, Order, Result};

/// How the host functions pack values. It is either a `&`[`Layout`], which converts to this type,
/// or [widths given value by value](Self::widths).
#[derive(Clone, Copy, Debug)]
pub struct Format<'a> {
    pub(crate) fields: Fields<'a>,
    pub(crate) options: Options,
}

/// Where a call's fields come from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fields<'a> {
    Layout(&'a Layout),
    Widths(&'a [u8]),
}

impl<'a> Format<'a> {
    /// One width for each value, from 0 to the size of the element.
    ///
    /// Width `N` stands for `uN` when the elements are unsigned, `iN` when they are signed and
    /// `bitsN` when they are floats.
    ///
    /// ```
    /// use warpbits::{Format, Order};
    ///
    /// let stream = warpbits::pack(&[5u32, 0, 511], Format::widths(&[3, 0, 9], Order::Msb))?;
    /// assert_eq!((stream.as_bytes(), stream.bit_len()), (&[0xbf, 0xf0][..], 12));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn widths(widths: &'a [u8], order: Order) -> Self {
        Self { fields: Fields::Widths(widths), options: Options { order, ..Options::default() } }
    }

    /// The layout's encoding. Widths given value by value count as the fixed format, with an empty
    /// list of fields.
    pub(crate) fn encoding(&self) -> &'a Encoding {
        static GIVEN_WIDTHS: Encoding = Encoding::Fixed(Vec::new());
        self.layout().map_or(&GIVEN_WIDTHS, Layout::encoding)
    }

    pub(crate) fn layout(&self) -> Option<&'a Layout> {
        let Fields::Layout(layout) = self.fields else { return None };
        Some(layout)
    }

    pub(crate) fn order(&self) -> Order {
        self.options.order
    }

    /// The number of values in each item.
    pub(crate) fn field_count(&self) -> usize {
        self.layout().map_or(1, Layout::field_count)
    }

    /// The layout, if its items have several fields.
    pub(crate) fn record(&self) -> Option<&'a Layout> {
        self.layout().filter(|layout| layout.field_count() > 1)
    }

    /// The element type of each field, in a flat array of one type.
    pub(crate) fn flat_row(&self, element: ElementType) -> &'static [ElementType] {
        flat_row(element, self.field_count())
    }

    /// Returns the element type of each field and the number of items, for an array of `byte_len`
    /// bytes. `elements` must have one type for all the fields, or one for each.
    pub(crate) fn match_rows<'e>(
        &self,
        elements: &'e [ElementType],
        byte_len: usize,
    ) -> Result<(&'e [ElementType], usize)> {
        let row = if let [element] = *elements { self.flat_row(element) } else { elements };
        expect_len("element types", self.field_count(), row.len())?;
        Ok((row, count_rows([(row_bytes(row), byte_len)].into_iter())?))
    }

    /// Checks that `count` items of type `element` can be given to this format.
    pub(crate) fn check_arguments(&self, element: ElementType, count: usize) -> Result<()> {
        match self.fields {
            Fields::Layout(layout) => layout.check_element(element),
            Fields::Widths(widths) => expect_len("widths", count, widths.len()),
        }
    }

    /// Fails on the first given width that is wider than the element.
    pub(crate) fn check_widths(&self, element: ElementType) -> Result<()> {
        let Fields::Widths(widths) = self.fields else { return Ok(()) };
        let limit = element.bits();
        // `max` vectorises and `position` does not, so the search runs only on bad input.
        if widths.iter().copied().max().is_none_or(|width| u32::from(width) <= limit) {
            return Ok(());
        }
        let index = widths.iter().take_while(|&&width| u32::from(width) <= limit).count();
        Err(Error::WidthOverLimit { index: index as u64, limit })
    }

    /// The field of value `index` in the fixed format. The caller must already have checked the
    /// arguments and the widths.
    pub(crate) fn field(&self, element: ElementType, index: usize) -> Field {
        match self.fields {
            Fields::Layout(layout) => layout.field_list()[index % layout.field_count()],
            Fields::Widths(widths) => Field::natural(element, widths[index].into()),
        }
    }
}

impl<'a> From<&'a Layout> for Format<'a> {
    fn from(layout: &'a Layout) -> Self {
        Self { fields: Fields::Layout(layout), options: layout.options() }
    }
}
