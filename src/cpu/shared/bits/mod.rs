//! Moving fields into a stream and out of it.
//!
//! [`sink`] and [`source`] handle one field at a time. The other modules handle a slice of them:
//! [`narrow`] for one width of up to 32 bits, [`wide`] for larger ones, and [`given`] for a width
//! that changes with each value.

pub(crate) mod avx2;
pub(crate) mod given;
pub(crate) mod given_masks;
pub(crate) mod narrow;
pub(crate) mod sink;
pub(crate) mod source;
pub(crate) mod wide;
