//! Gives every decoder compact streams with flipped bits. Each must return the reference's error or its values.

use arbitrary::{Result, Unstructured};
use warpbits_harness::Shapes;

use crate::emulated::Emulated;
use warpbits_suite::compact::{check_damaged, generate};
use warpbits_suite::host::Host;

pub fn run(input: &[u8]) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    let (seed, mut flips) = (choices.arbitrary::<u8>()?, Vec::new());
    // Most flips fall on a tile's header and its classes, where they do the most.
    for _ in 0..choices.int_in_range(1..=6)? {
        let reach = *choices.choose(&[100, 250, 2000, 1 << 19])?;
        flips.push((choices.int_in_range(0..=3)?, choices.int_in_range(0..=reach)?));
    }
    let case = generate::case(choices, if seed < 240 { 1500 } else { 17_000 })?;
    check_damaged(&Host::Cpu, &case, &flips);
    if seed % 2 == 1 {
        check_damaged(&Emulated::new(seed.into(), Shapes::Tuned), &case, &flips);
    }
    Ok(())
}
