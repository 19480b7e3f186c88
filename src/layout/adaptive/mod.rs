//! The adaptive layouts `abs:E`, `rel:E` and `lossless`. `docs/adaptive.md` defines their stream.

pub(crate) mod frame;
pub(crate) mod outliers;
pub(crate) mod plan;
pub(crate) mod real;

use super::element::Class;
use super::field::Field;
use crate::{ElementType, Error, Layout, Result};
use frame::{COUNT_BYTES, FRAME_VALUES, LEAD_BYTES};
use real::Real;

/// How far a value may move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bound {
    Lossless,
    Absolute(f64),
    /// A share of the data's range.
    Relative(f64),
}

impl Bound {
    pub(super) fn fault(self) -> Option<&'static str> {
        let (Self::Absolute(bound) | Self::Relative(bound)) = self else { return None };
        let reason = "a bound is finite and above zero, as in `abs:0.01`; for none, use `lossless`";
        (!(bound.is_finite() && bound > 0.0)).then_some(reason)
    }

    pub(super) fn with_range(self, min: f64, max: f64) -> Self {
        let Self::Relative(share) = self else { return self };
        let span = max - min;
        let bound = if span.is_finite() { share * span } else { share * max - share * min };
        // A reversed range or NaN gives a bound that is then refused.
        if bound == 0.0 { Self::Lossless } else { Self::Absolute(bound.clamp(f64::MIN, f64::MAX)) }
    }

    pub(super) fn mismatch(self, element: ElementType) -> Option<String> {
        let suits = self == Self::Lossless || has_steps(element);
        (!suits).then(|| "it is for f32 and f64; convert them, or use `lossless`".into())
    }
}

/// Whether frames of this type may hold multiples of a step.
fn has_steps(element: ElementType) -> bool {
    matches!(element, ElementType::F32 | ElementType::F64)
}

/// An adaptive layout, for one element type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Codec {
    pub element: ElementType,
    /// The bound as an element, rounded down. Zero if values are to be kept exactly.
    pub limit: f64,
    /// The bit pattern of the declared fill value, if there is one and an element can equal it.
    pub fill: Option<u64>,
}

impl Codec {
    /// The codec of `lossless`. It reads any adaptive stream, since only an encoder needs the bound.
    pub(crate) fn lossless(element: ElementType) -> Self {
        Self { element, limit: 0.0, fill: None }
    }

    pub(crate) fn element_bytes(self) -> usize {
        self.element.bits() as usize / 8
    }

    /// Codes, and all arithmetic on them, wrap at this many bits.
    pub(crate) fn code_bits(self) -> u32 {
        self.element.bits().max(32)
    }

    pub(crate) fn has_steps(self) -> bool {
        has_steps(self.element)
    }

    pub(crate) fn is_float(self) -> bool {
        self.element.class() == Class::Float
    }

    /// Whether a pattern narrower than its code is extended with its top bit, and not with zeros.
    pub(crate) fn extends_sign(self) -> bool {
        self.element.class() != Class::Unsigned
    }

    /// The longest body that a frame may have.
    pub(crate) fn max_body_bytes(self) -> usize {
        COUNT_BYTES + FRAME_VALUES * self.element_bytes()
    }
}

/// The most bits that `count` elements take, counting the padding up to a first whole byte.
pub(crate) fn max_bits(element: ElementType, count: usize) -> u64 {
    let overhead = count.div_ceil(FRAME_VALUES) * LEAD_BYTES + COUNT_BYTES + 1;
    (count as u64).saturating_mul(element.bits().into()).saturating_add(overhead as u64 * 8)
}

impl Layout {
    /// `abs:E`: widths follow the data, and no `f32` or `f64` moves by more than `bound`.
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
        Self::single(Field::Adaptive(Bound::Absolute(bound)))
    }

    /// `rel:E`: the same for a share of the data's range. It cannot be used until it is given
    /// [that range](Self::with_range).
    pub fn relative_error(share: f64) -> Result<Self> {
        Self::single(Field::Adaptive(Bound::Relative(share)))
    }

    /// `lossless`: widths follow the data, and every bit of any element type is kept.
    pub fn lossless() -> Self {
        Self::with_defaults(vec![Field::Adaptive(Bound::Lossless)])
    }

    /// Declares the value that marks missing data in an adaptive layout. Every element that equals
    /// it comes back bit for bit, and no other element comes back equal to it.
    ///
    /// `fill` is rounded to a float element's type. Like the other options it is not part of the
    /// layout's text, and a stream unpacks the same without it. NaN and the infinities are always
    /// kept, so declaring one changes nothing. A fixed-width field keeps a fill by
    /// [`+nan` and its file's header](crate::file::Header::with_fill) instead, and is refused here.
    ///
    /// ```
    /// let layout = warpbits::Layout::absolute_error(0.5)?.with_fill(-99.9)?;
    /// let stream = warpbits::pack(&[-100.6f32, -99.9, -98.2], &layout)?;
    /// assert_eq!(warpbits::unpack::<f32>(&stream, &layout, 3)?[1], -99.9);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn with_fill(self, fill: f64) -> Result<Self> {
        if !self.is_adaptive() {
            let reason = "only an adaptive layout, such as `abs:0.01`, keeps a fill value itself";
            return Err(Error::invalid_layout(self, reason));
        }
        Ok(Self { fill: fill.is_finite().then_some(fill), ..self })
    }

    /// The [declared fill value](Self::with_fill).
    pub fn fill(&self) -> Option<f64> {
        self.fill
    }

    /// Whether it is `abs:E`, `rel:E` or `lossless`.
    pub fn is_adaptive(&self) -> bool {
        self.bound().is_some()
    }

    pub(super) fn bound(&self) -> Option<Bound> {
        let Field::Adaptive(bound) = self.only_field()? else { return None };
        Some(bound)
    }

    /// The codec, if this is an adaptive layout.
    pub(crate) fn codec(&self, element: ElementType) -> Result<Option<Codec>> {
        let Some(bound) = self.bound() else { return Ok(None) };
        Field::Adaptive(bound).check_element(element)?;
        let limit = match (bound, element) {
            (Bound::Absolute(bound), ElementType::F32) => f32::limit(bound),
            (Bound::Absolute(bound), _) => f64::limit(bound),
            _ => 0.0,
        };
        Ok(Some(Codec {
            element,
            limit,
            fill: self.fill.and_then(|fill| element.pattern_of(fill)),
        }))
    }
}

/// Fails if a call has both an adaptive layout and segments.
pub(crate) fn refuse_segments(has_both: bool) -> Result<()> {
    if has_both {
        return Err(Error::misuse("an adaptive layout takes no segments: make a call for each"));
    }
    Ok(())
}
