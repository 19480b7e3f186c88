//! Replays the fuzz targets' seed corpora, with stable Rust.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;

use crate::targets::*;

type Target = fn(&[u8]) -> arbitrary::Result<()>;

const TARGETS: &[(&str, Target)] = &[
    ("adaptive_bound", adaptive_bound::run),
    ("adaptive_damage", adaptive_damage::run),
    ("arrays", arrays::run),
    ("batches", batches::run),
    ("codes", codes::run),
    ("compact_bound", compact_bound::run),
    ("compact_damage", compact_damage::run),
    ("decoders", decoders::run),
    ("differential", |input| differential::run(input, None)),
    ("file", file::run),
    ("grammar", grammar::run),
    ("groups", groups::run),
    ("headers", headers::run),
    ("host_paths", host_paths::run),
    ("kernels", kernels::run),
];

pub fn trials() -> impl Iterator<Item = Trial> {
    TARGETS.iter().map(|&(target, run)| {
        Trial::test(format!("seeds::{target}"), move || {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/seeds").join(target);
            for entry in fs::read_dir(folder)? {
                let (path, input) =
                    entry.and_then(|entry| Ok((entry.path(), fs::read(entry.path())?)))?;
                let outcome = std::panic::catch_unwind(|| run(&input));
                assert!(matches!(outcome, Ok(Ok(()))), "{}", path.display());
            }
            Ok(())
        })
    })
}
