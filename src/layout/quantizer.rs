//! One value at a time, as the CUDA headers' class of the same name does it.

use super::bits::low_mask;
use super::fields::field::Field;
use super::fields::grid::Grid;
use super::fields::number::Scale;
use crate::float_mode::in_default_mode;
use crate::{ElementType, Error, Layout, Result};

/// Floats to the codes of one `q`, `fix`, `ufix`, `u` or `i` field, and back.
///
/// As a kernel's argument it is the headers' `warpbits::Quantizer`, so a codec's kernel and its
/// host code can share one layout.
///
/// ```
/// let field = warpbits::Quantizer::new(&"fix8:0.25".parse()?)?;
/// assert_eq!((field.encode(-0.7), field.level(-0.7)), (Some(0xfd), Some(-3)));
/// assert_eq!((field.decode(0xfd), field.encode(32.0)), (-0.75, None));
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Quantizer {
    pub(crate) grid: Grid,
    /// `max - min` for levels, or else zero. A kernel needs it to reserve a code for NaN.
    pub(crate) span: f64,
}

impl Quantizer {
    /// For the layout's one field, with its rounding and overflow option.
    pub fn new(layout: &Layout) -> Result<Self> {
        in_default_mode(|| {
            let Some(field @ Field::Number(number)) = layout.only_field() else {
                let reason = "a quantizer takes one `q`, `fix`, `ufix`, `u` or `i` field";
                return Err(Error::invalid_layout(layout, reason));
            };
            field.check_element(ElementType::F64)?;
            let span = if let Scale::Levels { min, max } = number.scale { max - min } else { 0.0 };
            Ok(Self { grid: Grid::new(number, layout.rounding(), layout.overflow()), span })
        })
    }

    /// The bits of the field.
    pub fn width(&self) -> u32 {
        self.grid.width
    }

    /// The field for a value, with zeros above it, if the value fits.
    #[inline]
    pub fn encode(&self, value: impl Into<f64>) -> Option<u64> {
        in_default_mode(|| self.grid.encode(value.into()))
    }

    /// The same as a number, with a signed field's sign extended: what to take differences of.
    #[inline]
    pub fn level(&self, value: impl Into<f64>) -> Option<i64> {
        let sign = self.grid.sign;
        self.encode(value).map(|code| (code ^ sign).wrapping_sub(sign).cast_signed())
    }

    /// The value for the low bits of a field or a level. `as f32` rounds it as unpacking does.
    #[inline]
    pub fn decode(&self, code: u64) -> f64 {
        in_default_mode(|| {
            let code = code & low_mask(self.grid.width);
            if self.grid.is_nan(code) { f64::NAN } else { self.grid.decode(code) }
        })
    }
}
