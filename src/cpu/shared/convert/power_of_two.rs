//! Converting slices of `f32` or `f64` to `e8m0fnu`, which is a bare exponent, and back.

use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::{self, Lane};
use crate::layout::fields::float_format::FloatFormat;

const FORMAT: FloatFormat = FloatFormat::POWERS_OF_TWO;
/// The value of code 0, which is subnormal in `f32`.
const LEAST: f64 = f32::MIN_POSITIVE as f64 / 2.0;

/// The difference of the biases, in the place of the lane's exponent.
fn rebias<L: Lane>() -> L {
    L::truncate(((L::FORMAT.bias() - FORMAT.bias()) as u64) << L::FORMAT.mantissa_bits)
}

/// Rounds each float to a power of two, and returns whether every one has a code.
pub(super) fn encode<L: Lane>(isa: Isa, saturates: bool, floats: &[L], codes: &mut [L]) -> bool {
    let wide = L::FORMAT;
    let [sign, infinity, half, largest, nan] =
        [wide.sign_bit(), wide.top_exponent(), wide.quiet_bit(), FORMAT.largest(), 0xff]
            .map(L::truncate);
    let (first_tie, nudge) = (L::from_f64(1.5 * LEAST), half.wrapping_sub(rebias()));
    let overflows = L::flag(!saturates);
    lanes::map(isa, floats, codes, move |float| {
        let positive = if float & sign == L::ZERO { float } else { L::ZERO };
        let rounded = positive.wrapping_add(nudge) >> wide.mantissa_bits;
        let code = if positive.below(first_tie) { L::ZERO } else { rounded };
        let too_large = largest.below(code);
        let misfit = L::flag(too_large) | L::flag(positive == L::ZERO);
        match infinity.below(float & !sign) {
            true => (nan, L::ZERO),
            false => (if too_large { largest } else { code }, misfit & overflows),
        }
    })
}

pub(super) fn decode<L: Lane>(isa: Isa, codes: &[L], floats: &mut [L]) {
    let nan = L::truncate(L::FORMAT.top_exponent() | L::FORMAT.quiet_bit());
    let (least, largest, rebias) = (L::from_f64(LEAST), L::truncate(FORMAT.largest()), rebias());
    lanes::map(isa, codes, floats, move |code| {
        let normal = (code << L::FORMAT.mantissa_bits).wrapping_add(rebias);
        let number = if code == L::ZERO { least } else { normal };
        (if largest.below(code) { nan } else { number }, L::ZERO)
    });
}
