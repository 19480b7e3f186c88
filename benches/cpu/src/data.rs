//! Loads the arrays of floats in the folder that `WARPBITS_BENCH_DATA` names.

use std::fs;

use npyz::NpyFile;

use crate::bench::Result;

pub struct File {
    pub name: String,
    pub shape: Vec<u64>,
    pub values: Values,
}

pub enum Values {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

/// Each `.npy` file, by name. There are none if no folder is named.
pub fn load() -> Result<Vec<File>> {
    let Some(folder) = std::env::var_os("WARPBITS_BENCH_DATA") else {
        eprintln!(
            "skipping the adaptive layouts: set WARPBITS_BENCH_DATA to a folder of .npy files"
        );
        return Ok(Vec::new());
    };
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".npy"))
        else {
            continue;
        };
        let bytes = fs::read(&path)?;
        let values = match NpyFile::new(&bytes[..])?.into_vec() {
            Ok(values) => Values::Single(values),
            Err(_) => Values::Double(NpyFile::new(&bytes[..])?.into_vec()?),
        };
        files.push(File {
            name: name.into(),
            shape: NpyFile::new(&bytes[..])?.shape().to_vec(),
            values,
        });
    }
    files.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(files)
}
