//! Matching a record's fields with the arrays that hold their values.
//!
//! Each array has one *row* for each item, and a row holds the elements of one or more consecutive
//! fields. Here an array is described by the element types in its row.

use crate::error::expect_len;
use crate::layout::fields::field::Field;
use crate::{ElementType, Error, Layout, Result};

/// The most fields in a record.
pub(crate) const MAX_FIELDS: usize = 64;

/// The element types in each row of an array, and the array's size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent<'a> {
    pub elements: &'a [ElementType],
    pub byte_len: usize,
}

/// Where one field's elements lie.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub field: Field,
    pub element: ElementType,
    /// The index of the array that holds them.
    pub array: usize,
    /// The element's offset within a row.
    pub byte_offset: usize,
    pub row_bytes: usize,
}

impl Layout {
    /// Returns the place of each field, given the element types in each array's row. It fails
    /// unless the rows have one suitable element for each field.
    pub(crate) fn places<'a>(
        &self,
        rows: impl Iterator<Item = &'a [ElementType]> + Clone,
    ) -> Result<Vec<Place>> {
        self.check_rows(rows.clone())?;
        Ok(self.each_place(rows).collect())
    }

    /// Like [`places`](Self::places), but with no checks and no allocation.
    pub(crate) fn each_place<'a>(
        &self,
        rows: impl Iterator<Item = &'a [ElementType]>,
    ) -> impl Iterator<Item = Place> {
        let elements = rows.enumerate().flat_map(|(array, elements)| {
            let (mut end, row_bytes) = (0, row_bytes(elements));
            elements.iter().map(move |&element| {
                let byte_offset = end;
                end += element.byte_len();
                (element, array, byte_offset, row_bytes)
            })
        });
        self.field_list().iter().zip(elements).map(
            |(&field, (element, array, byte_offset, row_bytes))| Place {
                field,
                element,
                array,
                byte_offset,
                row_bytes,
            },
        )
    }

    fn check_rows<'a>(&self, rows: impl Iterator<Item = &'a [ElementType]> + Clone) -> Result<()> {
        if self.bits_per_item().is_none() {
            return Err(Error::misuse(format!(
                "`{self}` is no record: pack it from a plain array"
            )));
        }
        if rows.clone().any(<[_]>::is_empty) {
            return Err(Error::misuse("each array of a record holds at least one field"));
        }
        expect_len("element types", self.field_count(), rows.clone().map(<[_]>::len).sum())?;
        self.each_place(rows).try_for_each(|place| place.field.check_element(place.element))
    }

    /// Checks that the arrays suit the fields, and returns the number of items. It allocates
    /// nothing.
    pub(crate) fn count_items<'a>(
        &self,
        arrays: impl Iterator<Item = Extent<'a>> + Clone,
    ) -> Result<usize> {
        self.check_rows(arrays.clone().map(|array| array.elements))?;
        count_rows(arrays.map(|array| (row_bytes(array.elements), array.byte_len)))
    }

    /// Checks that the arrays suit the fields, and returns the place of each field and the number
    /// of items.
    pub(crate) fn match_arrays<'a>(
        &self,
        arrays: impl Iterator<Item = Extent<'a>> + Clone,
    ) -> Result<(Vec<Place>, usize)> {
        let count = self.count_items(arrays.clone())?;
        Ok((self.places(arrays.map(|array| array.elements))?, count))
    }
}

/// The row of a flat array, in which all the fields have one type: `element`, repeated
/// `field_count` times. It is static, so that callers need not allocate.
pub(crate) fn flat_row(element: ElementType, field_count: usize) -> &'static [ElementType] {
    static LONGEST: [[ElementType; MAX_FIELDS]; ElementType::ALL.len()] = {
        let (mut rows, mut position) = ([[ElementType::U8; _]; _], 0);
        while position < ElementType::ALL.len() {
            rows[position] = [ElementType::ALL[position]; _];
            position += 1;
        }
        rows
    };
    &LONGEST[element as usize][..field_count]
}

pub(crate) fn row_bytes(elements: &[ElementType]) -> usize {
    elements.iter().map(|element| element.byte_len()).sum()
}

/// The alignment in bytes that an array of these rows must have.
pub(crate) fn row_alignment(elements: &[ElementType]) -> usize {
    elements.iter().map(|element| element.byte_len()).min().unwrap_or(1)
}

/// Fails unless the `given` element types match `own`, which are those of the array that the error
/// calls `owner`. A single given type also matches a row whose elements all have that type.
pub(crate) fn check_types(own: &[ElementType], given: &[ElementType], owner: &str) -> Result<()> {
    if own == given || matches!(given, [only] if own.iter().all(|element| element == only)) {
        return Ok(());
    }
    let names = |elements: &[ElementType]| {
        elements.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
    };
    Err(Error::misuse(format!("{owner} holds {} elements, not {}", names(own), names(given))))
}

/// Returns the number of rows, given each array's `(row_bytes, byte_len)`. It fails unless every
/// array holds the same whole number of rows.
pub(crate) fn count_rows(arrays: impl Iterator<Item = (usize, usize)>) -> Result<usize> {
    let mut first = None;
    for (row_bytes, byte_len) in arrays {
        let count = byte_len / row_bytes;
        expect_len("bytes of whole rows", count * row_bytes, byte_len)?;
        expect_len("rows in each array", *first.get_or_insert(count), count)?;
    }
    Ok(first.unwrap_or(0))
}
