//! Helpers for the examples that write a file.

use warpbits::{Error, Result};

/// Takes the GPU's file, which must be the CPU's, or the CPU's where there is no GPU. It is saved
/// at the program's first argument, and what it encodes at the second, if they are given.
pub fn save(input: &[u8], on_cpu: Vec<u8>, on_gpu: Result<Vec<u8>>) -> Result<()> {
    let (file, device) = match on_gpu {
        Ok(file) => {
            assert!(file == on_cpu, "the GPU and the CPU differ");
            (file, "GPU, with the CPU's bytes")
        }
        Err(Error::NoGpu { .. } | Error::NoCompiler { .. }) => (on_cpu, "CPU"),
        Err(error) => return Err(error),
    };
    eprintln!("{} bytes in {}, on the {device}", input.len(), file.len());
    for (path, bytes) in std::env::args_os().skip(1).zip([&file, input]) {
        std::fs::write(path, bytes)?;
    }
    Ok(())
}
