//! Choosing which architecture's shapes and float arithmetic the library's kernels are built with.

use std::env;

use super::catalog::{Entry, Kernel, Shape, Shapes};
use crate::{Error, Result};

/// The architecture that the kernels are tuned for. It is the GPU's own, unless a test asks for
/// another so that one GPU can run the kernels of all.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    sm: i32,
    is_borrowed: bool,
    has_fast_memory: bool,
}

/// Memory is fast if it moves this many bytes a second for each multiprocessor. An H100's moves 25
/// billion, and an H200's 36.
const FAST_BYTES_PER_SECOND: f64 = 30e9;

impl Tuning {
    /// Returns the tuning for a GPU of compute capability `sm`, or that of the capability in
    /// `WARPBITS_TUNE_FOR` if it is set.
    pub fn new(sm: i32) -> Result<Self> {
        let Some(text) = env::var_os("WARPBITS_TUNE_FOR").filter(|text| !text.is_empty()) else {
            return Ok(Self { sm, is_borrowed: false, has_fast_memory: false });
        };
        match text.to_str().and_then(|text| text.parse().ok()) {
            Some(chosen @ 75..=999) => {
                Ok(Self { sm: chosen, is_borrowed: chosen != sm, has_fast_memory: false })
            }
            _ => Err(Error::misuse("WARPBITS_TUNE_FOR must be a compute capability, such as 86")),
        }
    }

    /// Returns the set of shapes to run.
    pub fn shapes(self) -> Shapes {
        Shapes::of(self.sm)
    }

    /// Takes account of the bytes that the GPU's memory moves each second for each multiprocessor.
    pub(super) fn with_bandwidth(self, bytes_per_second: f64) -> Self {
        Self { has_fast_memory: bytes_per_second >= FAST_BYTES_PER_SECOND, ..self }
    }

    /// Returns the shape in which a kernel runs for a single array.
    pub(super) fn shape_of(self, kernel: &Kernel) -> Shape {
        let is_crowded = self.has_fast_memory && self.shapes() == Shapes::Full;
        kernel.crowded_shape().filter(|_| is_crowded).unwrap_or(kernel.shape_in(self.shapes()))
    }

    /// Whether the precompiled kernels have this tuning.
    pub(super) fn suits_precompiled(self) -> bool {
        !self.is_borrowed
    }

    /// Returns the CUDA source of a kernel.
    pub fn source(self, entry: &Entry<impl std::fmt::Display>) -> String {
        match self.is_borrowed {
            true => format!("#define WARPBITS_TUNED_ARCH {}0\n{}", self.sm, entry.source()),
            false => entry.source(),
        }
    }
}
