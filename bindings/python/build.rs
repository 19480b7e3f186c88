//! Copies the public CUDA headers to a folder from which maturin puts them in the wheel.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or(io::ErrorKind::NotFound);
    let headers = variable("DEP_WARPBITS_INCLUDE")?.join("warpbits");
    println!("cargo::rerun-if-changed={}", headers.display());
    copy_folder(&headers, &variable("OUT_DIR")?.join("include/warpbits"))
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
