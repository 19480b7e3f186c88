//! Taking the addresses of cudarc's slices for one call, in order with their other uses.

use std::sync::Arc;

use cudarc::driver::sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop};

use super::current::SavedContext;
use super::owned::Owned;
use crate::gpu::call::Array;
use crate::{Error, Result};

/// The most slices that one call has, unless a record lies in many arrays.
const MAX_SLICES: usize = 8;

/// The stream that work is enqueued on, and one that takes cudarc's event tracking while the first
/// is being captured.
#[derive(Clone, Debug)]
pub(crate) struct Streams(Arc<Owned<[Arc<CudaStream>; 2]>>);

impl Streams {
    pub(crate) fn new(main: Arc<CudaStream>) -> Result<Self> {
        // Using the default stream would spoil the capture of a blocking one. But a context's first
        // new stream turns tracking on, so one is made only if that is on already.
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

    /// Starts a call. The context is current until the result is dropped.
    pub(crate) fn borrow(&self) -> Result<Borrows<'_>> {
        let saved = Some(self.enter()?);
        // A graph may not wait for an event from outside it, and one recorded in it is of no use
        // afterwards. cudarc does not track a graph's launches in any case.
        let tracks = self.main().context().is_managing_stream_synchronization();
        let tracked_on = &self.0[usize::from(tracks && self.is_capturing()?)];
        let (guards, more_guards, foreign) = Default::default();
        Ok(Borrows { streams: self, tracked_on, guards, more_guards, foreign, saved })
    }

    fn is_capturing(&self) -> Result<bool> {
        Ok(self.main().capture_status()? != CU_STREAM_CAPTURE_STATUS_NONE)
    }
}

/// Holds cudarc's event tracking open until the call has been enqueued.
pub(crate) struct Borrows<'a> {
    streams: &'a Streams,
    tracked_on: &'a CudaStream,
    guards: [Option<SyncOnDrop<'a>>; MAX_SLICES],
    more_guards: Vec<SyncOnDrop<'a>>,
    /// The streams of slices that were made through another `CudaContext` for the same context.
    ///
    /// Each `CudaContext` decides for itself whether to track events, so that tracking cannot order
    /// one's slice with another's stream. Such a slice is tracked on its own stream instead. The
    /// call waits for that stream, and the stream then waits for the call.
    foreign: Vec<Arc<CudaStream>>,
    saved: Option<SavedContext>,
}

impl<'a> Borrows<'a> {
    pub(crate) fn read<T>(&mut self, slice: &'a (impl DevicePtr<T> + ?Sized)) -> Result<Array> {
        let (stream, len) = (self.stream_to_track_on(slice.stream())?, slice.len());
        self.hold(slice.device_ptr(stream), stream, len)
    }

    pub(crate) fn write<T>(
        &mut self,
        slice: &'a mut (impl DevicePtrMut<T> + ?Sized),
    ) -> Result<Array> {
        let (stream, len) = (self.stream_to_track_on(slice.stream())?, slice.len());
        self.hold(slice.device_ptr_mut(stream), stream, len)
    }

    /// Puts the caller's context back now, for borrows that are handed to the caller.
    pub(crate) fn leave_context(&mut self) {
        self.saved = None;
    }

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
