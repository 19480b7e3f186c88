//! The value of `--dtype`: one element type, or one for each field of a record.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use warpbits::ElementType;

use super::value::Value;
use super::{Failure, Result};

/// The elements of one item, which lie side by side with no padding. Never empty.
#[derive(Clone, PartialEq)]
pub struct Row(Vec<ElementType>);

impl Row {
    pub fn of(elements: &[ElementType]) -> Self {
        Self(elements.to_vec())
    }

    /// A type for each of `field_count` fields. A single type serves for all.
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

    /// The shape of an array of these rows, in which a record's fields are the last axis.
    pub fn full_shape(&self, item_shape: &[u64]) -> Vec<u64> {
        let last_axis = Some(self.0.len() as u64).filter(|&field_count| field_count > 1);
        item_shape.iter().copied().chain(last_axis).collect()
    }

    /// Each value of `rows`, field after field and item after item.
    pub fn values(&self, rows: &[u8]) -> impl Iterator<Item = Value> {
        self.cells(rows.len()).map(|(element, cell)| Value::read(element, &rows[cell]))
    }

    /// The type and the bytes of each value in rows of `rows_len` bytes.
    pub fn cells(&self, rows_len: usize) -> impl Iterator<Item = (ElementType, Range<usize>)> {
        self.0.iter().cycle().scan(0, move |end, &element| {
            let cell = *end..*end + element.byte_len();
            *end = cell.end;
            (cell.end <= rows_len).then_some((element, cell))
        })
    }

    /// Turns `rows` from the host's byte order to a file's, or back.
    pub fn reorder(&self, rows: &mut [u8], is_big_endian: bool) {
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
