//! Tests that run the `warpbits` utility on files that they make. Those that need a GPU are in
//! `tests/gpu_cli.rs`.

mod archives;
mod arrays;
mod assets;
mod bare;
mod codes;
mod compact;
mod compare;
mod files;
mod fills;
#[path = "../file/forge.rs"]
mod forge;
mod groups;
#[cfg(unix)]
mod manual;
mod options;
mod outputs;
mod sandbox;
mod tables;
mod text;
mod tools;
