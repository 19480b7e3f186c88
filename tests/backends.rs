//! The common suite, on the CPU.

mod suite;

use suite::host::Host;

fn main() {
    let scale =
        suite::Scale { tile_items: 256, random_cases: 5000, random_len: 1000, has_index: false };
    let mut trials = suite::trials("cpu", scale, || Box::new(Host::Cpu));
    trials.push(libtest_mimic::Trial::test("cpu::records", || {
        suite::records::check(&Host::Cpu, 3000);
        Ok(())
    }));
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit();
}
