//! Converting slices of `f32` or `f64` to a narrower float format, and back.
//!
//! A normal number needs only integer additions and shifts. A subnormal one is rounded by the
//! processor's float adder instead. It is added to a *pivot*, a power of two at which wide floats
//! are as far apart as the narrow subnormals are. The sum is therefore rounded correctly, and its
//! low bits are the code.

use super::power_of_two;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::{self, Lane};
use crate::layout::bits::low_mask;
use crate::layout::fields::float_format::{FloatFormat, Specials};
use crate::layout::fields::narrowing::Narrowing;

/// The constants that relate a narrow format to the lane's float format.
#[derive(Clone, Copy)]
struct FormatConstants<L> {
    dropped_bits: u32,
    /// The distance from the narrow sign bit up to the wide one.
    sign_shift: u32,
    /// The difference of the biases, in the wide exponent's place.
    rebias: L,
    /// The wide pattern of the smallest normal narrow number. It is zero if the formats have the
    /// same exponent range, because subnormals then need only the shifts.
    least_normal: L,
    pivot: L,
}

impl<L: Lane> FormatConstants<L> {
    fn new(narrow: FloatFormat) -> Self {
        let wide = L::FORMAT;
        let dropped_bits = wide.mantissa_bits - narrow.mantissa_bits;
        let rebias = (wide.bias() - narrow.bias()) as u64;
        let exponent = |exponent: u64| L::truncate(exponent << wide.mantissa_bits);
        Self {
            dropped_bits,
            sign_shift: wide.width() - narrow.width(),
            rebias: exponent(rebias),
            least_normal: exponent(if rebias == 0 { 0 } else { rebias + 1 }),
            pivot: exponent(rebias + 1 + u64::from(dropped_bits)),
        }
    }
}

/// Rounds each float to the narrow format, and returns whether every one has a code. The wide
/// format of the [`Narrowing`] must be the lane's own.
pub(crate) fn encode<L: Lane>(
    isa: Isa,
    Narrowing { narrow, saturates, .. }: Narrowing,
    floats: &[L],
    codes: &mut [L],
) -> bool {
    if narrow.specials == Specials::PowersOfTwo {
        return power_of_two::encode(isa, saturates, floats, codes);
    }
    let FormatConstants { dropped_bits, sign_shift, rebias, least_normal, pivot } =
        FormatConstants::<L>::new(narrow);
    let [sign, infinity] = [L::FORMAT.sign_bit(), L::FORMAT.top_exponent()].map(L::truncate);
    let largest = L::truncate(narrow.largest());
    // To round ties to even, add just under half a unit, and one more if the code is odd.
    let [under_half, odd] =
        [low_mask(dropped_bits) >> 1, dropped_bits.min(1).into()].map(L::truncate);
    let is_ieee = narrow.specials == Specials::Ieee;
    let last_number = if is_ieee { infinity.wrapping_sub(L::truncate(1)) } else { infinity };
    let [special, payload, quiet] = match narrow.specials {
        Specials::Ieee => {
            [narrow.top_exponent(), low_mask(narrow.mantissa_bits), narrow.quiet_bit()]
        }
        _ => [narrow.sign_bit() - 1, 0, 0],
    }
    .map(L::truncate);
    let lacks_nan = L::flag(narrow.specials == Specials::None || narrow.mantissa_bits == 0);
    let overflows = L::flag(!saturates);
    let round = move |magnitude: L| {
        let rebiased = magnitude.wrapping_sub(rebias);
        let nudge = under_half.wrapping_add(rebiased >> dropped_bits & odd);
        let normal = rebiased.wrapping_add(nudge) >> dropped_bits;
        let subnormal = L::from_float(magnitude.float() + pivot.float()).wrapping_sub(pivot);
        if magnitude.below(least_normal) { subnormal } else { normal }
    };
    if narrow.specials == Specials::UnsignedZero {
        return lanes::map(isa, floats, codes, move |float| {
            let number = round(float & !sign);
            let too_large = largest.below(number);
            let signed = if too_large { largest } else { number } | (float & sign) >> sign_shift;
            match infinity.below(float & !sign) {
                true => (sign >> sign_shift, L::ZERO),
                false => (signed & L::flag(number != L::ZERO), L::flag(too_large) & overflows),
            }
        });
    }
    // Most tiles have no overflow and no NaN, so first try a loop with half as many steps.
    let wide_largest = (largest << dropped_bits).wrapping_add(rebias);
    let is_ordinary = lanes::map(isa, floats, codes, move |float| {
        let code = round(float & !sign) | (float & sign) >> sign_shift;
        (code, wide_largest.wrapping_sub(float & !sign) & sign)
    });
    is_ordinary
        || lanes::map(isa, floats, codes, move |float| {
            let magnitude = float & !sign;
            let number = round(magnitude);
            let (is_nan, kept) =
                (L::flag(infinity.below(magnitude)), magnitude >> dropped_bits & payload);
            let special = special | kept | quiet & is_nan & L::flag(kept == L::ZERO);
            let too_large = largest.below(number);
            let (code, flags) = match last_number.below(magnitude) {
                true => (special, is_nan & lacks_nan),
                false => (if too_large { largest } else { number }, L::flag(too_large) & overflows),
            };
            (code | (float & sign) >> sign_shift, flags)
        })
}

/// Widens each code to a float of the lane's size, which is exact. A NaN keeps its payload.
pub(crate) fn decode<L: Lane>(isa: Isa, narrow: FloatFormat, codes: &[L], floats: &mut [L]) {
    if narrow.specials == Specials::PowersOfTwo {
        return power_of_two::decode(isa, codes, floats);
    }
    let FormatConstants { dropped_bits, sign_shift, rebias, least_normal, pivot } =
        FormatConstants::<L>::new(narrow);
    let [sign, infinity, largest] =
        [narrow.sign_bit(), L::FORMAT.top_exponent(), narrow.largest()].map(L::truncate);
    let widen = move |code: L| {
        let magnitude = code & !sign;
        let aligned = magnitude << dropped_bits;
        let normal = aligned.wrapping_add(rebias);
        let subnormal = L::from_float(pivot.wrapping_add(magnitude).float() - pivot.float());
        let number = if normal.below(least_normal) { subnormal } else { normal };
        let float = if largest.below(magnitude) { infinity | aligned } else { number };
        float | (code & sign) << sign_shift
    };
    if narrow.specials == Specials::UnsignedZero {
        let nan = infinity | L::truncate(L::FORMAT.quiet_bit());
        let widen = move |code| (if code == sign { nan } else { widen(code) }, L::ZERO);
        lanes::map(isa, codes, floats, widen);
    } else {
        lanes::map(isa, codes, floats, move |code| (widen(code), L::ZERO));
    }
}
