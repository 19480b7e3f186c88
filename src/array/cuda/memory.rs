//! Memory on a GPU, by address.
//!
//! The array layer has one stream for each GPU, and waits for it before any call returns. So
//! between calls no work is pending on any of its memory, and nothing needs to be tracked.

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

/// Borrowed bytes on a GPU. Only one that lies in a `BytesMut`, or in the layer's own memory, may be
/// written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span<'a> {
    gpu: &'static Gpu,
    address: u64,
    len: usize,
    memory: PhantomData<&'a [u8]>,
}

impl<'a> Span<'a> {
    /// # Safety
    ///
    /// As for `View::from_gpu_address`.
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

    /// Taking a slice's `address` makes its own stream wait for its other uses. This then waits for
    /// that stream.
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

    /// `range` lies within it.
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self { address: self.address + range.start as u64, len: range.len(), ..self }
    }

    pub(crate) fn upload(self, from: &[u8]) -> Result<()> {
        // SAFETY: the span has room for the bytes, and the copy ends before `from` is given back.
        self.copy(from.len(), |stream| unsafe {
            result::memcpy_htod_async(self.address, from, stream)
        })
    }

    pub(crate) fn download(self, to: &mut [u8]) -> Result<()> {
        // SAFETY: the span has as many bytes, and the copy ends before `to` is given back.
        self.copy(to.len(), |stream| unsafe { result::memcpy_dtoh_async(to, self.address, stream) })
    }

    /// `from` is on the same GPU.
    pub(crate) fn copy_from(self, from: Span<'_>) -> Result<()> {
        // SAFETY: both spans are as long, and are borrowed until the copy ends.
        self.copy(from.len, |stream| unsafe {
            result::memcpy_dtod_async(self.address, from.address, from.len, stream)
        })
    }

    /// Enqueues a copy of all of the span, and waits for it.
    fn copy(
        self,
        len: usize,
        enqueue: impl FnOnce(sys::CUstream) -> Result<(), DriverError>,
    ) -> Result<()> {
        assert_eq!(len, self.len);
        // The driver may refuse a copy of nothing.
        if len == 0 {
            return Ok(());
        }
        let (_saved, stream) = (self.gpu.streams.enter()?, self.gpu.cuda_stream());
        enqueue(stream.cu_stream())?;
        Ok(stream.synchronize()?)
    }

    /// The span as a slice that the `gpu` module's calls take. It must be aligned for `T`.
    pub(super) fn typed<T>(self) -> Typed<'a, T> {
        Typed(self, PhantomData)
    }
}

/// A [`Span`] that has cudarc's traits for a slice of `T`.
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
    /// Several allocations may be parts of the same memory, but no two overlap.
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

    /// Allocations of these sizes, which are parts of one. Each starts on a multiple of `alignment`.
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

    /// Some of its bytes. The caller sees to it that no two parts overlap, and that the whole is
    /// not used again.
    pub(super) fn part(&self, range: Range<u64>) -> Self {
        Self {
            span: self.span.slice(range.start as usize..range.end as usize),
            memory: self.memory.clone(),
        }
    }

    /// Its first `byte_len` bytes. If it has too few, it is replaced by a larger allocation.
    pub(super) fn reserve(&mut self, byte_len: u64) -> Result<Span<'_>> {
        if byte_len > self.span.len as u64 {
            // The old memory goes first, so that both are not needed at once.
            *self = Self::empty(self.span.gpu);
            *self = Self::zeros(self.span.ordinal(), byte_len)?;
        }
        Ok(self.span.slice(0..byte_len as usize))
    }
}
