//! Runs one short look-back under many schedules, to check that the harness never reports a false
//! deadlock.

use libtest_mimic::Trial;
use warpbits::Order;
use warpbits_harness::Shapes;
use warpbits_suite::case::{Backend, Case, Fields, Part};

use crate::emulated::Emulated;

pub fn trial() -> Trial {
    Trial::test("lanes_that_pause_at_different_times_all_wake", || {
        let case = Case::of(Part::new(&[1u32; 128], Fields::Widths(vec![1; 128], Order::Lsb)));
        for seed in 0..3000 {
            let outcome = Emulated::new(seed, Shapes::Tiny).unpack(&case, &[!0; 4], 128, &[]);
            assert_eq!(outcome, Ok((128, vec![vec![1; 128]])), "seed {seed}");
        }
        Ok(())
    })
}
