//! Replays the fuzz targets' seed corpora, with stable Rust.

#[path = "kernels/emulated.rs"]
mod emulated;
#[path = "kernels/stuffing.rs"]
mod stuffing;
#[path = "../../tests/suite/mod.rs"]
mod suite;
#[path = "../../fuzz/src/targets"]
mod targets {
    pub mod adaptive_bound;
    pub mod adaptive_damage;
    pub mod arrays;
    pub mod codes;
    pub mod decoders;
    pub mod differential;
    pub mod file;
    pub mod grammar;
    pub mod host_paths;
    pub mod kernels;
    mod segment_ends;
    mod single_fields;
}

use std::fs;
use std::path::Path;

use targets::{
    adaptive_bound, adaptive_damage, arrays, decoders, differential, file, grammar, host_paths,
    kernels,
};

fn replay(target: &str, run: fn(&[u8]) -> arbitrary::Result<()>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/seeds").join(target);
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        println!("{}", path.display());
        run(&fs::read(path).unwrap()).unwrap();
    }
}

#[test]
fn adaptive_seeds_pass() {
    replay("adaptive_bound", adaptive_bound::run);
    replay("adaptive_damage", adaptive_damage::run);
}

#[test]
fn codes_seeds_pass() {
    replay("codes", targets::codes::run);
}

#[test]
fn decoders_seeds_pass() {
    replay("decoders", decoders::run);
}

#[test]
fn differential_seeds_pass() {
    replay("differential", |input| differential::run(input, None));
}

#[test]
fn file_and_array_seeds_pass() {
    replay("file", file::run);
    replay("arrays", arrays::run);
}

#[test]
fn grammar_seeds_pass() {
    replay("grammar", grammar::run);
}

#[test]
fn host_paths_seeds_pass() {
    replay("host_paths", host_paths::run);
}

#[test]
fn kernels_seeds_pass() {
    replay("kernels", kernels::run);
}
