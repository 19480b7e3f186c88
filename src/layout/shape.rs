//! Counting the items of an array from its shape.

use crate::{Error, Result};

/// The most items in a file or in a compact layout's shape. It is low enough that the offset of any bit
/// fits in 64 bits.
pub(crate) const MAX_ITEMS: u64 = 1 << 50;

/// Returns the number of items in `shape`. The product saturates, but is still zero if any extent is.
pub(crate) fn product(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |product, &extent| product.saturating_mul(extent))
}

/// Returns the number of items in `shape`, or an error if that is over [`MAX_ITEMS`].
pub(crate) fn checked_product(shape: &[u64]) -> Result<u64> {
    let too_many = || Error::misuse(format!("the shape {shape:?} is over the limit of 2^50 items"));
    Some(product(shape)).filter(|&count| count <= MAX_ITEMS).ok_or_else(too_many)
}
