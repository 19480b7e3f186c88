//! Tests that run the `warpbits` utility on files that they make. Those that need a GPU are in
//! `tests/gpu_cli.rs`.

mod arrays;
mod assets;
mod bare;
mod codes;
mod files;
mod fills;
#[path = "../file/forge.rs"]
mod forge;
mod options;
mod outputs;
mod sandbox;
mod text;
mod tools;
