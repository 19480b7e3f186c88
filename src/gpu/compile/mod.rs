//! Compiling CUDA source at run time, with the headers at hand.

mod cache;
mod nvrtc;

use std::sync::OnceLock;

pub use nvrtc::Compiled;

use crate::Result;
use nvrtc::Nvrtc;

/// Every file in `kernels/`, by its include name.
const HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// CUDA source for [`Gpu::compile`](super::Gpu::compile). A `&str` converts to it.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    text: &'a str,
    name: &'a str,
    options: Vec<String>,
    /// The library's own kernels also see the files outside `kernels/warpbits/`.
    is_library: bool,
}

impl<'a> Source<'a> {
    /// Source that may `#include <warpbits/warpbits.cuh>`. It is compiled as C++17.
    pub fn new(text: &'a str) -> Self {
        Self { text, name: "kernel.cu", options: Vec::new(), is_library: false }
    }

    pub(crate) fn library(text: &'a str) -> Self {
        Self { is_library: true, ..Self::new(text) }
    }

    /// The file name that the compiler's messages give.
    #[must_use]
    pub fn name(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    /// Adds an NVRTC option, such as `--use_fast_math`, `-DWIDTH=9` or `-Iinclude`.
    #[must_use]
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Compiles it for a compute capability, with no GPU, and gives any warnings. So a test on any
    /// machine with NVRTC can catch a kernel's mistakes.
    ///
    /// ```
    /// use warpbits::Error;
    /// use warpbits::gpu::Source;
    ///
    /// let outcome = Source::new("__global__ void kernel() { typo(); }").check((9, 0));
    /// assert!(matches!(outcome, Err(Error::Compile { .. } | Error::NoCompiler { .. })));
    /// ```
    pub fn check(&self, (major, minor): (u32, u32)) -> Result<String> {
        // No driver has to load the result, so any version will do.
        static NVRTC: OnceLock<Nvrtc> = OnceLock::new();
        let nvrtc = find_once(&NVRTC, (i32::MAX, 0))?;
        let sm = major.min(99) * 10 + minor.min(9);
        let source = (self.name, self.text);
        Ok(nvrtc.compile(source, &self.headers(), &self.all_options(), sm.cast_signed())?.log)
    }

    fn headers(&self) -> Vec<(&'static str, &'static str)> {
        let visible = |(name, _): &(&str, &str)| self.is_library || name.starts_with("warpbits/");
        HEADERS.iter().copied().filter(visible).collect()
    }

    fn all_options(&self) -> Vec<String> {
        let mut options = self.options.clone();
        // Without this NVRTC takes a generic lambda for a host function.
        options.push("-default-device".into());
        if !options.iter().any(|option| option.trim_start_matches('-').starts_with("std")) {
            options.push("--std=c++17".into());
        }
        options
    }

    /// Whether it may read files, whose changes a cache would miss.
    fn reads_files(&self) -> bool {
        let mut directives = self.text.lines().filter_map(|line| line.trim().strip_prefix('#'));
        let includes_other = |directive: &str| {
            let target = directive.trim().strip_prefix("include");
            target.is_some_and(|target| !target.trim().starts_with("<warpbits/"))
        };
        !self.is_library
            && (directives.any(includes_other)
                || self.options.iter().any(|option| option.contains("include")))
    }
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Source<'a> {
    fn from(text: &'a T) -> Self {
        Self::new(text.as_ref())
    }
}

/// What to compile for.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "only `internals` shows it")]
pub struct Target {
    /// The compute capability, such as 90.
    pub sm: i32,
    /// The major and minor version of the newest CUDA that the driver knows.
    pub driver: (i32, i32),
}

/// Compiles `source`, or finds it in the cache. An image from there has an empty log.
pub fn compile(source: &Source<'_>, target: Target) -> Result<Compiled> {
    // A process has one driver, so the choice is made once.
    static NVRTC: OnceLock<Nvrtc> = OnceLock::new();
    let nvrtc = find_once(&NVRTC, target.driver)?;
    let (headers, options) = (source.headers(), source.all_options());

    let toolchain = format!("{:?} {}", nvrtc.version, target.sm);
    let key = [toolchain.as_str(), source.name, source.text]
        .into_iter()
        .chain(headers.iter().flat_map(|&(name, text)| [name, text]))
        .chain(options.iter().map(String::as_str));
    let slot = cache::Slot::find(key).filter(|_| !source.reads_files());
    if let Some(image) = slot.as_ref().and_then(cache::Slot::read) {
        return Ok(Compiled { image, log: String::new() });
    }
    let compiled = nvrtc.compile((source.name, source.text), &headers, &options, target.sm)?;
    if let Some(slot) = slot {
        // The kernel is good whether or not it could be kept.
        let _ = slot.write(&compiled.image);
    }
    Ok(compiled)
}

/// A failure is not kept.
fn find_once(chosen: &OnceLock<Nvrtc>, driver: (i32, i32)) -> Result<&Nvrtc> {
    match chosen.get() {
        Some(nvrtc) => Ok(nvrtc),
        None => Nvrtc::find(driver).map(|found| chosen.get_or_init(|| found)),
    }
}
