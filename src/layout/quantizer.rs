//! Quantizing single values on the host, exactly as `warpbits::Quantizer` does in a kernel.

use super::bits::low_mask;
use super::fields::field::Field;
use super::fields::grid::Grid;
use super::fields::number::Scale;
use crate::float_mode::in_default_mode;
use crate::{ElementType, Error, Layout, Result};

/// Converts floats to the codes of one `q`, `fix`, `ufix`, `u` or `i` field, and back.
///
/// It can be passed to a kernel, which receives it as the headers' `warpbits::Quantizer`. So a
/// codec's kernel and its host code can share one layout.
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
    /// `max - min` for a `q` field, and otherwise zero. A kernel needs it to reserve a code for
    /// NaN.
    pub(crate) span: f64,
}

impl Quantizer {
    /// Makes the quantizer for the layout's one field, with the layout's rounding and overflow
    /// option.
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

    /// The width of the field in bits.
    pub fn width(&self) -> u32 {
        self.grid.width
    }

    /// The field's bits for `value`, zero-extended, or `None` if the value does not fit.
    #[inline]
    pub fn encode(&self, value: impl Into<f64>) -> Option<u64> {
        in_default_mode(|| self.grid.encode(value.into()))
    }

    /// Like [`encode`](Self::encode), but a signed field is sign-extended. Use this form to take
    /// differences between codes.
    #[inline]
    pub fn level(&self, value: impl Into<f64>) -> Option<i64> {
        let sign = self.grid.sign;
        self.encode(value).map(|code| (code ^ sign).wrapping_sub(sign).cast_signed())
    }

    /// The value that a field or a [level](Self::level) stands for. Bits above the field's width
    /// are ignored. Casting the result with `as f32` rounds it as unpacking does.
    #[inline]
    pub fn decode(&self, code: u64) -> f64 {
        in_default_mode(|| {
            let code = code & low_mask(self.grid.width);
            if self.grid.is_nan(code) { f64::NAN } else { self.grid.decode(code) }
        })
    }
}
