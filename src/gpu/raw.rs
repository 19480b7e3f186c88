//! The layer under [`Gpu`](super::Gpu), over raw handles and device addresses: for other CUDA
//! bindings, and for other versions of cudarc.
//!
//! Make a [`Plan`], load it with a [`Loader`], and [launch](Kernel::launch) it with a [`Call`].
//! The caller owns all memory, and reads the result from a [`Status`].
//!
//! ```no_run
//! use warpbits::ElementType;
//! use warpbits::gpu::raw::{Array, Call, Direction, Loader, Plan, Status};
//! # use warpbits::gpu::cudarc::driver::DevicePtr;
//! # let gpu = warpbits::gpu::Gpu::new(0)?;
//! # let (cuda, cu_stream) = (gpu.cuda_stream(), gpu.cuda_stream().cu_stream().cast());
//! # let memory = cuda.clone_htod(&[511u32; 1024])?;
//! # let values = memory.device_ptr(cuda).0;
//! # let (words, status, scratch) = (values + 128, values + 256, values + 512);
//!
//! // `values`, `words`, `status` and `scratch` are device addresses.
//! let plan = Plan::for_layout(Direction::Pack, ElementType::U32, &"u9".parse()?)?;
//! let mut call = Call::default();
//! (call.words, call.capacity_bits, call.start_bit) = (words, 32, Some(0));
//! (call.status, call.scratch) = (status, Array { address: scratch, len: plan.scratch_len(2) });
//! // SAFETY: the stream's context is current, and the memory is its own and large enough.
//! unsafe {
//!     let kernel = Loader::new()?.load(plan)?;
//!     kernel.launch(cu_stream, Array { address: values, len: 2 }, Array::default(), &call)?;
//! }
//! # let bytes = cuda.clone_dtoh(&memory.slice(64..96))?;
//! let status: Status = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&bytes)); // copied back
//! assert_eq!(status.end_bit(call.capacity_bits)?, 18);
//! # Ok::<(), warpbits::Error>(())
//! ```

use std::collections::HashMap;
use std::ffi::{CString, c_void};
use std::sync::Arc;

use cudarc::driver::{result, sys};

pub use super::call::{Array, Call};
pub use super::catalog::Direction;
pub use super::plan::Plan;
pub use super::status::Status;

use super::catalog::{BEGIN, Entry};
use super::compile::{Source, Target, compile};
use super::plan::Launches;
use super::{abi, driver};
use crate::{Error, Result};

/// The everyday kernels, or nothing if the build had no nvcc. The driver wants it aligned.
static FATBIN: &Aligned<[u8]> =
    &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/everyday.fatbin")));

#[repr(C, align(16))]
struct Aligned<T: ?Sized>(T);

/// Loads the library's kernels into one context, each once.
#[derive(Debug)]
pub struct Loader {
    pub(super) target: Target,
    everyday: Option<Arc<Module>>,
    compiled: HashMap<String, Arc<Module>>,
}

impl Loader {
    /// For the context that is current on this thread.
    ///
    /// # Safety
    ///
    /// That context must outlive the loader and its kernels, and be current whenever they are used.
    pub unsafe fn new() -> Result<Self> {
        let target = driver::current_target()?;
        // A driver older than the build's nvcc rejects the fatbin, and NVRTC then stands in.
        let everyday = (!FATBIN.0.is_empty()).then(|| Module::load(&FATBIN.0).ok()).flatten();
        Ok(Self { target, everyday, compiled: HashMap::new() })
    }

    /// Loads a plan's kernel, compiling it first unless it was built in or is cached.
    pub fn load(&mut self, plan: Plan) -> Result<Kernel> {
        let entry = plan.kernel.entry(plan.shape);
        let main = self.function(&entry, plan.kernel.is_everyday())?;
        let frame_finder = plan.kernel.frame_finder().map(|finder| {
            let function = self.function(&finder.entry(finder.shape()), finder.is_everyday());
            function.map(|function| (function, finder.shape().threads))
        });
        Ok(Kernel { frame_finder: frame_finder.transpose()?, begin: self.begin()?, main, plan })
    }

    pub(super) fn begin(&mut self) -> Result<Begin> {
        self.function(&BEGIN, true).map(Begin)
    }

    pub(super) fn function(
        &mut self,
        entry: &Entry<impl std::fmt::Display>,
        everyday: bool,
    ) -> Result<Function> {
        let name = entry.name.to_string();
        let built_in = self.everyday.as_ref().filter(|_| everyday);
        if let Some(Ok(function)) = built_in.map(|module| module.function(&name)) {
            return Ok(function);
        }
        let source = entry.source();
        if let Some(module) = self.compiled.get(&source) {
            return module.function(&name);
        }
        let module = Module::load(&compile(&Source::library(&source), self.target)?.image)?;
        self.compiled.entry(source).or_insert(module).function(&name)
    }
}

