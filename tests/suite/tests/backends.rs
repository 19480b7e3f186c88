//! Runs the common suite on the CPU path in three ways: as it is, with only its portable code, and
//! with each call cut into tiny tasks.

use libtest_mimic::Trial;
use suite::host::Overridden;
use suite::tally::Tally;
use warpbits::cpu_internals::Overrides;
use warpbits_suite as suite;

fn main() {
    let paths = [
        ("cpu", Overrides::default(), 5000),
        ("portable", Overrides { portable: true, task_items: None }, 1500),
        ("tasks", Overrides { portable: false, task_items: Some(3) }, 1500),
    ];
    let mut trials = Vec::new();
    for (name, overrides, random_cases) in paths {
        let scale = suite::Scale {
            tile_items: 512,
            random_cases,
            random_len: 1200,
            codec_cases: if name == "cpu" { 600 } else { 200 },
            has_index: false,
        };
        trials.extend(suite::trials(name, scale, move || Box::new(Overridden(overrides))));
        trials.push(Trial::test(format!("{name}::records"), move || {
            suite::fixed::records::check(&Overridden(overrides), 3000);
            let (mut rng, mut tally) = (fastrand::Rng::with_seed(4), Tally::default());
            for _ in 0..300 {
                let choices: Vec<u8> = (0..256).map(|_| rng.u8(..)).collect();
                let choices = &mut arbitrary::Unstructured::new(&choices);
                tally.note(
                    "records",
                    suite::fixed::records::check_chosen(&Overridden(overrides), choices, 600)?,
                );
            }
            tally.assert_enough_succeeded(&["records"]);
            Ok(())
        }));
        trials.push(Trial::test(format!("{name}::ranges"), move || {
            suite::ranges::check(&Overridden(overrides), 5000);
            Ok(())
        }));
    }
    trials.push(Trial::test("cpu::stuffing", || {
        suite::stuffing::check(&suite::stuffing::OnCpu, (32, 4), 3000);
        Ok(())
    }));
    trials.push(Trial::test("cpu::width_counts", || {
        suite::widths::check();
        Ok(())
    }));
    trials.extend(suite::arrays::trials(warpbits::array::Device::Cpu));
    trials.extend(suite::batches::trials("batches", 300, 40_000, || {
        Box::new(suite::batches::back_ends::OnCpu)
    }));
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit();
}
