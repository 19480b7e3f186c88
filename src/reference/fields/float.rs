//! Converting between float formats straight from their definition. An `f64` can hold every value
//! of every format, and every operation here is exact.

use crate::layout::fields::float_format::{FloatFormat, Specials};

/// A float of any format, split into its sign and its magnitude.
#[derive(Clone, Copy)]
pub(super) struct Float {
    pub negative: bool,
    pub magnitude: Magnitude,
}

#[derive(Clone, Copy)]
pub(super) enum Magnitude {
    Finite(f64),
    Infinite,
    /// A NaN, with its mantissa as a fraction from 0 to 1.
    Nan(f64),
}

impl Float {
    /// The NaN that a reserved code unpacks to.
    pub(super) const NAN: Self = Self { negative: false, magnitude: Magnitude::Nan(0.5) };

    pub(super) fn finite(value: f64) -> Option<Self> {
        let magnitude = Magnitude::Finite(value.abs());
        value.is_finite().then_some(Self { negative: value.is_sign_negative(), magnitude })
    }

    pub(super) fn value(self) -> f64 {
        let magnitude = match self.magnitude {
            Magnitude::Finite(magnitude) => magnitude,
            Magnitude::Infinite => f64::INFINITY,
            Magnitude::Nan(_) => f64::NAN,
        };
        if self.negative { -magnitude } else { magnitude }
    }

    pub(super) fn from_code(format: FloatFormat, code: u64) -> Self {
        let per_exponent = 1 << format.mantissa_bits;
        let unsigned = code % format.sign_bit();
        let exponent = (unsigned / per_exponent) as i32;
        let fraction = (unsigned % per_exponent) as f64 / per_exponent as f64;
        let magnitude = if Some(code) == only_nan(format) {
            return Self::NAN;
        } else if format.specials == Specials::PowersOfTwo {
            Magnitude::Finite(power_of_two(exponent - format.bias()))
        } else if unsigned > format.largest() {
            if fraction == 0.0 { Magnitude::Infinite } else { Magnitude::Nan(fraction) }
        } else if exponent == 0 {
            Magnitude::Finite(fraction * power_of_two(1 - format.bias()))
        } else {
            Magnitude::Finite((1.0 + fraction) * power_of_two(exponent - format.bias()))
        };
        Self { negative: code >= format.sign_bit(), magnitude }
    }

    /// The nearest code of `format`. It is `None` for an overflow without saturation, and for a NaN
    /// that the format cannot hold.
    pub(super) fn to_code(self, format: FloatFormat, saturates: bool) -> Option<u64> {
        let too_large = saturates.then_some(format.largest());
        let unsigned = match (self.magnitude, format.specials) {
            (Magnitude::Nan(_), Specials::UnsignedZero | Specials::PowersOfTwo) => {
                return only_nan(format);
            }
            (_, Specials::PowersOfTwo) if self.value() <= 0.0 => return saturates.then_some(0),
            (Magnitude::Finite(magnitude), _) => Some(nearest(format, magnitude))
                .filter(|&code| code <= format.largest())
                .or(too_large),
            (Magnitude::Infinite, Specials::Ieee) => Some(format.largest() + 1),
            (Magnitude::Infinite, _) => too_large,
            (Magnitude::Nan(fraction), Specials::Ieee) => {
                let per_exponent = 1u64 << format.mantissa_bits;
                let payloads = [(fraction * per_exponent as f64) as u64, per_exponent / 2];
                let payload = payloads.into_iter().find(|&payload| payload > 0);
                payload.map(|payload| format.largest() + 1 + payload)
            }
            (Magnitude::Nan(_), Specials::OneNan) => Some(format.largest() + 1),
            (Magnitude::Nan(_), Specials::None) => None,
        }?;
        let keeps_sign = unsigned != 0 || format.specials != Specials::UnsignedZero;
        Some(if self.negative && keeps_sign { format.sign_bit() + unsigned } else { unsigned })
    }
}

/// The code for NaN, in the formats whose NaN has neither a sign nor a payload.
fn only_nan(format: FloatFormat) -> Option<u64> {
    match format.specials {
        Specials::UnsignedZero => Some(format.sign_bit()),
        Specials::PowersOfTwo => Some(format.largest() + 1),
        Specials::Ieee | Specials::OneNan | Specials::None => None,
    }
}

/// The code nearest to `magnitude`, as if the exponent had no upper limit. Ties go to the even
/// code, but upward among powers of two.
fn nearest(format: FloatFormat, magnitude: f64) -> u64 {
    if format.specials == Specials::PowersOfTwo {
        let is_past = |code: &i32| magnitude >= 1.5 * power_of_two(code - format.bias());
        return (0..=format.largest() as i32).take_while(is_past).count() as u64;
    }
    let lowest_exponent = 1 - format.bias();
    let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(lowest_exponent);
    let per_exponent = 1u64 << format.mantissa_bits;
    let spacings = magnitude / power_of_two(exponent) * per_exponent as f64;
    let below = (exponent - lowest_exponent) as u64 * per_exponent + spacings as u64;
    let up = spacings.fract() > 0.5 || (spacings.fract() == 0.5 && below % 2 == 1);
    below + u64::from(up)
}

/// `2^exponent`, for an exponent from -1022 to 1023.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
