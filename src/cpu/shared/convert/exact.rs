//! The slow path of each conversion, which takes one value at a time and is right for all of them.

use crate::layout::fields::float_format::FloatFormat;
use crate::layout::fields::grid::Grid;
use crate::layout::fields::masks::{Clamp, Masks};
use crate::layout::fields::narrowing::{Narrowing, from_f64, to_f64};

/// Converts one element's bit pattern to its field, and back.
pub(crate) trait Convert {
    /// The field, if the value fits.
    fn encode(&self, pattern: u64) -> Option<u64>;
    /// The pattern, if the element can hold the value. The caller must drop any bits above the
    /// element's size.
    fn decode(&self, code: u64) -> Option<u64>;
}

/// Runs `$body` with `$convert` bound to the [`Convert`] that `$conversion` holds, so that the body
/// is compiled separately for each kind.
macro_rules! with_convert {
    ($conversion:expr, $convert:ident => $body:expr) => {{
        use $crate::layout::fields::conversion::Conversion;
        match $conversion {
            Conversion::Integer($convert) => $body,
            Conversion::SmallFloat($convert) => $body,
            Conversion::SaturatingInteger(masks, clamp) => {
                let $convert = (masks, clamp);
                $body
            }
            Conversion::Grid(grid, element) => {
                let $convert = (grid, element);
                $body
            }
        }
    }};
}
pub(crate) use with_convert;

impl<C: Convert> Convert for &C {
    #[inline]
    fn encode(&self, pattern: u64) -> Option<u64> {
        C::encode(self, pattern)
    }

    #[inline]
    fn decode(&self, code: u64) -> Option<u64> {
        C::decode(self, code)
    }
}

impl Convert for Masks {
    #[inline]
    fn encode(&self, pattern: u64) -> Option<u64> {
        Masks::encode(self, pattern)
    }

    #[inline]
    fn decode(&self, code: u64) -> Option<u64> {
        Masks::decode(self, code)
    }
}

impl Convert for (Masks, Clamp) {
    #[inline]
    fn encode(&self, pattern: u64) -> Option<u64> {
        self.0.encode(self.1.apply(pattern))
    }

    #[inline]
    fn decode(&self, code: u64) -> Option<u64> {
        self.0.decode(code)
    }
}

impl Convert for (Grid, FloatFormat) {
    #[inline]
    fn encode(&self, pattern: u64) -> Option<u64> {
        self.0.encode(to_f64(self.1, pattern))
    }

    #[inline]
    fn decode(&self, code: u64) -> Option<u64> {
        let (grid, element) = *self;
        if grid.is_nan(code) {
            return Some(element.top_exponent() | element.quiet_bit());
        }
        from_f64(element, grid.decode(code))
    }
}

impl Convert for Narrowing {
    #[inline]
    fn encode(&self, pattern: u64) -> Option<u64> {
        Narrowing::encode(self, pattern)
    }

    #[inline]
    fn decode(&self, code: u64) -> Option<u64> {
        Some(Narrowing::decode(self, code))
    }
}
