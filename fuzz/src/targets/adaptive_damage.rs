//! Gives every decoder adaptive streams with changed bytes, a wrong index or a wrong count. Each
//! must return an error or the reference's values.

use arbitrary::{Result, Unstructured};
use warpbits_harness::Shapes;

use super::decoders::damage;
use crate::emulated::Emulated;
use warpbits_suite::adaptive::check_damaged;
use warpbits_suite::adaptive::generate;
use warpbits_suite::case::{Backend, Case};
use warpbits_suite::check::{compare_unpacking, packed};
use warpbits_suite::host::Host;

pub fn run(input: &[u8]) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    let seed: u8 = choices.arbitrary()?;
    let harness = Emulated::new(seed.into(), Shapes::Tuned);
    let case = generate::case(choices, if seed < 240 { 1500 } else { 9000 })?;
    let mut case = Case { skew: 0, ..case };
    let (words, mut places) = packed(&harness, &case);

    match choices.int_in_range(0..=5)? {
        0 => {
            places.indexes.iter_mut().try_for_each(|index| damage(choices, index))?;
            let found = harness.unpack(&case, &words, places.end_bit, &places.indexes);
            let wanted = Host::Reference.unpack(&case, &words, places.end_bit, &[]);
            assert!(
                found.is_err() || found == wanted,
                "a damaged index gave other values: {case:?}"
            );
        }
        1 => {
            let count = choices.int_in_range(0..=case.parts[0].len() + 1100)?;
            case.parts[0].patterns.resize(count, 0);
            for backend in [&Host::Cpu as &dyn Backend, &harness] {
                compare_unpacking(backend, &case, &words, places.end_bit, &[]);
            }
        }
        _ => {
            // Most changes fall on the first header and its table, where they do the most.
            let mut changes = Vec::new();
            for _ in 0..choices.int_in_range(1..=6)? {
                let reach = *choices.choose(&[12, 12, 80, 1 << 16])?;
                let place = case.start_bit as usize / 8 + choices.int_in_range(0..=reach)?;
                changes.push((place, choices.arbitrary()?));
            }
            check_damaged(&Host::Cpu, &case, &changes);
            check_damaged(&harness, &case, &changes);
        }
    }
    Ok(())
}
