//! [`Row`], the element types of an item. It is also the value of `--dtype`.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use warpbits::ElementType;

use super::value::Value;
use super::{Failure, Result};

/// The element type of each field of an item. In memory the values lie side by side, with no
/// padding. There is always at least one.
#[derive(Clone, PartialEq)]
pub struct Row(Vec<ElementType>);

impl Row {
    pub fn of(elements: &[ElementType]) -> Self {
        Self(elements.to_vec())
    }

    /// Returns a row with a type for each of `field_count` fields. A single type is repeated for
    /// all.
    pub fn for_fields(&self, field_count: usize) -> Result<Self> {
        match self.0[..] {
            [element] => Ok(Self(vec![element; field_count])),
            _ if self.0.len() == field_count => Ok(self.clone()),
            _ => Err(Failure::usage(format!(
                "--dtype has {} types, but needs one, or one for each of {field_count} fields",
                self.0.len()
            ))),
        }
    }

    /// The type of every field, if they all have the same.
    pub fn uniform(&self) -> Option<ElementType> {
        self.0.first().copied().filter(|first| self.0.iter().all(|element| element == first))
    }

    pub fn elements(&self) -> &[ElementType] {
        &self.0
    }

    pub fn byte_len(&self) -> usize {
        self.0.iter().copied().map(ElementType::byte_len).sum()
    }

    /// Returns the shape of the array's values. For a record, that is `item_shape` with the fields
    /// as one more axis.
    pub fn full_shape(&self, item_shape: &[u64]) -> Vec<u64> {
        let last_axis = Some(self.0.len() as u64).filter(|&field_count| field_count > 1);
        item_shape.iter().copied().chain(last_axis).collect()
    }

    /// Iterates over the values in `rows`, in the order in which they lie in memory.
    pub fn values(&self, rows: &[u8]) -> impl Iterator<Item = Value> {
        self.cells(rows.len()).map(|(element, cell)| Value::read(element, &rows[cell]))
    }

    /// Iterates over the type and the byte range of each value in `rows_len` bytes of rows.
    pub fn cells(&self, rows_len: usize) -> impl Iterator<Item = (ElementType, Range<usize>)> {
        self.0.iter().cycle().scan(0, move |end, &element| {
            let cell = *end..*end + element.byte_len();
            *end = cell.end;
            (cell.end <= rows_len).then_some((element, cell))
        })
    }

    /// Converts `rows` from the host's byte order to a file's, or back.
    pub fn convert_byte_order(&self, rows: &mut [u8], is_big_endian: bool) {
        if is_big_endian != cfg!(target_endian = "big") {
            self.cells(rows.len()).for_each(|(_, cell)| rows[cell].reverse());
        }
    }
}

impl FromStr for Row {
    type Err = warpbits::Error;

    fn from_str(text: &str) -> warpbits::Result<Self> {
        text.split(',').map(str::parse).collect::<warpbits::Result<_>>().map(Self)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = if self.uniform().is_some() { &self.0[..1] } else { &self.0 };
        let names: Vec<_> = shown.iter().map(ElementType::to_string).collect();
        formatter.write_str(&names.join(","))
    }
}
