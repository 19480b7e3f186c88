//! Loads the `.npy` files in the folder that `WARPBITS_BENCH_DATA` names.

use std::fs;
use std::path::{Path, PathBuf};

use warpbits::Result;

/// In the order of their names. There are none if no folder is named.
pub fn list() -> Result<Vec<PathBuf>> {
    let Some(folder) = std::env::var_os("WARPBITS_BENCH_DATA") else {
        eprintln!("skipping real data: set WARPBITS_BENCH_DATA to a folder of .npy files");
        return Ok(Vec::new());
    };
    let mut paths: Vec<_> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "npy"));
    paths.sort();
    Ok(paths)
}

/// The values, if they are `T`.
pub fn read<T: npyz::Deserialize>(path: &Path) -> Result<Option<Vec<T>>> {
    Ok(npyz::NpyFile::new(&fs::read(path)?[..])?.into_vec().ok())
}

pub fn shape(path: &Path) -> Result<Vec<u64>> {
    Ok(npyz::NpyFile::new(std::fs::File::open(path)?)?.shape().to_vec())
}
