//! [`Stored`], what a file's header says about a binary array.

use warpbits::ElementType::{self, Bf16, I16, U16};
use warpbits::file::Header;

use super::{Failure, Result, Row};

/// What an array's elements stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Numbers,
    /// They are `u8`, for false and true.
    Booleans,
    /// They are real and imaginary parts, along a last axis of 2.
    Complex,
}

impl Meaning {
    /// Returns what the header of a `.wb` file records. A bare stream may have none.
    pub fn of(header: Option<&Header>) -> Self {
        match header {
            Some(header) if header.is_boolean() => Self::Booleans,
            Some(header) if header.is_complex() => Self::Complex,
            _ => Self::Numbers,
        }
    }

    /// Records the meaning in a header, which must have its shape.
    pub fn add_to(self, header: Header) -> warpbits::Result<Header> {
        match self {
            Self::Numbers => Ok(header),
            Self::Booleans => header.with_booleans(),
            Self::Complex => header.with_complex(),
        }
    }
}

pub struct Stored {
    /// The element type, or the type of each field of a structured array.
    pub elements: Vec<ElementType>,
    /// Whether `bf16` is only a guess from the size of a type, which `--dtype` must confirm.
    pub needs_dtype: bool,
    pub meaning: Meaning,
    pub is_structured: bool,
    pub is_big_endian: bool,
    pub is_fortran: bool,
    /// The shape as the file gives it, in which a complex number counts as one entry.
    pub shape: Vec<u64>,
    /// The offset of the array's first byte.
    pub data_start: u64,
}

impl Stored {
    /// Returns the element types. Programs that lack bf16 keep its patterns as 16-bit integers, so
    /// those are taken as bf16 where `dtype` asks for it.
    pub fn row(&self, dtype: Option<&Row>) -> Result<Row> {
        let asked = dtype.map_or(&[][..], Row::elements);
        if self.needs_dtype && !asked.contains(&Bf16) {
            return Err(Failure::usage(
                "the type `V2` gives only a size of two bytes; if it is bfloat16, add --dtype bf16",
            ));
        }
        let typed =
            |(position, &element): (usize, &ElementType)| match (element, asked.get(position)) {
                (U16 | I16, Some(Bf16)) => Bf16,
                _ => element,
            };
        Ok(Row::of(&Vec::from_iter(self.elements.iter().enumerate().map(typed))))
    }
}
