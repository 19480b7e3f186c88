//! Choosing a device, and giving it the work.

mod cpu;
#[cfg_attr(not(feature = "cuda"), path = "no_cuda.rs")]
mod cuda;

use std::fmt;
use std::str::FromStr;

pub use cuda::{Transferable, describe_gpus};
use warpbits::Stream;

use crate::element::Value;
use crate::failure::Result;
use crate::packing::Packing;

/// The value of `--device`.
#[derive(Clone, Copy, Debug)]
pub enum Choice {
    Auto,
    Cpu,
    Cuda { ordinal: usize },
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda { ordinal: 0 }),
            _ => text
                .strip_prefix("cuda:")
                .and_then(|number| Some(Self::Cuda { ordinal: number.parse().ok()? }))
                .ok_or("a device is auto, cpu, cuda or cuda:N"),
        }
    }
}

pub enum Device {
    Cpu,
    Cuda { ordinal: usize, gpu: cuda::Cuda },
}

pub struct Packed {
    pub stream: Stream,
    /// Empty unless there are segments.
    pub offsets: Vec<u64>,
}

impl Device {
    pub fn open(choice: Choice) -> Result<Self> {
        match choice {
            // For data in files, starting a GPU and copying to and from it cost more than it saves.
            Choice::Auto | Choice::Cpu => Ok(Self::Cpu),
            Choice::Cuda { ordinal } => Ok(Self::Cuda { ordinal, gpu: cuda::Cuda::open(ordinal)? }),
        }
    }

    pub fn pack<T: Value>(&self, values: &[T], packing: &Packing) -> Result<Packed> {
        match self {
            Self::Cpu => cpu::pack(values, packing),
            Self::Cuda { gpu, .. } => gpu.pack(values, packing),
        }
    }

    pub fn unpack<T: Value>(
        &self,
        stream: &Stream,
        bit_offset: u64,
        count: usize,
        packing: &Packing,
    ) -> Result<Vec<T>> {
        match self {
            Self::Cpu => cpu::unpack(stream, bit_offset, count, packing),
            Self::Cuda { gpu, .. } => gpu.unpack(stream, bit_offset, count, packing),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => formatter.write_str("cpu"),
            Self::Cuda { ordinal, .. } => write!(formatter, "cuda:{ordinal}"),
        }
    }
}
