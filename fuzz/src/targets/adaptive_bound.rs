//! Checks that the adaptive layouts keep their bound, and that every back end writes the
//! reference's bytes.

use arbitrary::{Result, Unstructured};
use warpbits::ElementType::{Bf16, F16, F32, F64};
use warpbits::Layout;
use warpbits_harness::Shapes;

use crate::emulated::Emulated;
use warpbits_suite::adaptive;
use warpbits_suite::case::{Case, Fields, Part};
use warpbits_suite::host::Host;

pub fn run(input: &[u8]) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    let seed: u8 = choices.arbitrary()?;
    let case = match choices.arbitrary()? {
        true => adaptive::generate::case(choices, if seed < 250 { 2100 } else { 9000 })?,
        false => near_ties(choices)?,
    };
    adaptive::check(&Host::Cpu, &case);
    // The harness is the slowest by far.
    if seed % 4 == 3 {
        adaptive::check(&Emulated::new(seed.into(), Shapes::Tuned), &case);
    }
    Ok(())
}

/// Any bound at all, and values a few units in the last place from its multiples.
pub(super) fn near_ties(choices: &mut Unstructured<'_>) -> Result<Case> {
    let element = *choices.choose(&[F32, F64, F16, Bf16])?;
    let narrow = element != F64;
    let bound: f64 =
        if narrow { choices.arbitrary::<f32>()?.into() } else { choices.arbitrary()? };
    let bound =
        f64::from_bits(bound.abs().to_bits().saturating_add_signed(choices.int_in_range(-1..=1)?));
    let layout = Layout::absolute_error(bound).unwrap_or_else(|_| Layout::lossless());
    let mut patterns = Vec::new();
    while !choices.is_empty() {
        let multiple = f64::from(choices.arbitrary::<i16>()?) / 256.0;
        let value = bound * multiple * f64::from(choices.int_in_range(0..=element.bits())?).exp2();
        let centre = adaptive::generate::pattern(value, element);
        let around = (0..16).map(|units| centre.wrapping_add_signed(units - 8));
        patterns.extend(around.map(|pattern| pattern & u64::MAX >> (64 - element.bits())));
    }
    Ok(Case::of(Part { element, fields: Fields::Layout(layout), patterns, segments: None }))
}
