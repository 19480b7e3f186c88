//! Tests of the fixed format: single fields, records, and widths given value by value.

pub(crate) mod edges;
pub(crate) mod float_limits;
pub(crate) mod floats;
pub mod generate_floats;
pub mod records;
pub(crate) mod vectors;
