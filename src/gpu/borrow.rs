//! Taking the addresses of cudarc's slices for one call.

use std::sync::Arc;

use cudarc::driver::sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop};

use super::call::Array;
use crate::{Error, Result};

/// The most slices that one call has, unless a record lies in many arrays.
const MAX_SLICES: usize = 8;

/// Holds cudarc's event tracking open until the call has been enqueued.
pub(super) struct Borrows<'a> {
    stream: &'a CudaStream,
    guards: [Option<SyncOnDrop<'a>>; MAX_SLICES],
    more_guards: Vec<SyncOnDrop<'a>>,
}

/// A stream, and where its event tracking goes while it is being captured.
#[derive(Clone, Debug)]
pub(super) struct Streams {
    pub(super) main: Arc<CudaStream>,
    aside: Arc<CudaStream>,
}

impl Streams {
    pub(super) fn new(main: Arc<CudaStream>) -> Result<Self> {
        // Using the default stream would spoil the capture of a blocking one. But a context's first
        // new stream turns tracking on, so one is made only if that is on already.
        let context = main.context();
        let tracks = context.is_managing_stream_synchronization();
        let aside = if tracks { context.new_stream()? } else { context.default_stream() };
        Ok(Self { aside, main })
    }

    /// Makes the context current, and starts a call.
    pub(super) fn borrow(&self) -> Result<Borrows<'_>> {
        let context = self.main.context();
        context.bind_to_thread()?;
        // A graph may not wait for an event from outside it, and one recorded in it is of no use
        // afterwards. cudarc does not track a graph's launches in any case.
        let capturing = context.is_managing_stream_synchronization()
            && self.main.capture_status()? != CU_STREAM_CAPTURE_STATUS_NONE;
        let stream = if capturing { &self.aside } else { &self.main };
        Ok(Borrows { stream, guards: Default::default(), more_guards: Vec::new() })
    }
}

impl<'a> Borrows<'a> {
    pub(super) fn read<T>(&mut self, slice: &'a (impl DevicePtr<T> + ?Sized)) -> Result<Array> {
        self.check_context(slice.stream())?;
        let len = slice.len();
        Ok(self.hold(slice.device_ptr(self.stream), len))
    }

    pub(super) fn write<T>(
        &mut self,
        slice: &'a mut (impl DevicePtrMut<T> + ?Sized),
    ) -> Result<Array> {
        self.check_context(slice.stream())?;
        let len = slice.len();
        Ok(self.hold(slice.device_ptr_mut(self.stream), len))
    }

    fn check_context(&self, owner: &CudaStream) -> Result<()> {
        if owner.context() != self.stream.context() {
            return Err(Error::misuse("a slice is from another CUDA context"));
        }
        Ok(())
    }

    fn hold(&mut self, (address, guard): (u64, SyncOnDrop<'a>), len: usize) -> Array {
        self.guards.rotate_right(1);
        self.more_guards.extend(self.guards[0].replace(guard));
        Array { address, len }
    }
}
