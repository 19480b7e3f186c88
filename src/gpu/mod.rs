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
#[cfg(test)]
mod abi_test;
mod borrow;
mod call;
#[allow(missing_docs, reason = "only `internals` shows it")]
mod catalog;
mod code_table;
mod coder;
mod compile;
mod current;
mod cursor;
mod device_stream;
mod driver;
mod float_parameters;
mod histogram;
#[doc(hidden)]
pub mod internals;
mod library;
mod own_kernel;
mod owned;
mod packers;
mod plan;
mod range;
pub mod raw;
mod records;
mod segments;
mod status;
#[allow(missing_docs, reason = "only `internals` shows its launches")]
mod stuffing;

use std::sync::Arc;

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
use current::SavedContext;
use owned::Owned;

/// One CUDA stream, on which all work made from it is enqueued.
///
/// Its calls, and those of everything made from it, leave the thread's current CUDA context as they
/// found it. Dropping any of them waits for nothing, and is safe while a graph is being captured.
/// In a child that was forked after CUDA had started, every call fails with [`Error::NoGpu`].
#[derive(Clone, Debug)]
pub struct Gpu {
    loader: raw::Loader,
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
        let _saved = SavedContext::save();
        Self::on_stream(CudaContext::new(ordinal)?.new_stream()?)
    }

    /// Works on the caller's stream.
    pub fn on_stream(stream: Arc<CudaStream>) -> Result<Self> {
        let _saved = SavedContext::enter(stream.context())?;
        // SAFETY: whatever holds the loader or one of its kernels also holds the stream, and so the
        // context, and makes that current before each use.
        let loader = unsafe { raw::Loader::new() }?;
        Ok(Self { loader, streams: borrow::Streams::new(stream)? })
    }

    /// The stream, for the caller's own allocations, copies and kernels.
    pub fn cuda_stream(&self) -> &Arc<CudaStream> {
        self.streams.main()
    }

    /// Runs `load` with the context current.
    fn load<T>(&self, load: impl FnOnce(&mut raw::Loader) -> Result<T>) -> Result<T> {
        let _saved = self.streams.enter()?;
        load(&mut self.loader.clone())
    }

    /// At least one element, and an error where cudarc's size in bytes would overflow.
    fn alloc_zeros<T: DeviceRepr + ValidAsZeroBits + 'static>(
        &self,
        len: u64,
    ) -> Result<Owned<CudaSlice<T>>> {
        let byte_len = len.saturating_mul(size_of::<T>() as u64);
        if isize::try_from(byte_len).is_err() {
            return Err(Error::OutOfMemory { byte_len });
        }
        let _saved = self.streams.enter()?;
        Ok(Owned::memory(self.cuda_stream().alloc_zeros(len.max(1) as usize)?))
    }

    /// A copy of `host` on the device, with at least one element.
    fn copy_of<T: DeviceRepr + ValidAsZeroBits + 'static>(
        &self,
        host: &[T],
    ) -> Result<Owned<CudaSlice<T>>> {
        let _saved = self.streams.enter()?;
        let mut copy = self.alloc_zeros(host.len() as u64)?;
        self.cuda_stream().memcpy_htod(host, &mut *copy)?;
        self.cuda_stream().synchronize()?;
        Ok(copy)
    }
}

// SAFETY: it is two words with no padding, as `warpbits::Codeword` is in the headers.
unsafe impl cudarc::driver::DeviceRepr for crate::Codeword {}
// SAFETY: it is plain numbers with no padding, as `warpbits::Quantizer` is in the headers.
unsafe impl cudarc::driver::DeviceRepr for crate::Quantizer {}
