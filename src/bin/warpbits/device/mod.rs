//! Choosing a device, and giving it the work.

#[macro_use]
mod dispatch;

pub mod cpu;
#[cfg_attr(not(feature = "cuda"), path = "no_cuda.rs")]
mod cuda;

use std::fmt;
use std::str::FromStr;

pub use cuda::describe_gpus;
use warpbits::{RowsMut, Stream};

use crate::array::Buffer;
use crate::failure::Result;
use crate::pipeline;
use crate::stream::{Batch, Block, Coding};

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

impl Device {
    pub fn open(choice: Choice) -> Result<Self> {
        match choice {
            // A GPU must start, and then adds two copies to the same reads and writes, which the
            // CPU keeps up with: docs/command-line.md has the times.
            Choice::Auto | Choice::Cpu => Ok(Self::Cpu),
            Choice::Cuda { ordinal } => Ok(Self::Cuda { ordinal, gpu: cuda::Cuda::open(ordinal)? }),
        }
    }

    pub fn worker<'a>(&self, coding: &'a Coding) -> Result<Worker<'a>> {
        let session = match self {
            Self::Cpu => None,
            Self::Cuda { gpu, .. } => Some(gpu.session(coding)?),
        };
        Ok(Worker { coding, session, rows: Buffer::default() })
    }

    /// One for each thread that is worth running.
    pub fn workers<'a>(&self, coding: &'a Coding) -> Result<Vec<Worker<'a>>> {
        let count = if let Self::Cpu = self { pipeline::thread_count() } else { 1 };
        (0..count).map(|_| self.worker(coding)).collect()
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

pub struct Packed {
    pub stream: Stream,
    /// Where the batch starts in it, and where each segment ends. Empty unless there are segments.
    pub offsets: Vec<u64>,
}

/// A GPU's kernels and memory, which serve batch after batch.
trait Session: Send {
    fn pack(
        &mut self,
        coding: &Coding,
        batch: &Batch,
        rows: &Buffer,
        before: Stream,
    ) -> warpbits::Result<Packed>;

    /// Gives the bit at which the items ended.
    fn unpack(
        &mut self,
        coding: &Coding,
        block: &Block,
        rows: &mut Buffer,
    ) -> warpbits::Result<u64>;
}

/// Packs or unpacks one batch at a time, from or to its own rows.
pub struct Worker<'a> {
    coding: &'a Coding,
    session: Option<Box<dyn Session>>,
    pub rows: Buffer,
}

impl Worker<'_> {
    /// Turns the fill values in the rows into NaN, and gives how many were NaN already.
    pub fn fill_to_nan(&mut self) -> warpbits::Result<u64> {
        let Some(header) = &self.coding.header else { return Ok(0) };
        header.fill_to_nan(RowsMut::new(&mut self.rows, header.elements()))
    }

    /// Packs the rows after `before`, which is less than a word. Fill values must be NaN already.
    pub fn pack(&mut self, batch: &Batch, before: Stream) -> warpbits::Result<Packed> {
        match &mut self.session {
            None => cpu::pack(self.coding, batch, &self.rows, before),
            Some(session) => session.pack(self.coding, batch, &self.rows, before),
        }
    }

    pub fn unpack(&mut self, block: &Block) -> Result<()> {
        self.unpack_by(block, |worker| match &mut worker.session {
            None => cpu::unpack(worker.coding, block, &mut worker.rows),
            Some(session) => session.unpack(worker.coding, block, &mut worker.rows),
        })
    }

    /// As [`unpack`](Self::unpack), with the reference in place of the device.
    pub fn unpack_slowly(&mut self, block: &Block) -> Result<()> {
        self.unpack_by(block, |worker| cpu::unpack_slowly(worker.coding, block, &mut worker.rows))
    }

    fn unpack_by(
        &mut self,
        block: &Block,
        unpack: impl FnOnce(&mut Self) -> warpbits::Result<u64>,
    ) -> Result<()> {
        self.rows.resize(block.batch.len() * self.coding.row.byte_len());
        block.check(unpack(self), self.coding)?;
        if let Some(header) = &self.coding.header {
            header.nan_to_fill(RowsMut::new(&mut self.rows, header.elements()))?;
        }
        Ok(())
    }
}
