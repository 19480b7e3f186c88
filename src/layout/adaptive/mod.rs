//! The adaptive layouts `abs:E`, `rel:E` and `lossless`. `docs/adaptive.md` defines their stream.

pub(crate) mod float;
pub(crate) mod frame;
pub(crate) mod outliers;
pub(crate) mod plan;
pub(crate) mod real;

use super::Encoding;
use super::element::Class;
use super::fields::field::lacks_range;
use crate::float_mode::in_default_mode;
use crate::{ElementType, Error, Layout, Result};
use frame::{COUNT_BYTES, FRAME_VALUES, LEAD_BYTES};
use real::Real;

/// The error that an adaptive layout allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bound {
    Lossless,
    Absolute(f64),
    /// A fraction of the data's range.
    Relative(f64),
}

impl Bound {
    fn validate(self) -> Result<Self> {
        let (Self::Absolute(bound) | Self::Relative(bound)) = self else { return Ok(self) };
        let reason = "a bound is finite and above zero, as in `abs:0.01`; for none, use `lossless`";
        in_default_mode(|| {
            if bound.is_finite() && bound > 0.0 {
                Ok(self)
            } else {
                Err(Error::invalid_layout(self, reason))
            }
        })
    }

    pub(super) fn needs_range(self) -> bool {
        matches!(self, Self::Relative(_))
    }

    /// Turns a relative bound into an absolute one, for data from `min` to `max`.
    pub(super) fn with_range(self, min: f64, max: f64) -> Result<Self> {
        let Self::Relative(share) = self else { return Ok(self) };
        let span = max - min;
        let bound = if span.is_finite() { share * span } else { share * max - share * min };
        if bound == 0.0 {
            return Ok(Self::Lossless);
        }
        // A reversed range, or NaN, gives a bound that is refused.
        Self::Absolute(bound.clamp(f64::MIN, f64::MAX)).validate()
    }

    fn check_element(self, element: ElementType) -> Result<()> {
        if self != Self::Lossless && !element.is_float() {
            let reason = "it is for floats; use `lossless`".into();
            return Err(Error::UnsuitableElement { field: self.to_string(), element, reason });
        }
        if self.needs_range() {
            return Err(lacks_range(self, "give the bound itself, as in `abs:0.01`"));
        }
        Ok(())
    }
}

/// The parameters of an adaptive layout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Adaptive {
    pub bound: Bound,
    /// The declared fill value, which is finite.
    pub fill: Option<f64>,
}

impl Adaptive {
    /// Checks that the layout suits `element`, and converts its bound and its fill to that type.
    pub(crate) fn for_element(self, element: ElementType) -> Result<Codec> {
        self.bound.check_element(element)?;
        let limit = match (self.bound, element) {
            (Bound::Absolute(bound), ElementType::F64) => f64::limit(bound),
            (Bound::Absolute(bound), _) => f32::limit(bound),
            _ => 0.0,
        };
        Ok(Codec { element, limit, fill: self.fill.and_then(|fill| element.pattern_of(fill)) })
    }

    /// The largest absolute error, or `None` if the layout does not suit `element`.
    pub(super) fn max_error(self, element: ElementType) -> Option<f64> {
        self.bound.check_element(element).ok()?;
        Some(if let Bound::Absolute(bound) = self.bound { bound } else { 0.0 })
    }
}

/// An adaptive layout that has been checked against one element type. Encoders and decoders work
/// from this.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Codec {
    pub element: ElementType,
    /// The error bound, rounded down to the type in which steps are counted. It is zero if values must be kept
    /// exactly.
    pub limit: f64,
    /// The bit pattern of the declared fill value, if there is one and an element can equal it.
    pub fill: Option<u64>,
}

impl Codec {
    /// The codec of `lossless`. It can read any adaptive stream, because only an encoder needs the
    /// bound.
    pub(crate) fn lossless(element: ElementType) -> Self {
        Self { element, limit: 0.0, fill: None }
    }

    pub(crate) fn element_bytes(self) -> usize {
        self.element.byte_len()
    }

    /// The size of a code in bits. All arithmetic on codes wraps at this size.
    pub(crate) fn code_bits(self) -> u32 {
        self.element.bits().max(32)
    }

    pub(crate) fn is_float(self) -> bool {
        self.element.class() == Class::Float
    }

