//! The build script. It embeds the headers in `kernels/` in the crate, so that NVRTC can compile
//! kernels at run time. If it finds nvcc, it also precompiles the "everyday" kernels: the commonly
//! used ones, which then need only the driver.

#[allow(dead_code)]
#[path = "src/gpu/catalog/mod.rs"]
mod catalog;

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use catalog::{ARCHITECTURES, Kernel, Shapes};

/// The compute capability whose PTX the driver compiles for a newer chip that has no machine code.
/// Machine code also runs on later chips of the same major version.
const PTX_ARCHITECTURE: i32 = 90;

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or(io::ErrorKind::NotFound);
    let kernels = variable("CARGO_MANIFEST_DIR")?.join("kernels");
    let out_dir = variable("OUT_DIR")?;
    println!("cargo::rerun-if-changed=kernels");
    // A dependent crate's build script sees this as DEP_WARPBITS_INCLUDE.
    println!("cargo::metadata=include={}", kernels.display());
    if env::var_os("CARGO_FEATURE_CUDA").is_none() {
        return Ok(());
    }

    let mut table = String::from("&[\n");
    embed(&kernels, "", &mut table)?;
    fs::write(out_dir.join("headers.rs"), table + "]\n")?;

    let fatbin = out_dir.join("everyday.fatbin");
    if let Some(nvcc) = find_nvcc() {
        match precompile(&nvcc, &kernels, &fatbin) {
            Ok(()) => return Ok(()),
            Err(error) => {
                println!("cargo::warning=kernels are left to NVRTC, as nvcc failed: {error}");
            }
        }
    }
    fs::write(fatbin, [])
}

/// Appends to `table` the Rust source of a `(name, text)` pair for each header under `folder`.
fn embed(folder: &Path, prefix: &str, table: &mut String) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            embed(&entry.path(), &format!("{name}/"), table)?;
        } else if name.ends_with(".cuh") {
            // Cargo reuses the table after the crate has moved, so it must hold no absolute path.
            let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", {name:?})"#);
            let _ = writeln!(table, "({name:?}, include_str!({path})),");
        }
    }
    Ok(())
}

/// Looks for nvcc in the toolkits that the environment names, on the path, and in
/// `/usr/local/cuda`. `WARPBITS_NVCC` overrides the search or, if it is empty, turns precompiling
/// off.
fn find_nvcc() -> Option<PathBuf> {
    let read = |name| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var_os(name).map(PathBuf::from)
    };
    if let Some(chosen) = read("WARPBITS_NVCC") {
        return Some(chosen).filter(|path| !path.as_os_str().is_empty());
    }
    let toolkits = [read("CUDA_HOME"), read("CUDA_PATH")].into_iter().flatten();
    toolkits
        .map(|toolkit| toolkit.join("bin/nvcc"))
        .chain(["nvcc", "/usr/local/cuda/bin/nvcc"].map(PathBuf::from))
        .find(|nvcc| Command::new(nvcc).arg("--version").output().is_ok())
}

/// Lists the compute capabilities to compile for: those in the table that this nvcc knows.
fn known_architectures(nvcc: &Path) -> io::Result<Vec<i32>> {
    let output = Command::new(nvcc).arg("--list-gpu-code").output()?;
    let list = String::from_utf8_lossy(&output.stdout);
    let is_listed = |sm: i32| list.split_whitespace().any(|name| name == format!("sm_{sm}"));
    let all = ARCHITECTURES.into_iter().map(|(sm, _)| sm);
    Ok(all.filter(|&sm| sm <= PTX_ARCHITECTURE || is_listed(sm)).collect())
}

/// Returns the source of the everyday kernels. Each of the `known` architectures gets only its own
/// shapes, except that the PTX also has those of any architecture that is not known.
fn everyday_source(known: &[i32]) -> String {
    let condition = |shapes| {
        let rows = ARCHITECTURES.into_iter().filter(|&(_, own)| own == shapes);
        let compiled = rows.map(|(sm, _)| if known.contains(&sm) { sm } else { PTX_ARCHITECTURE });
        Vec::from_iter(compiled.map(|sm| format!("__CUDA_ARCH__ == {sm}0"))).join(" || ")
    };
    // No header is then first included inside a condition.
    let mut source = format!("#include <library/entry.cuh>\n{}", catalog::BEGIN.source());
    source.extend([16, 32, 64].map(|bits| catalog::find_range(bits).source()));
    source.extend(catalog::batch::HELPERS.map(|helper| helper.source()));
    for kernel in Kernel::all().iter().filter(|kernel| kernel.is_everyday()) {
        let [full, reduced] = [Shapes::Full, Shapes::Reduced].map(|shapes| {
            let shape = kernel.shape_in(shapes);
            let batch = kernel.has_everyday_batch().then(|| kernel.batch_entry(shape).source());
            kernel.entry(shape).source() + &batch.unwrap_or_default()
        });
        if let Some(shape) = kernel.crowded_shape() {
            let _ = write!(
                source,
                "#if {}\n{}#endif\n",
                condition(Shapes::Full),
                kernel.entry(shape).source()
            );
        }
        if full == reduced {
            source += &full;
            continue;
        }
        for (shapes, text) in [(Shapes::Full, full), (Shapes::Reduced, reduced)] {
            let _ = write!(source, "#if {}\n{text}#endif\n", condition(shapes));
        }
    }
    source
}

/// Compiles the everyday kernels into one fatbin.
fn precompile(nvcc: &Path, kernels: &Path, fatbin: &Path) -> io::Result<()> {
    let known = known_architectures(nvcc)?;
    let source_path = fatbin.with_extension("cu");
    fs::write(&source_path, everyday_source(&known))?;

    let output = Command::new(nvcc)
        .args(["--fatbin", "--std=c++17", "--threads=0", "-Xfatbin=-compress-all"])
        .args(known.iter().map(|sm| format!("-gencode=arch=compute_{sm},code=sm_{sm}")))
        .arg(format!("-gencode=arch=compute_{PTX_ARCHITECTURE},code=compute_{PTX_ARCHITECTURE}"))
        .arg("-I")
        .args([kernels, &source_path, Path::new("-o"), fatbin])
        .output()?;
    if output.status.success() {
        return Ok(());
    }
    let log = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(log.lines().take(3).collect::<Vec<_>>().join(" ")))
}