/// A loaded [`Plan`].
#[derive(Clone, Debug)]
pub struct Kernel {
    plan: Plan,
    begin: Begin,
    /// With its thread count.
    frame_finder: Option<(Function, u32)>,
    main: Function,
}

impl Kernel {
    /// What it was loaded from.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Enqueues one call on `stream`, a `CUstream`. It neither allocates nor synchronises.
    /// `table` is bytes: the widths of a plan [for widths](Plan::for_widths), a copy of a prefix
    /// code's [table](Plan::table), or none.
    ///
    /// # Safety
    ///
    /// The stream must be of the loader's context. Each address must be of device memory with the
    /// stated length and its element's alignment, that stays allocated until the call has run.
    /// Until then nothing else may write to any of it, or read what the call writes.
    pub unsafe fn launch(
        &self,
        stream: *mut c_void,
        values: Array,
        table: Array,
        call: &Call,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the addresses.
        unsafe { self.run(stream, self.plan.launches(values, table, call)?) }
    }

    /// The same for a plan [for records](Plan::for_records). The arrays' lengths are in bytes.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_records(
        &self,
        stream: *mut c_void,
        arrays: &[Array],
        call: &Call,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the addresses.
        unsafe { self.run(stream, self.plan.record_launches(arrays, call)?) }
    }

    /// # Safety
    ///
    /// The launches must be the plan's, for addresses that are valid as in
    /// [`launch`](Self::launch).
    unsafe fn run(
        &self,
        stream: *mut c_void,
        launches: Launches<impl bytemuck::Pod>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the addresses, and the plan chose this argument and shape.
        unsafe {
            self.begin.launch(stream.cast(), launches.beginning)?;
            if let Some((finder, threads)) =
                self.frame_finder.as_ref().filter(|_| launches.finds_frames)
            {
                finder.launch(stream.cast(), 1, *threads, launches.job)?;
            }
            let threads = self.plan.shape.threads;
            self.main.launch(stream.cast(), launches.tile_count, threads, launches.job)
        }
    }
}

/// The kernel that readies a status and its scratch.
#[derive(Clone, Debug)]
pub(super) struct Begin(Function);

impl Begin {
    /// # Safety
    ///
    /// As for [`Kernel::launch`].
    pub(super) unsafe fn launch(&self, stream: sys::CUstream, what: abi::Beginning) -> Result<()> {
        // SAFETY: the caller vouches for the addresses, and this is the kernel's argument type.
        unsafe { self.0.launch(stream, what.block_count(), abi::Beginning::THREADS, what) }
    }
}

#[derive(Debug)]
struct Module {
    handle: sys::CUmodule,
    context: sys::CUcontext,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

impl Module {
    fn load(image: &[u8]) -> Result<Arc<Self>> {
        let context = result::ctx::get_current()?.unwrap_or(std::ptr::null_mut());
        // SAFETY: images come whole from nvcc or NVRTC, and the cache checks those that it returns.
        let handle = unsafe { result::module::load_data(image.as_ptr().cast()) }?;
        Ok(Arc::new(Self { handle, context }))
    }

    fn function(self: &Arc<Self>, name: &str) -> Result<Function> {
        let name =
            CString::new(name).map_err(|error| Error::Misuse { reason: error.to_string() })?;
        // SAFETY: the module is loaded until `self` is dropped.
        let handle = unsafe { result::module::get_function(self.handle, name) }?;
        Ok(Function { handle, _module: Arc::clone(self) })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the context outlives the module, by `Loader::new`'s contract. Launches that are
        // still queued finish first. Errors here have no one to go to.
        unsafe {
            if sys::cuCtxPushCurrent_v2(self.context).result().is_ok() {
                let _ = result::ctx::synchronize();
                let _ = result::module::unload(self.handle);
                let _ = sys::cuCtxPopCurrent_v2(&mut self.context);
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Function {
    handle: sys::CUfunction,
    _module: Arc<Module>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

impl Function {
    /// # Safety
    ///
    /// `argument` must start with the kernel's one parameter, and be valid for it.
    pub(super) unsafe fn launch<A: bytemuck::Pod>(
        &self,
        stream: sys::CUstream,
        blocks: u32,
        threads: u32,
        mut argument: A,
    ) -> Result<()> {
        let mut arguments = [(&raw mut argument).cast()];
        let (grid, block) = ((blocks, 1, 1), (threads, 1, 1));
        // SAFETY: the driver copies the argument before it returns.
        Ok(unsafe { result::launch_kernel(self.handle, grid, block, 0, stream, &mut arguments) }?)
    }
}
