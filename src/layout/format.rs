//! Where each item's field comes from: a layout, or widths given value by value.

use super::adaptive::Codec;
use super::code::Coded;
use super::field::Field;
use crate::error::expect_len;
use crate::{ElementType, Error, Layout, Order, Overflow, Result, Rounding};

/// What the host functions pack to: a `&`[`Layout`], which converts to this, or
/// [widths given value by value](Self::widths).
#[derive(Clone, Copy, Debug)]
pub struct Format<'a> {
    pub(crate) fields: Fields<'a>,
    pub(crate) order: Order,
}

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
        Self { fields: Fields::Widths(widths), order }
    }

    /// The layout, if it is a record of several fields.
    pub(crate) fn record(&self) -> Option<&'a Layout> {
        let Fields::Layout(layout) = self.fields else { return None };
        layout.only_field().is_none().then_some(layout)
    }

    /// The codec, if the layout is adaptive.
    pub(crate) fn codec(&self, element: ElementType) -> Result<Option<Codec>> {
        let Fields::Layout(layout) = self.fields else { return Ok(None) };
        layout.codec(element)
    }

    /// The layout and its field, if that is in a variable-length code.
    pub(crate) fn coded(&self, element: ElementType) -> Result<Option<(&'a Layout, Coded<'a>)>> {
        let Fields::Layout(layout) = self.fields else { return Ok(None) };
        Ok(layout.coded(element)?.map(|coded| (layout, coded)))
    }

    /// The values in each item.
    pub(crate) fn field_count(&self) -> usize {
        self.record().map_or(1, |layout| layout.fields.len())
    }

    /// Checks that `count` items of type `element` can be given to this format.
    pub(crate) fn check_arguments(&self, element: ElementType, count: usize) -> Result<()> {
        match self.fields {
            Fields::Layout(layout) => {
                layout.fields.iter().try_for_each(|field| field.check_element(element))
            }
            Fields::Widths(widths) => expect_len("widths", count, widths.len()),
        }
    }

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

    /// Widths given value by value have the defaults.
    pub(crate) fn options(&self) -> (Rounding, Overflow) {
        match self.fields {
            Fields::Layout(layout) => (layout.rounding(), layout.overflow()),
            Fields::Widths(_) => Default::default(),
        }
    }

    /// The field of value `index`, once the arguments and widths have been checked.
    pub(crate) fn field(&self, element: ElementType, index: usize) -> Field {
        match self.fields {
            Fields::Layout(layout) => layout.fields[index % layout.fields.len()],
            Fields::Widths(widths) => Field::natural(element, widths[index].into()),
        }
    }
}

impl<'a> From<&'a Layout> for Format<'a> {
    fn from(layout: &'a Layout) -> Self {
        Self { fields: Fields::Layout(layout), order: layout.order() }
    }
}
