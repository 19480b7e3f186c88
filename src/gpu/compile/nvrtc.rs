//! Finding NVRTC and calling it. cudarc's own binding looks only on the loader's path, and panics
//! when the library is not there.

use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, ptr};

use libloading::Library;

use crate::{Error, Result};

type Program = *mut c_void;

/// The oldest NVRTC that compiles the headers.
const OLDEST_MAJOR: i32 = 12;

/// The file names under which NVRTC is installed, newest first.
const LIBRARY_NAMES: [&str; 3] = if cfg!(windows) {
    ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc.dll"]
} else {
    ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"]
};

/// A loaded NVRTC library.
pub(super) struct Nvrtc {
    library: Library,
    /// NVRTC opens its library of built-ins by file name alone. Loading that library first makes
    /// this work even when its folder is not on the loader's path.
    _builtins: Vec<Library>,
    pub(super) version: (i32, i32),
}

/// Machine code or PTX, and the compiler's messages.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "only `internals` shows it")]
pub struct Compiled {
    pub image: Vec<u8>,
    pub log: String,
}

/// Calls an NVRTC function by name, and fails unless it returns zero.
macro_rules! call {
    ($nvrtc:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        let symbol = concat!(stringify!($name), "\0").as_bytes();
        match $nvrtc.library.get::<unsafe extern "C" fn($($type),*) -> c_int>(symbol) {
            Ok(function) => match function($($argument),*) {
                0 => Ok(()),
                code => Err(failure(format!("{} returned {code}", stringify!($name)))),
            },
            Err(error) => Err(failure(error.to_string())),
        }
    }};
}

/// Returns what to `pip install` for the NVRTC of a major version of CUDA. From CUDA 13 on, all
/// versions share one package name.
fn pip_package(major: i32) -> String {
    match major {
        ..=12 => format!("nvidia-cuda-nvrtc-cu{major}"),
        _ => format!("'nvidia-cuda-nvrtc=={major}.*'"),
    }
}

fn failure(log: String) -> Error {
    Error::Compile { log }
}

impl Nvrtc {
    /// Loads the first NVRTC that can compile the headers, and whose output the driver can load.
    /// `driver` is the driver's version of CUDA.
    pub(super) fn find(driver: (i32, i32)) -> Result<Self> {
        let (candidates, mut unusable) = (candidates(), None);
        for path in &candidates {
            match Self::open(path) {
                Some(nvrtc) if (OLDEST_MAJOR..=driver.0).contains(&nvrtc.version.0) => {
                    return Ok(nvrtc);
                }
                Some(nvrtc) => drop(unusable.get_or_insert((path, nvrtc.version))),
                None => {}
            }
        }
        let reason = match unusable {
            None => "was not found".into(),
            Some((path, (major, minor))) if major < OLDEST_MAJOR => format!(
                "{} is version {major}.{minor}, where the headers need {OLDEST_MAJOR} or later",
                path.display()
            ),
            Some((path, (major, minor))) => format!(
                "{} is version {major}.{minor}, which is newer than the driver's CUDA {}.{}; update \
                 the driver, or install NVRTC {} (`pip install {}`)",
                path.display(),
                driver.0,
                driver.1,
                driver.0,
                pip_package(driver.0),
            ),
        };
        let tried: Vec<_> = candidates.iter().map(|path| path.display().to_string()).collect();
        Err(Error::NoCompiler { reason, tried: tried.join(", ") })
    }

    /// Loads the library at `path` and the built-ins beside it, or returns `None` if that fails.
    fn open(path: &Path) -> Option<Self> {
        // SAFETY: loading runs the library's initialisers. It is NVIDIA's compiler, from the
        // loader's path or from a folder that the user named.
        let load = |path: &Path| unsafe { Library::new(path) }.ok();
        let library = load(path)?;
        let siblings = path.parent().and_then(|folder| fs::read_dir(folder).ok());
        let builtins = siblings.into_iter().flatten().flatten().filter(|entry| {
            let name = entry.file_name().display().to_string();
            name.contains("nvrtc-builtins") && !name.contains("alt") && !name.contains("static")
        });
        let builtins = builtins.filter_map(|entry| load(&entry.path())).collect();
        let mut nvrtc = Self { library, _builtins: builtins, version: (0, 0) };
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the signature is that of nvrtc.h, and both pointers are to live integers.
        unsafe { call!(nvrtc, nvrtcVersion(&mut major => *mut c_int, &mut minor => *mut c_int)) }
            .ok()?;
        nvrtc.version = (major, minor);
        Some(nvrtc)
    }

    /// Lists the compute capabilities that this NVRTC can compile for.
    fn architectures(&self) -> Result<Vec<c_int>> {
        let mut count = 0;
        // SAFETY: the signatures are those of nvrtc.h, and the list has the length that it gave.
        unsafe {
            call!(self, nvrtcGetNumSupportedArchs(&mut count => *mut c_int))?;
            let mut list = vec![0; count.max(0) as usize];
            call!(self, nvrtcGetSupportedArchs(list.as_mut_ptr() => *mut c_int))?;
            Ok(list)
        }
    }

