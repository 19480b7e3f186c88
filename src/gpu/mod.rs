//! Packing and unpacking on an NVIDIA GPU, through [`cudarc`] 0.19. Its `DevicePtr` and
//! `DevicePtrMut` are trusted to give true addresses and lengths, as cudarc itself trusts them.
//!
//! ```no_run
//! use warpbits::gpu::Gpu;
//! use warpbits::{ElementType, Layout};
//!
//! let layout: Layout = "bits9".parse()?;
//! let gpu = Gpu::new(0)?;
//! let floats = gpu.cuda_stream().clone_htod(&[1.0f32, -2.0, 0.5])?;
//!
//! let mut packer = gpu.packer::<f32>(&layout, floats.len())?; // loads the kernel, owns scratch
//! let mut stream = gpu.alloc(layout.max_bits(ElementType::F32, floats.len()))?;
//! packer.pack(&floats, &mut stream)?; // enqueues: no allocation, no sync
//! assert_eq!(stream.bit_len()?, 27); // syncs, and reports a bad value or too little room
//! # Ok::<(), warpbits::Error>(())
//! ```

#[allow(missing_docs, reason = "only `internals` shows it")]
mod abi;
mod borrow;
mod call;
#[allow(missing_docs, reason = "only `internals` shows it")]
mod catalog;
mod code_table;
mod coder;
mod compile;
mod cursor;
mod device_stream;
mod driver;
mod float_parameters;
mod histogram;
#[doc(hidden)]
pub mod internals;
mod own_kernel;
mod packers;
mod plan;
mod range;
pub mod raw;
mod records;
mod segments;
mod status;
#[allow(missing_docs, reason = "only `internals` shows its launches")]
mod stuffing;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use compile::Source;
pub use cudarc;
pub use cursor::Cursor;
pub use device_stream::DeviceStream;
pub use driver::{DeviceInfo, devices};
pub use own_kernel::{KernelArg, Scratch, tile_grid};
pub use packers::{Packer, Unpacker, WidthPacker, WidthUnpacker};
pub use records::{DeviceRows, DeviceRowsMut, RecordPacker, RecordUnpacker};
pub use segments::DeviceSegments;
pub use stuffing::JpegStuffer;

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DeviceRepr, ValidAsZeroBits};

use crate::{Error, Result};

/// One CUDA stream, on which all work made from it is enqueued. Clones share their loaded kernels.
#[derive(Clone, Debug)]
pub struct Gpu {
    loader: Arc<Mutex<raw::Loader>>,
    /// Last, since it keeps the loader's context alive.
    streams: borrow::Streams,
}

impl Gpu {
    /// A new stream on device `ordinal`, in its primary context. With no driver or no such device
    /// it returns [`Error::NoGpu`].
    pub fn new(ordinal: usize) -> Result<Self> {
        let count = driver::device_count()?;
        if ordinal >= count {
            let reason = format!("there is no device {ordinal}; the last is {}", count - 1);
            return Err(Error::NoGpu { reason });
        }
        Self::on_stream(CudaContext::new(ordinal)?.new_stream()?)
    }

    /// Works on the caller's stream.
    pub fn on_stream(stream: Arc<CudaStream>) -> Result<Self> {
        stream.context().bind_to_thread()?;
        // SAFETY: whatever holds the loader or one of its kernels also holds the stream, and so the
        // context, and makes that current before each use.
        let loader = unsafe { raw::Loader::new() }?;
        Ok(Self { loader: Arc::new(Mutex::new(loader)), streams: borrow::Streams::new(stream)? })
    }

    /// The stream, for the caller's own allocations, copies and kernels.
    pub fn cuda_stream(&self) -> &Arc<CudaStream> {
        &self.streams.main
    }

    fn loader(&self) -> Result<MutexGuard<'_, raw::Loader>> {
        self.cuda_stream().context().bind_to_thread()?;
        Ok(self.loader.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// At least one element, and an error where cudarc's size in bytes would overflow.
    fn alloc_zeros<T: DeviceRepr + ValidAsZeroBits>(&self, len: u64) -> Result<CudaSlice<T>> {
        let byte_len = len.saturating_mul(size_of::<T>() as u64);
        if isize::try_from(byte_len).is_err() {
            return Err(Error::OutOfMemory { byte_len });
        }
        Ok(self.cuda_stream().alloc_zeros(len.max(1) as usize)?)
    }
}

// SAFETY: it is two words with no padding, as `warpbits::Codeword` is in the headers.
unsafe impl cudarc::driver::DeviceRepr for crate::Codeword {}
// SAFETY: it is plain numbers with no padding, as `warpbits::Quantizer` is in the headers.
unsafe impl cudarc::driver::DeviceRepr for crate::Quantizer {}
