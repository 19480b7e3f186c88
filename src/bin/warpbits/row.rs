//! The value of `--dtype`: one element type, or one for each field of a record.

use std::fmt;
use std::str::FromStr;

use warpbits::ElementType;

use crate::element::byte_len;
use crate::failure::{Failure, Result};

/// Never empty.
#[derive(Clone)]
pub struct Row(Vec<ElementType>);

impl Row {
    pub fn of(element: ElementType) -> Self {
        Self(vec![element])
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
        self.0.iter().copied().map(byte_len).sum()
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
        let names: Vec<_> = self.0.iter().map(ElementType::to_string).collect();
        formatter.write_str(&names.join(","))
    }
}
