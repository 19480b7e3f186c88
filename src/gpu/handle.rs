//! [`Gpu`], the handle from which packers, streams and everything else on a GPU are made.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DeviceRepr, ValidAsZeroBits};

use super::cuda::borrow::Streams;
use super::cuda::current::SavedContext;
use super::cuda::driver;
use super::cuda::owned::Owned;
use super::raw;
use crate::{Error, Result};

/// A handle to a GPU. It has one CUDA stream, on which everything made from it enqueues its work.
///
/// Its calls, and those of everything made from it, leave the thread's current CUDA context as they
/// found it. Dropping any of them waits for nothing, and is safe while a graph is being captured.
/// In a child that was forked after CUDA had started, every call fails with [`Error::NoGpu`].
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(super) loader: raw::Loader,
    pub(crate) streams: Streams,
}

impl Gpu {
    /// Creates a new CUDA stream in the primary context of device `ordinal`. If there is no driver
    /// or no such device, it returns [`Error::NoGpu`].
    pub fn new(ordinal: usize) -> Result<Self> {
        let count = driver::device_count()?;
        if ordinal >= count {
            let reason = format!("there is no device {ordinal}; the last is {}", count - 1);
            return Err(Error::NoGpu { reason });
        }
        let _saved = SavedContext::save();
        Self::on_stream(CudaContext::new(ordinal)?.new_stream()?)
    }

    /// The crate's own handle for device `ordinal`. It is never dropped, because starting a context
    /// takes a long time.
    pub(crate) fn shared(ordinal: usize) -> Result<&'static Self> {
        static STARTED: Mutex<BTreeMap<usize, &Gpu>> = Mutex::new(BTreeMap::new());
        // Starting the driver comes first, since it finds out whether there is one, and whether
        // this process is a forked child in which the lock may be held for ever.
        driver::device_count()?;
        let mut started = STARTED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(gpu) = started.get(&ordinal) {
            return Ok(gpu);
        }
        let gpu = Box::leak(Box::new(Self::new(ordinal)?));
        Ok(started.entry(ordinal).or_insert(gpu))
    }

    /// Makes a handle that enqueues its work on the caller's CUDA stream.
    pub fn on_stream(stream: Arc<CudaStream>) -> Result<Self> {
        let _saved = SavedContext::enter(stream.context())?;
        // SAFETY: whatever holds the loader or one of its kernels also holds the stream, and so the
        // context, and makes that current before each use.
        let loader = unsafe { raw::Loader::new() }?;
        Ok(Self { loader, streams: Streams::new(stream)? })
    }

    /// Returns the CUDA stream, for the caller's own allocations, copies and kernels.
    pub fn cuda_stream(&self) -> &Arc<CudaStream> {
        self.streams.main()
    }

    /// Runs `load` with the context current.
    pub(crate) fn load<T>(&self, load: impl FnOnce(&mut raw::Loader) -> Result<T>) -> Result<T> {
        let _saved = self.streams.enter()?;
        load(&mut self.loader.clone())
    }

    /// Allocates `len` zeroed elements on the device, or one if `len` is zero. A size that would
    /// overflow cudarc's count of bytes is an error.
    pub(crate) fn alloc_zeros<T: DeviceRepr + ValidAsZeroBits + 'static>(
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

    /// Allocates `byte_len` bytes with unspecified contents. `byte_len` must not be zero.
    pub(crate) fn alloc_bytes(&self, byte_len: u64) -> Result<Owned<CudaSlice<u8>>> {
        let len = isize::try_from(byte_len).map_err(|_| Error::OutOfMemory { byte_len })?;
        let _saved = self.streams.enter()?;
        // SAFETY: any bytes are valid values of `u8`.
        Ok(Owned::memory(unsafe { self.cuda_stream().alloc(len.cast_unsigned()) }?))
    }

    /// Copies `host` to a new allocation of at least one element, and waits for the copy to finish.
    pub(crate) fn copy_of<T: DeviceRepr + ValidAsZeroBits + 'static>(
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
