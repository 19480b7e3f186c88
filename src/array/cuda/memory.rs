//! Borrowed and owned GPU memory, held as raw addresses.
//!
//! The array layer has one CUDA stream for each GPU, and synchronises it before any call returns.
//! No work is pending on its memory between calls, so it needs no events to track uses.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::{
    CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, DriverError, SyncOnDrop, result,
    sys,
};

use crate::gpu::cuda::owned::Owned;
use crate::gpu::{self, Gpu};
use crate::{Error, Result};

pub(crate) fn start(ordinal: usize) -> Result<()> {
    Gpu::shared(ordinal).map(drop)
}

pub(crate) fn describe_gpus() -> Result<Vec<String>> {
    let describe = |device: gpu::DeviceInfo| {
        let (major, minor) = device.compute_capability;
        let gib = device.memory_bytes as f64 / f64::from(1 << 30);
        format!("{}, sm_{major}{minor}, {gib:.1} GiB", device.name)
    };
    Ok(gpu::devices()?.into_iter().map(describe).collect())
}

/// Borrowed bytes on a GPU. The type does not track mutability: a span may be written only if it
/// comes from a `BytesMut` or from an `Allocation` that the writer owns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span<'a> {
    gpu: &'static Gpu,
    address: u64,
    len: usize,
    memory: PhantomData<&'a [u8]>,
}

impl<'a> Span<'a> {
    /// Wraps `len` bytes at `address` on GPU `ordinal`.
    ///
    /// # Safety
    ///
    /// The memory must meet the conditions of `View::from_gpu_address`.
    pub(crate) unsafe fn new(ordinal: usize, address: u64, len: usize) -> Result<Self> {
        if address == 0 && len != 0 {
            return Err(Error::misuse("an array's address is null"));
        }
        Ok(Self { gpu: Gpu::shared(ordinal)?, address, len, memory: PhantomData })
    }

    pub(crate) fn of_slice<T>(slice: &'a impl DevicePtr<T>) -> Result<Self> {
        let stream = slice.stream();
        Self::when_ready(stream, slice.num_bytes(), || slice.device_ptr(stream).0)
    }

    pub(crate) fn of_slice_mut<T>(slice: &'a mut impl DevicePtrMut<T>) -> Result<Self> {
        let stream = Arc::clone(slice.stream());
        Self::when_ready(&stream, slice.num_bytes(), || slice.device_ptr_mut(&stream).0)
    }

    /// Makes a span for a cudarc slice, after waiting for all pending work on that slice.
    ///
    /// `stream` must be the slice's own stream, and `address` must ask cudarc for its pointer.
    /// cudarc then makes `stream` wait for the slice's uses on other streams, so one
    /// synchronisation is enough.
    fn when_ready(stream: &CudaStream, len: usize, address: impl FnOnce() -> u64) -> Result<Self> {
        let gpu = Gpu::shared(stream.context().ordinal())?;
        if stream.context() != gpu.cuda_stream().context() {
            return Err(Error::misuse("the slice is not in its device's primary context"));
        }
        let _saved = gpu.streams.enter()?;
        let address = address();
        stream.synchronize()?;
        Ok(Self { gpu, address, len, memory: PhantomData })
    }

    pub(crate) fn ordinal(self) -> usize {
        self.gpu.cuda_stream().context().ordinal()
    }

    pub(crate) fn address(self) -> u64 {
        self.address
    }

    pub(crate) fn len(self) -> usize {
        self.len
    }