    /// Compiles a source to machine code for compute capability `sm`. If this NVRTC does not know
    /// `sm`, the result is PTX for the nearest older one, which the driver compiles further.
    pub(super) fn compile(
        &self,
        (name, text): (&str, &str),
        headers: &[(&str, &str)],
        options: &[String],
        sm: i32,
    ) -> Result<Compiled> {
        let known = self.architectures()?.into_iter().filter(|&known| known <= sm).max();
        let target = match known {
            Some(known) if known < sm => format!("--gpu-architecture=compute_{known}"),
            _ => format!("--gpu-architecture=sm_{sm}"),
        };
        let source = Strings::new([text, name])?;
        let header_names = Strings::new(headers.iter().map(|header| header.0))?;
        let header_texts = Strings::new(headers.iter().map(|header| header.1))?;
        let options = Strings::new(options.iter().chain([&target]).map(String::as_str))?;

        let mut program: Program = ptr::null_mut();
        // SAFETY: the signatures are those of nvrtc.h. The strings end in NUL and outlive the
        // calls, each list has the length passed with it, and the program is destroyed once.
        unsafe {
            call!(self, nvrtcCreateProgram(
                &mut program => *mut Program,
                source.pointers[0] => *const c_char,
                source.pointers[1] => *const c_char,
                headers.len() as c_int => c_int,
                header_texts.pointers.as_ptr() => *const *const c_char,
                header_names.pointers.as_ptr() => *const *const c_char
            ))?;
            let compiled = self.run(program, &options, known == Some(sm));
            call!(self, nvrtcDestroyProgram(&mut program => *mut Program))?;
            compiled
        }
    }

    /// Compiles `program`, and fetches its log and its image: machine code if `native` is set, and
    /// otherwise PTX.
    ///
    /// # Safety
    ///
    /// `program` must be live.
    unsafe fn run(&self, program: Program, options: &Strings, native: bool) -> Result<Compiled> {
        macro_rules! fetch {
            ($size:ident, $get:ident) => {{
                let mut len = 0;
                call!(self, $size(program => Program, &mut len => *mut usize))?;
                let mut bytes = vec![0u8; len];
                call!(self, $get(program => Program, bytes.as_mut_ptr() => *mut u8))?;
                bytes
            }};
        }
        // SAFETY: the signatures are those of nvrtc.h, and each buffer has the size that it gave.
        unsafe {
            let outcome = call!(self, nvrtcCompileProgram(
                program => Program,
                options.pointers.len() as c_int => c_int,
                options.pointers.as_ptr() => *const *const c_char
            ));
            let log = fetch!(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
            let log = log.to_string_lossy().trim_end().to_owned();
            let image = match outcome {
                Err(error) if log.is_empty() => return Err(error),
                Err(_) => return Err(failure(log)),
                Ok(()) if native => fetch!(nvrtcGetCUBINSize, nvrtcGetCUBIN),
                Ok(()) => fetch!(nvrtcGetPTXSize, nvrtcGetPTX),
            };
            if image.is_empty() {
                return Err(failure("the options leave no code to load".into()));
            }
            Ok(Compiled { image, log })
        }
    }
}

/// C strings, and an array of pointers to them.
struct Strings {
    _owned: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl Strings {
    fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let owned: Result<Vec<_>, _> = texts.into_iter().map(CString::new).collect();
        let owned = owned.map_err(|_| failure("the source or an option holds a NUL".into()))?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned })
    }
}

static ADDED_FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Adds a folder to the search for NVRTC, such as that of a Python package.
pub fn add_nvrtc_folder(folder: PathBuf) {
    ADDED_FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).push(folder);
}

/// Lists the paths at which to look for NVRTC, in order. If `WARPBITS_NVRTC` is set, only that file
/// or folder is tried. Otherwise the toolkits that the environment names come first, then any added
/// folders, then the loader's path, and then `/usr/local/cuda`.
fn candidates() -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let in_folder = |folder: PathBuf| LIBRARY_NAMES.map(|name| folder.join(name));
    if let Some(chosen) = variable("WARPBITS_NVRTC").map(PathBuf::from) {
        return if chosen.is_dir() { in_folder(chosen).into() } else { vec![chosen] };
    }
    let in_toolkit = |root: OsString| library_folders(Path::new(&root), cfg!(windows));
    let named = [variable("CUDA_HOME"), variable("CUDA_PATH")].into_iter().flatten();
    let added = ADDED_FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let folders = named.flat_map(in_toolkit).chain(added).chain([PathBuf::new()]);
    folders.chain(in_toolkit("/usr/local/cuda".into())).flat_map(in_folder).collect()
}

/// The folders of a toolkit, or of NVIDIA's pip packages, that may hold NVRTC.
fn library_folders(root: &Path, is_windows: bool) -> Vec<PathBuf> {
    let names: &[_] =
        if is_windows { &["bin/x64", "bin/x86_64", "bin"] } else { &["lib64", "lib"] };
    names.iter().map(|name| root.join(name)).filter(|folder| folder.is_dir()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_of_the_pip_package_for_windows_is_searched() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("bin/x86_64");
        fs::create_dir_all(&folder).unwrap();
        assert!(library_folders(root.path(), true).contains(&folder));
    }
}
