//! Names the CPU or the GPU that holds an array or does the work.

use std::fmt;
use std::str::FromStr;

use super::cuda;
use crate::cpu::shared::tasks::threads;
use crate::{Error, Result};

/// Where an array lies, or where work is done. It parses from and prints as `cpu` or `cuda:N`, and
/// `cuda` alone is `cuda:0`.
///
/// ```
/// use warpbits::array::Device;
///
/// assert_eq!("cuda".parse::<Device>()?, Device::Cuda(0));
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// The host.
    #[default]
    Cpu,
    /// The NVIDIA GPU with this ordinal, in its primary context. That is the context which the CUDA
    /// runtime, PyTorch and CuPy use. Once started, it stays until the process ends.
    Cuda(usize),
}

impl Device {
    /// Initialises the device, or returns the reason why it cannot be used. Calling this is
    /// optional, since the first use of a device also initialises it.
    pub fn start(self) -> Result<()> {
        match self {
            Self::Cpu => Ok(()),
            Self::Cuda(ordinal) => cuda::memory::start(ordinal),
        }
    }

    /// Lists the GPUs, each with a line of text that gives its product name, architecture and
    /// memory. If there are none, the error says why. It serves this repository's utility, and may
    /// change in any release.
    #[doc(hidden)]
    pub fn gpus() -> Result<Vec<(Self, String)>> {
        Ok(cuda::memory::describe_gpus()?
            .into_iter()
            .enumerate()
            .map(|(ordinal, about)| (Self::Cuda(ordinal), about))
            .collect())
    }

    /// Returns how many threads are worth giving work for this device at once. That is one for a
    /// GPU. For the CPU it is the size of rayon's thread pool, which `RAYON_NUM_THREADS` sets.
    pub fn worker_count(self) -> usize {
        match self {
            Self::Cpu => threads::thread_count(),
            Self::Cuda(_) => 1,
        }
    }

    /// Returns how many workers are worth running on `chunk_count` chunks.
    pub(super) fn worker_count_for(self, chunk_count: usize) -> usize {
        // `worker_count` starts rayon's thread pool, which a single chunk does not need.
        if chunk_count > 1 { self.worker_count().min(chunk_count) } else { 1 }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let ordinal = text.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok());
        match (text, ordinal) {
            ("cpu", _) => Ok(Self::Cpu),
            ("cuda", _) => Ok(Self::Cuda(0)),
            (_, Some(ordinal)) => Ok(Self::Cuda(ordinal)),
            _ => Err(Error::invalid_layout(text, "a device is `cpu`, `cuda` or `cuda:N`")),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => formatter.pad("cpu"),
            Self::Cuda(ordinal) => formatter.pad(&format!("cuda:{ordinal}")),
        }
    }
}