    /// Returns the bytes in `range`, which must lie within the span.
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self { address: self.address + range.start as u64, len: range.len(), ..self }
    }

    /// Fills the span from host memory, which must have the same length.
    pub(crate) fn upload(self, from: &[u8]) -> Result<()> {
        // SAFETY: `copy` checks that the lengths match, and waits while `from` is still borrowed.
        self.copy(from.len(), |stream| unsafe {
            result::memcpy_htod_async(self.address, from, stream)
        })
    }

    /// Copies the span to host memory, which must have the same length.
    pub(crate) fn download(self, to: &mut [u8]) -> Result<()> {
        // SAFETY: `copy` checks that the lengths match, and waits while `to` is still borrowed.
        self.copy(to.len(), |stream| unsafe { result::memcpy_dtoh_async(to, self.address, stream) })
    }

    /// Fills the span from `from`, which must have the same length and be on the same GPU.
    pub(crate) fn copy_from(self, from: Span<'_>) -> Result<()> {
        // SAFETY: `copy` checks that the lengths match, and waits while both spans are still
        // borrowed.
        self.copy(from.len, |stream| unsafe {
            result::memcpy_dtod_async(self.address, from.address, from.len, stream)
        })
    }

    /// Calls `enqueue` to start a copy of `len` bytes, and waits for it. `len` must be the span's
    /// length.
    fn copy(
        self,
        len: usize,
        enqueue: impl FnOnce(sys::CUstream) -> Result<(), DriverError>,
    ) -> Result<()> {
        assert_eq!(len, self.len);
        // The driver may reject a copy of zero bytes.
        if len == 0 {
            return Ok(());
        }
        let (_saved, stream) = (self.gpu.streams.enter()?, self.gpu.cuda_stream());
        enqueue(stream.cu_stream())?;
        Ok(stream.synchronize()?)
    }

    /// Wraps the span as a slice of `T` that the `gpu` module accepts. It must be aligned for `T`.
    pub(super) fn typed<T>(self) -> Typed<'a, T> {
        Typed(self, PhantomData)
    }
}

/// A [`Span`] that implements cudarc's traits for a slice of `T`.
#[derive(Debug)]
pub(super) struct Typed<'a, T>(Span<'a>, PhantomData<T>);

impl<T> DeviceSlice<T> for Typed<'_, T> {
    fn len(&self) -> usize {
        self.0.len / size_of::<T>()
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.0.gpu.cuda_stream()
    }
}

impl<T> DevicePtr<T> for Typed<'_, T> {
    fn device_ptr<'a>(&'a self, _: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        (self.0.address, SyncOnDrop::Record(None))
    }
}

impl<T> DevicePtrMut<T> for Typed<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, _: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        (self.0.address, SyncOnDrop::Record(None))
    }
}

/// Owned bytes on a GPU.
#[derive(Debug)]
pub(crate) struct Allocation {
    span: Span<'static>,
    /// Keeps the memory alive. Several allocations may share it, each using a different range.
    memory: Option<Arc<Owned<CudaSlice<u8>>>>,
}

impl Allocation {
    pub(super) fn empty(gpu: &'static Gpu) -> Self {
        Self { span: Span { gpu, address: 0, len: 0, memory: PhantomData }, memory: None }
    }

    pub(crate) fn zeros(ordinal: usize, byte_len: u64) -> Result<Self> {
        let gpu = Gpu::shared(ordinal)?;
        let (memory, stream) = (gpu.alloc_zeros::<u8>(byte_len)?, gpu.cuda_stream());
        let span = Span::when_ready(stream, byte_len as usize, || memory.device_ptr(stream).0)?;
        Ok(Self { span, memory: Some(Arc::new(memory)) })
    }

    pub(crate) fn span(&self) -> Span<'_> {
        self.span
    }

    /// Makes one zeroed device allocation, and splits it into parts with the given lengths. Each
    /// part starts a multiple of `alignment` bytes into it.
    pub(super) fn parts(ordinal: usize, byte_lens: &[u64], alignment: u64) -> Result<Vec<Self>> {
        let padded = byte_lens
            .iter()
            .map(|&len| len.checked_next_multiple_of(alignment).unwrap_or(u64::MAX));
        let (whole, mut start) =
            (Self::zeros(ordinal, padded.clone().fold(0, u64::saturating_add))?, 0);
        let part = |(&len, padded): (&u64, u64)| {
            let part = whole.part(start..start + len);
            start += padded;
            part
        };
        Ok(byte_lens.iter().zip(padded).map(part).collect())
    }

    /// Returns `range` as an allocation that shares this one's memory. Parts must not overlap, and
    /// `self` must not be read or written afterwards.
    pub(super) fn part(&self, range: Range<u64>) -> Self {
        Self {
            span: self.span.slice(range.start as usize..range.end as usize),
            memory: self.memory.clone(),
        }
    }

    /// Returns the first `byte_len` bytes. If the allocation is too small it is first replaced by a
    /// larger one, and its contents are lost.
    pub(super) fn reserve(&mut self, byte_len: u64) -> Result<Span<'_>> {
        if byte_len > self.span.len as u64 {
            // Free the old memory first, to keep the peak use low.
            *self = Self::empty(self.span.gpu);
            *self = Self::zeros(self.span.ordinal(), byte_len)?;
        }
        Ok(self.span.slice(0..byte_len as usize))
    }
}