    /// Whether an element that is narrower than a code is sign-extended to make one, rather than
    /// zero-extended.
    pub(crate) fn extends_sign(self) -> bool {
        self.element.class() != Class::Unsigned
    }

    /// The longest body that a frame may have.
    pub(crate) fn max_body_bytes(self) -> usize {
        COUNT_BYTES + FRAME_VALUES * self.element_bytes()
    }
}

/// The most bits that `count` elements can take, including the padding before the first frame.
pub(crate) fn max_bits(element: ElementType, count: usize) -> u64 {
    let overhead = count.div_ceil(FRAME_VALUES) * LEAD_BYTES + COUNT_BYTES + 1;
    (count as u64).saturating_mul(element.bits().into()).saturating_add(overhead as u64 * 8)
}

impl Layout {
    fn adaptive(bound: Bound) -> Self {
        Self::of(Encoding::Adaptive(Adaptive { bound, fill: None }))
    }

    /// `abs:E`: an adaptive layout for floats, in which no value changes by more than
    /// `bound`. The widths of its fields follow the data.
    ///
    /// ```
    /// let wave: Vec<f32> = (0..10_000).map(|i| (i as f32 / 99.0).sin()).collect();
    /// let layout = warpbits::Layout::absolute_error(0.01)?;
    /// let stream = warpbits::pack(&wave, &layout)?;
    /// let back: Vec<f32> = warpbits::unpack(&stream, &layout, wave.len())?;
    /// assert!(stream.bit_len() < 4 * 10_000);
    /// assert!(wave.iter().zip(back).all(|(x, y)| (x - y).abs() <= 0.01));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn absolute_error(bound: f64) -> Result<Self> {
        Bound::Absolute(bound).validate().map(Self::adaptive)
    }

    /// `rel:E`: like [`absolute_error`](Self::absolute_error), but the bound is the fraction
    /// `share` of the data's range. It cannot be used until it is given [that
    /// range](Self::with_range).
    pub fn relative_error(share: f64) -> Result<Self> {
        Bound::Relative(share).validate().map(Self::adaptive)
    }

    /// `lossless`: an adaptive layout that keeps every bit of any element type. The widths of its
    /// fields follow the data.
    pub fn lossless() -> Self {
        Self::adaptive(Bound::Lossless)
    }

    /// Declares the value that marks missing data in an adaptive layout. Every element that equals
    /// it comes back bit for bit, and no other element comes back equal to it.
    ///
    /// For float elements, `fill` is first rounded to their type. Like the other options it is not
    /// part of the layout's text, and a stream unpacks the same without it. NaN and the infinities
    /// are always kept, so declaring one changes nothing.
    ///
    /// It fails for a layout that is not adaptive. A fixed-width field keeps a fill through [`+nan`
    /// and its file's header](crate::file::Header::with_fill) instead, since a bare stream has
    /// nowhere to record it. [`Options::with_fill`](crate::array::Options::with_fill) serves both.
    ///
    /// ```
    /// let layout = warpbits::Layout::absolute_error(0.5)?.with_fill(-99.9)?;
    /// let stream = warpbits::pack(&[-100.6f32, -99.9, -98.2], &layout)?;
    /// assert_eq!(warpbits::unpack::<f32>(&stream, &layout, 3)?[1], -99.9);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn with_fill(mut self, fill: f64) -> Result<Self> {
        let Some(adaptive) = self.encoding.adaptive_mut() else {
            let reason = "only an adaptive layout, such as `abs:0.01`, keeps a fill value itself; \
                for a field with `+nan`, give the fill to `array::Options` or `file::Header`";
            return Err(Error::invalid_layout(self, reason));
        };
        adaptive.fill = fill.is_finite().then_some(fill);
        Ok(self)
    }

    /// The [declared fill value](Self::with_fill).
    pub fn fill(&self) -> Option<f64> {
        self.encoding.adaptive()?.fill
    }

    /// Whether it is `abs:E`, `rel:E` or `lossless`, with or without `/compact`.
    pub fn is_adaptive(&self) -> bool {
        self.encoding.adaptive().is_some()
    }
}

/// Fails if a call has both an adaptive layout and segments.
pub(crate) fn refuse_segments(has_both: bool) -> Result<()> {
    if has_both {
        return Err(Error::misuse("an adaptive layout takes no segments: make a call for each"));
    }
    Ok(())
}
