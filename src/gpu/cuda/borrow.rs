//! Getting the device addresses of cudarc's slices for one call.
//!
//! cudarc orders the uses of a slice on different CUDA streams by event tracking. Taking a slice's
//! address makes a stream wait for its earlier uses, and returns a guard that records an event when
//! it is dropped. This module holds those guards until the call has been enqueued, and keeps the
//! events out of any CUDA graph that is being captured.

use std::sync::Arc;

use cudarc::driver::sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop};

use super::current::SavedContext;
use super::owned::Owned;
use crate::gpu::call::Array;
use crate::{Error, Result};

/// The number of guards that a call can hold without allocating. Only a record that lies in many
/// arrays needs more.
const MAX_SLICES: usize = 8;

/// Two CUDA streams. Work is enqueued on the first, the main stream. While that is being captured
/// in a graph, cudarc's event tracking is diverted to the second.
#[derive(Clone, Debug)]
pub(crate) struct Streams(Arc<Owned<[Arc<CudaStream>; 2]>>);

impl Streams {
    pub(crate) fn new(main: Arc<CudaStream>) -> Result<Self> {
        // The second stream should be a new one, because using the default stream would spoil the
        // capture of a blocking stream. But creating a context's first stream turns cudarc's
        // tracking on, so one is created only if tracking is on already.
        let context = main.context();
        let tracks = context.is_managing_stream_synchronization();
        let aside = if tracks { context.new_stream()? } else { context.default_stream() };
        Ok(Self(Arc::new(Owned::new([main, aside]))))
    }

    pub(crate) fn main(&self) -> &Arc<CudaStream> {
        &self.0[0]
    }

    /// Makes the context current until the result is dropped.
    pub(crate) fn enter(&self) -> Result<SavedContext> {
        SavedContext::enter(self.main().context())
    }

    /// Starts borrowing the slices for one call. The context is current until the result is
    /// dropped.
    pub(crate) fn borrow(&self) -> Result<Borrows<'_>> {
        let saved = Some(self.enter()?);
        // During a capture, events go to the second stream. A graph may not wait for an event from
        // outside it, and an event recorded inside it is of no use afterwards. Nothing is lost,
        // since cudarc does not track the launches of a graph anyway.
        let tracks = self.main().context().is_managing_stream_synchronization();
        let tracked_on = &self.0[usize::from(tracks && self.is_capturing()?)];
        let (guards, more_guards, foreign) = Default::default();
        Ok(Borrows { streams: self, tracked_on, guards, more_guards, foreign, saved })
    }

    fn is_capturing(&self) -> Result<bool> {
        Ok(self.main().capture_status()? != CU_STREAM_CAPTURE_STATUS_NONE)
    }
}

/// The slices that one call has borrowed. Drop it once the call has been enqueued, so that cudarc
/// orders their later uses after the call.
pub(crate) struct Borrows<'a> {
    streams: &'a Streams,
    tracked_on: &'a CudaStream,
    guards: [Option<SyncOnDrop<'a>>; MAX_SLICES],
    more_guards: Vec<SyncOnDrop<'a>>,
    /// The streams of slices that were made through another `CudaContext` for the same context.
    ///
    /// Each `CudaContext` decides for itself whether to track events, so tracking cannot order a
    /// slice from one with a stream from another. Such a slice is tracked on its own stream
    /// instead. The call waits for that stream, and that stream then waits for the call.
    foreign: Vec<Arc<CudaStream>>,
    saved: Option<SavedContext>,
}

impl<'a> Borrows<'a> {
    /// Borrows a slice that the call reads, and returns its address and length.
    pub(crate) fn read<T>(&mut self, slice: &'a (impl DevicePtr<T> + ?Sized)) -> Result<Array> {
        let (stream, len) = (self.stream_to_track_on(slice.stream())?, slice.len());
        self.hold(slice.device_ptr(stream), stream, len)
    }

    /// Borrows a slice that the call writes, and returns its address and length.
    pub(crate) fn write<T>(
        &mut self,
        slice: &'a mut (impl DevicePtrMut<T> + ?Sized),
    ) -> Result<Array> {
        let (stream, len) = (self.stream_to_track_on(slice.stream())?, slice.len());
        self.hold(slice.device_ptr_mut(stream), stream, len)
    }

    /// Restores the caller's context without waiting for the drop. It is for borrows that are
    /// returned to the caller.
    pub(crate) fn leave_context(&mut self) {
        self.saved = None;
    }

    /// Returns the stream on which to track a slice whose own stream is `owner`.
    fn stream_to_track_on(&mut self, owner: &Arc<CudaStream>) -> Result<&'a CudaStream> {
        let context = self.tracked_on.context();
        if owner.context() != context {
            return Err(Error::misuse("a slice is from another CUDA context"));
        }
        if Arc::ptr_eq(owner.context(), context) {
            return Ok(self.tracked_on);
        }
        if self.streams.is_capturing()? {
            return Ok(&self.streams.0[1]);
        }
        self.foreign.push(Arc::clone(owner));
        // SAFETY: only the guards keep the reference, and `self.foreign` outlives them.
        Ok(unsafe { &*Arc::as_ptr(owner) })
    }

    /// Keeps a slice's guard. If the slice is foreign, it also makes the main stream wait for the
    /// stream on which it is tracked.
    fn hold(
        &mut self,
        (address, guard): (u64, SyncOnDrop<'a>),
        tracked_on: &CudaStream,
        len: usize,
    ) -> Result<Array> {
        self.guards.rotate_right(1);
        self.more_guards.extend(self.guards[0].replace(guard));
        if !Arc::ptr_eq(tracked_on.context(), self.tracked_on.context()) {
            self.streams.main().join(tracked_on)?;
        }
        Ok(Array { address, len })
    }
}

impl Drop for Borrows<'_> {
    fn drop(&mut self) {
        let _saved = self.saved.take().unwrap_or_else(SavedContext::save);
        for stream in &self.foreign {
            // As with cudarc's own tracking, the context's next call reports an error here.
            stream.context().record_err(stream.join(self.streams.main()));
        }
        self.guards = Default::default();
        self.more_guards.clear();
        self.foreign.clear();
    }
}
