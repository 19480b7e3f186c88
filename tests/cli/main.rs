//! The `warpbits` utility, run on files made here. `tests/gpu_cli.rs` has what needs a GPU.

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
