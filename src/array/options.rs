//! The choices that go with a layout when an array is packed.

use super::Device;
use crate::Layout;

/// How to pack an array: a layout, and optional choices. A `&`[`Layout`] converts to it.
///
/// ```
/// use warpbits::array::{self, Options};
///
/// let options = Options::new("q9+nan".parse()?).with_fill(-999.0);
/// let header = array::fit(&vec![2.0f32, -999.0, 5.0], options)?;
/// assert_eq!(header.layout().to_string(), "q9:2..5+nan");
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Options {
    pub(super) layout: Layout,
    pub(super) fill: Option<f64>,
    pub(super) device: Option<Device>,
    pub(super) chunk_len: Option<usize>,
    pub(super) is_boolean: bool,
    pub(super) is_complex: bool,
}

impl Options {
    /// Creates the default options for `layout`. If it lacks a range or a Huffman table, that is
    /// found from the data.
    pub fn new(layout: Layout) -> Self {
        let (is_boolean, is_complex) = (false, false);
        Self { fill: layout.fill(), layout, device: None, chunk_len: None, is_boolean, is_complex }
    }

    /// Declares the value that marks missing data. It is left out of the data's range, and comes
    /// back exactly from an adaptive layout or a field with `+nan`.
    #[must_use]
    pub fn with_fill(self, fill: f64) -> Self {
        Self { fill: Some(fill), ..self }
    }

    /// Does the work on `device` instead of on the array's own device. The packed bytes are the
    /// same.
    #[must_use]
    pub fn with_device(self, device: Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Notes that the elements [stand for false and true](crate::file::Header::with_booleans).
    #[must_use]
    pub fn with_booleans(self) -> Self {
        Self { is_boolean: true, ..self }
    }

    /// Notes that the array's last axis holds the two
    /// [parts of complex numbers](crate::file::Header::with_complex).
    #[must_use]
    pub fn with_complex(self) -> Self {
        Self { is_complex: true, ..self }
    }

    /// Sets the [items in each chunk](crate::file::Header::with_chunk_len) of a `.wb` file.
    #[must_use]
    pub fn with_chunk_len(self, chunk_len: usize) -> Self {
        Self { chunk_len: Some(chunk_len), ..self }
    }
}

impl From<&Layout> for Options {
    fn from(layout: &Layout) -> Self {
        Self::new(layout.clone())
    }
}
