//! [`Sample`], the part of an array on which layouts are tried.

use warpbits::array::View;

use crate::array::{Buffer, Meaning, Row};
use crate::array_input::ArrayInput;
use crate::failure::{Failure, Result};

/// An array with more values than this is sampled.
const MAX_VALUES: usize = 4 << 20;

/// A sample is this many stretches of consecutive items, spread evenly over the array. Single items
/// would not do, because the adaptive layouts gain from the likeness of neighbours.
const STRETCH_COUNT: usize = 256;

pub struct Sample {
    pub row: Row,
    pub rows: Buffer,
    /// The shape of the whole array's items, and what they stand for.
    pub shape: Vec<u64>,
    pub meaning: Meaning,
    /// The number of items in the sample, and in the whole array.
    pub item_count: u64,
    pub whole_count: u64,
}

impl Sample {
    /// Reads the sample from an array that knows its count.
    pub fn take(array: &mut ArrayInput) -> Result<Self> {
        let description = array.description();
        let (row, meaning) = (description.row.clone(), description.meaning);
        let shape = description.shape.clone().unwrap_or_default();
        let whole_count = description.item_count().unwrap_or_default();
        if whole_count == 0 {
            return Err(Failure::data("the array is empty").within(&array.name));
        }
        let (max_count, mut rows) = (MAX_VALUES / row.elements().len(), Buffer::default());
        if whole_count <= max_count as u64 {
            array.read(&mut rows, whole_count as usize)?;
        } else {
            let (stretch_len, mut stretch) = (max_count / STRETCH_COUNT, Buffer::default());
            let unread_count = whole_count - (STRETCH_COUNT * stretch_len) as u64;
            rows.resize(STRETCH_COUNT * stretch_len * row.byte_len());
            for (number, place) in rows.chunks_exact_mut(stretch_len * row.byte_len()).enumerate() {
                // The gaps add up so that the last stretch ends where the array does.
                let unread_before = |number: usize| {
                    (u128::from(unread_count) * number as u128 / (STRETCH_COUNT - 1) as u128) as u64
                };
                array.skip(unread_before(number) - unread_before(number.saturating_sub(1)))?;
                array.read(&mut stretch, stretch_len)?;
                place.copy_from_slice(&stretch);
            }
        }
        let item_count = (rows.len() / row.byte_len()) as u64;
        Ok(Self { row, rows, shape, meaning, item_count, whole_count })
    }

    pub fn is_whole(&self) -> bool {
        self.item_count == self.whole_count
    }

    /// What messages call it.
    pub fn name(&self) -> &'static str {
        if self.is_whole() { "the array" } else { "the sample" }
    }

    pub fn view(&self) -> warpbits::Result<View<'_>> {
        let view = View::from_bytes(&self.rows, self.row.elements())?;
        if self.is_whole() { view.with_shape(&self.shape) } else { Ok(view) }
    }
}
