//! Reading the original array in step with the stream that was encoded from it.

use crate::array::{Buffer, product, shape_text};
use crate::array_input::{ArrayInput, OpenOptions};
use crate::failure::{Failure, Result};
use crate::input::Source;
use crate::options::ArrayOptions;
use crate::report::counted;
use crate::stream::{Part, StreamInput};

/// Opens the original array. It is refused if its type or shape is known to differ from the
/// stream's.
pub fn open(source: &Source, array: &ArrayOptions, stream: &StreamInput) -> Result<ArrayInput> {
    let (row, field_count) = (&stream.coding.row, stream.coding.field_count());
    let options =
        OpenOptions { array, dtype: Some(row), field_count, is_read_twice: false, is_main: false };
    let original = ArrayInput::open(source, options)?;
    original.check_dtype(Some(row)).map_err(Failure::Data)?;
    let Some((own, other)) = original.description().shape.clone().zip(stream.shape()) else {
        return Ok(original);
    };
    // Text and flat arrays do not keep every axis, so only their counts can be compared.
    let has_axes = !original.is_text && own.len() > 1 && other.len() > 1;
    if product(&own) == product(&other) && (own == other || !has_axes) {
        return Ok(original);
    }
    let [own, other] = [own, other].map(|shape| shape_text(&row.full_shape(&shape)));
    Err(Failure::data(format!("{source} has the shape {own}, but {} has {other}", stream.name)))
}

/// Reads into `rows` the original items of `part`, which `stream` has just returned. If `part` is
/// `None`, the stream has ended, and this checks that the original ends too.
pub fn read_matching_items(
    original: &mut ArrayInput,
    rows: &mut Buffer,
    stream: &StreamInput,
    part: Option<&Part>,
) -> Result<()> {
    let (shorter, count, longer) = match part.map(Part::piece) {
        Some(piece) => match original.read(rows, piece.len())? {
            found if found == piece.len() => return Ok(()),
            found => (&original.name, piece.items.start + found as u64, &stream.name),
        },
        // A damaged stream may have lost its end.
        None if stream.fault_count() > 0 || original.read(rows, 1)? == 0 => return Ok(()),
        None => (&stream.name, stream.item_count().unwrap_or_default(), &original.name),
    };
    Err(Failure::data(format!("{shorter} has {}, but {longer} has more", counted(count, "item"))))
}
