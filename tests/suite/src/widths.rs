//! Tests the CPU's fast histogram of a stream's widths against the reference's list of its fields.

use arbitrary::Unstructured;
use warpbits::cpu_internals::width_counts;
use warpbits::{Input, reference};

use crate::case::{Case, Part};
use crate::tally::Tally;
use crate::{generate, with_element};

pub fn check() {
    let (mut rng, mut tally) = (fastrand::Rng::with_seed(12), Tally::default());
    for turn in 0..900 {
        let choices: Vec<u8> = (0..256).map(|_| rng.u8(..)).collect();
        let choices = &mut Unstructured::new(&choices);
        let case = match turn % 3 {
            0 => generate::case(choices, 300),
            1 => crate::adaptive::generate::case(choices, 3000),
            _ => crate::codes::generate::case(choices, 3000, false),
        };
        let part = case.unwrap().parts.swap_remove(0);
        let succeeded = compare(&part, rng.usize(..));
        tally.note_case(&Case::of(part), succeeded);
    }
    let formats = ["given widths", "bounded", "lossless", "Golomb codes", "prefix codes"];
    tally.assert_enough_succeeded(&formats);
}

/// Compares them on the part's stream, and again with one bit flipped.
fn compare(part: &Part, flipped_bit: usize) -> bool {
    let packed = with_element!(part.element, T => match &part.segments {
        Some(segments) => warpbits::pack_segments(&part.values::<T>(), part.format(), segments).map(|packed| packed.0),
        None => warpbits::pack(&part.values::<T>(), part.format()),
    });
    let Ok(mut bytes) = packed.map(|stream| stream.into_bytes()) else { return false };
    for _ in 0..2 {
        let input = part.segments.iter().fold(Input::new(&bytes), Input::segments);
        let mut wanted = [0; 66];
        let listed =
            reference::for_each_field(input, part.format(), part.element, part.len(), |field| {
                wanted[field.width.min(65) as usize] += 1;
            });
        let found = width_counts(input, part.format(), part.element, part.len());
        assert_eq!(found, listed.map(|()| wanted), "{part:?}");
        if let Some(bit) = flipped_bit.checked_rem(8 * bytes.len()) {
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }
    true
}
