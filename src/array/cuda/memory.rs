//! Borrowed and owned GPU memory, held as raw addresses.
//!
//! A call of the array layer uses one CUDA stream for each GPU, and waits for it before it returns.
//! No work is pending on its memory between calls, so it needs no events to track uses.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::{
    CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, DriverError, SyncOnDrop, result, sys,
};

use super::lender;
use crate::gpu::{self, Gpu, raw};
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
        lender::enqueue(self.gpu, |stream| Ok(enqueue(stream)?))?;
        lender::wait(self.gpu)
    }

    /// Enqueues filling the span with zeros. The caller must wait before it returns.
    pub(super) fn start_clearing(self) -> Result<()> {
        if self.len == 0 {
            return Ok(());
        }
        // SAFETY: the span's memory is allocated until the caller has waited.
        lender::enqueue(self.gpu, |stream| unsafe {
            Ok(result::memset_d8_async(self.address, 0, self.len, stream)?)
        })
    }

    /// Describes the span to a kernel, as elements of `element_bytes` each. An empty one is no array.
    pub(super) fn array(self, element_bytes: usize) -> raw::Array {
        let address = if self.len == 0 { 0 } else { self.address };
        raw::Array { address, len: self.len / element_bytes }
    }

    /// Waits for any pending work on the span, and returns it as a slice that the `gpu` module can
    /// read on the array layer's own stream.
    pub(super) fn into_slice(self) -> Result<Slice<'a>> {
        lender::wait(self.gpu).map(|()| Slice(self))
    }
}

/// A [`Span`] that implements cudarc's traits for a slice of bytes.
#[derive(Debug)]
pub(super) struct Slice<'a>(Span<'a>);

impl DeviceSlice<u8> for Slice<'_> {
    fn len(&self) -> usize {
        self.0.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.0.gpu.cuda_stream()
    }
}

impl DevicePtr<u8> for Slice<'_> {
    fn device_ptr<'a>(&'a self, _: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        (self.0.address, SyncOnDrop::Record(None))
    }
}

/// Owned bytes on a GPU.
#[derive(Debug)]
pub(crate) struct Allocation {
    span: Span<'static>,
    /// Keeps the memory alive. Several allocations may share it, each using a different range.
    memory: Option<Arc<dyn Any + Send + Sync>>,
}

impl Allocation {
    pub(super) fn empty(gpu: &'static Gpu) -> Self {
        Self { span: Span { gpu, address: 0, len: 0, memory: PhantomData }, memory: None }
    }

    /// Allocates memory with unspecified contents, from this thread's lender if it has one.
    pub(crate) fn new(ordinal: usize, byte_len: u64) -> Result<Self> {
        let gpu = Gpu::shared(ordinal)?;
        if byte_len == 0 {
            return Ok(Self::empty(gpu));
        }
        let (address, memory) = lender::borrow_memory(gpu, byte_len).unwrap_or_else(|| {
            let (memory, stream) = (gpu.alloc_bytes(byte_len)?, gpu.cuda_stream());
            let span = Span::when_ready(stream, 0, || memory.device_ptr(stream).0)?;
            Ok((span.address, Box::new(memory)))
        })?;
        let span = Span { gpu, address, len: byte_len as usize, memory: PhantomData };
        Ok(Self { span, memory: Some(memory.into()) })
    }

    pub(crate) fn zeros(ordinal: usize, byte_len: u64) -> Result<Self> {
        let zeros = Self::new(ordinal, byte_len)?;
        zeros.span.start_clearing()?;
        lender::wait(zeros.span.gpu).map(|()| zeros)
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

    /// Returns an allocation with the first `byte_len` bytes. They are moved to new memory unless
    /// that would save next to nothing.
    pub(super) fn shrunk_to(self, byte_len: u64) -> Result<Self> {
        const MAX_SLACK_BYTES: u64 = 256;
        if self.span.len as u64 <= byte_len + MAX_SLACK_BYTES {
            return Ok(self.part(0..byte_len));
        }
        let exact = Self::new(self.span.ordinal(), byte_len)?;
        exact.span.copy_from(self.span.slice(0..byte_len as usize)).map(|()| exact)
    }

    /// Returns the first `byte_len` bytes. If the allocation is too small it is first replaced by a
    /// larger one, whose contents are unspecified.
    pub(super) fn reserve(&mut self, byte_len: u64) -> Result<Span<'_>> {
        if byte_len > self.span.len as u64 {
            // Free the old memory first, to keep the peak use low.
            *self = Self::empty(self.span.gpu);
            *self = Self::new(self.span.ordinal(), byte_len)?;
        }
        Ok(self.span.slice(0..byte_len as usize))
    }
}
