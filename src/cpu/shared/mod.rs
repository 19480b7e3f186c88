//! The machinery that every format uses. Each module builds only on those listed before it.
//!
//! | module | job |
//! | --- | --- |
//! | [`tuning`], [`overrides`] | the sizes that work is done in, and how tests change them |
//! | [`simd`] | choosing an instruction set, and loading elements into vector lanes |
//! | [`convert`] | turning lanes of values into lanes of fields, and back |
//! | [`bits`] | moving fields into a stream, and out of it |
//! | [`tasks`] | sharing a call among threads |

pub(crate) mod bits;
pub(crate) mod convert;
pub(crate) mod overrides;
pub(crate) mod simd;
pub(crate) mod tasks;
pub(crate) mod tuning;

use crate::{Error, Result};

/// The result of converting some values. The error is the index of the first one that does not fit.
pub(crate) type FitResult = Result<(), usize>;

/// Turns the index of a value that does not fit into the crate's [`Error`].
pub(crate) fn to_result(fits: FitResult) -> Result<()> {
    fits.map_err(|index| Error::ValueDoesNotFit { index: index as u64 })
}
