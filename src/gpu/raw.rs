//! The layer under [`Gpu`](super::Gpu), which works with raw handles and device addresses. Use it
//! with other CUDA bindings, or with other versions of cudarc.
//!
//! Make a [`Plan`], load it with a [`Loader`], and [launch](Kernel::launch) it with a [`Call`].
//! The caller owns all memory, and reads the result from a [`Status`]. A batch of arrays goes the
//! same way, with a [`BatchPlan`], a [`BatchCall`] and an [`Outcome`] for each array.
//!
//! ```no_run
//! use warpbits::ElementType;
//! use warpbits::gpu::raw::{Array, Call, Direction, Loader, Plan, Status};
//! # use warpbits::gpu::cudarc::driver::DevicePtr;
//! # let gpu = warpbits::gpu::Gpu::new(0)?;
//! # let (cuda, cu_stream) = (gpu.cuda_stream(), gpu.cuda_stream().cu_stream().cast());
//! # let memory = cuda.clone_htod(&[511u32; 1024])?;
//! # let values = memory.device_ptr(cuda).0;
//! # cuda.context().bind_to_thread()?;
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

use std::ffi::c_void;

use cudarc::driver::sys;

pub use super::batch::plan::BatchPlan;
pub use super::call::{Array, ArrayCall, BatchCall, Call, Regions};
pub use super::catalog::Direction;
pub use super::outcome::Outcome;
pub use super::plan::Plan;
pub use super::status::Status;

use super::abi;
use super::batch::tiling::Step;
use super::catalog::{BEGIN, Entry, batch};
use super::compile::{Target, library_image};
use super::cuda::driver;
use super::cuda::library::Function;
use super::plan::Launches;
use super::tuning::Tuning;
use crate::Result;

/// Loads the library's kernels into one context. They stay loaded for as long as the context lasts,
/// so dropping a loader or a kernel makes no call to the driver.
#[derive(Clone, Debug)]
pub struct Loader {
    pub(super) target: Target,
    pub(super) tuning: Tuning,
}

impl Loader {
    /// Makes a loader for the context that is current on this thread.
    ///
    /// # Safety
    ///
    /// That context must outlive the loader and its kernels, and be current whenever they are used.
    pub unsafe fn new() -> Result<Self> {
        let target = driver::current_target()?;
        let tuning =
            Tuning::new(target.sm)?.with_bandwidth(driver::bandwidth_per_multiprocessor()?);
        Ok(Self { target, tuning })
    }

    /// Loads a plan's kernel, compiling it first unless it was built in or is cached.
    pub fn load(&mut self, plan: Plan) -> Result<Kernel> {
        let plan = plan.with_shapes(self.tuning.shapes());
        let entry = plan.kernel().entry(self.tuning.shape_of(plan.kernel()));
        let companions = || plan.companions(|kernel| self.tuning.shape_of(kernel));
        let main = self.function_beside(&entry, plan.kernel().is_everyday(), &companions)?;
        let finder = plan.kernel().finder().map(|finder| {
            let function = self.function(&finder.entry(finder.shape()), finder.is_everyday());
            function.map(|function| (function, finder.shape().threads))
        });
        Ok(Kernel { finder: finder.transpose()?, begin: self.begin()?, main, plan })
    }

    /// Loads the kernels of a batch plan, compiling them first unless they are cached.
    pub fn load_batch(&mut self, plan: BatchPlan) -> Result<BatchKernel> {
        let plan = plan.with_shapes(self.tuning.shapes());
        let is_everyday = plan.single.kernel().has_everyday_batch();
        let load = |(entry, threads, step): (Entry, _, _)| {
            let is_helper = batch::HELPERS.iter().any(|helper| helper.name == entry.name);
            Ok((self.function(&entry, is_everyday || is_helper)?, threads, step))
        };
        Ok(BatchKernel {
            launches: plan.kernels().into_iter().map(load).collect::<Result<_>>()?,
            plan,
        })
    }

    /// Loads the `begin` kernel.
    pub(super) fn begin(&self) -> Result<Begin> {
        self.function(&BEGIN, true).map(Begin)
    }

    /// Loads any of the library's kernels. `everyday` says whether it may have been precompiled.
    pub(super) fn function(
        &self,
        entry: &Entry<impl std::fmt::Display>,
        everyday: bool,
    ) -> Result<Function> {
        self.function_beside(entry, everyday, &Vec::new)
    }

    /// Like [`function`](Self::function), but if the kernel has to be compiled, so are those of
    /// `companions` that are not precompiled. Each comes with its own `everyday`.
    fn function_beside(
        &self,
        entry: &Entry<impl std::fmt::Display>,
        everyday: bool,
        companions: &dyn Fn() -> Vec<(Entry, bool)>,
    ) -> Result<Function> {
        driver::check_not_forked()?;
        let precompiled = |name: &str, everyday: bool| {
            (everyday && self.tuning.suits_precompiled()).then(|| Function::precompiled(name))?
        };
        let name = entry.name.to_string();
        if let Some(function) = precompiled(&name, everyday) {
            return Ok(function);
        }
        let sources = || {
            let mut missing = companions();
            missing.retain(|(entry, everyday)| precompiled(&entry.name, *everyday).is_none());
            missing.iter().map(|(entry, _)| self.tuning.source(entry)).collect()
        };
        Function::compiled(
            &library_image(&self.tuning.source(entry), self.target, &sources)?,
            &name,
        )
    }
}

/// A [`Plan`] whose kernel is loaded and ready to launch.
#[derive(Clone, Debug)]
pub struct Kernel {
    plan: Plan,
    begin: Begin,
    /// The kernel that builds an index and its number of threads, if the plan has one.
    finder: Option<(Function, u32)>,
    main: Function,
}

impl Kernel {
    /// Returns the plan that it was loaded from.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Enqueues one call on `stream`, which is a `CUstream`. It neither allocates nor synchronises.
    ///
    /// `table` is an array of bytes. It holds the widths for a plan [for widths](Plan::for_widths),
    /// or a copy of the [table](Plan::table) for a prefix code. Otherwise it is `Array::default()`.
    ///
    /// # Safety
    ///
    /// The stream must belong to the loader's context. Each address must point to device memory
    /// that has the stated length, is aligned for its elements, and stays allocated until the call
    /// has run. Until then nothing else may write to any of it, or read what the call writes.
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

    /// Enqueues one call of a plan [for records](Plan::for_records), as [`launch`](Self::launch)
    /// does for other plans. The arrays' lengths are in bytes.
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

    /// Enqueues filling the call's index from its stream of `item_count` items. The plan must be one
    /// to unpack a variable-length code or an adaptive layout. `table` is as for a launch.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub unsafe fn build_index(
        &self,
        stream: *mut c_void,
        item_count: usize,
        table: Array,
        call: &Call,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the addresses.
        unsafe { self.run(stream, self.plan.index_launches(item_count, table, call)?) }
    }

    /// Enqueues `begin`, and then the finder and the main kernel if they are needed.
    ///
    /// # Safety
    ///
    /// The launches must be the plan's, for addresses that are valid as in
    /// [`launch`](Self::launch).
    unsafe fn run(
        &self,
        stream: *mut c_void,
        launches: Launches<impl bytemuck::Pod>,
    ) -> Result<()> {
        driver::check_not_forked()?;
        // SAFETY: the caller vouches for the addresses, and the plan chose this argument and shape.
        unsafe {
            self.begin.launch(stream.cast(), launches.beginning)?;
            if let Some((finder, threads)) =
                self.finder.as_ref().filter(|_| launches.finder_blocks > 0)
            {
                finder.launch_next(
                    stream.cast(),
                    launches.finder_blocks,
                    *threads,
                    launches.job,
                )?;
            }
            if launches.tile_count == 0 {
                return Ok(());
            }
            let threads = self.plan.shape.threads;
            self.main.launch_next(stream.cast(), launches.tile_count, threads, launches.job)
        }
    }
}

/// A loaded [`BatchPlan`].
#[derive(Clone, Debug)]
pub struct BatchKernel {
    plan: BatchPlan,
    /// Each kernel, with its block size.
    launches: Vec<(Function, u32, Step)>,
}

impl BatchKernel {
    /// What it was loaded from.
    pub fn plan(&self) -> &BatchPlan {
        &self.plan
    }

    /// Enqueues one batch on `stream`, a `CUstream`. It takes three launches, or four if it must
    /// build indexes, and neither allocates nor synchronises. `table` is the address of a copy of a prefix
    /// code's [table](BatchPlan::table), or zero.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`]. That also goes for the memory that the call's tables name. No two
    /// pieces that the call writes may overlap.
    pub unsafe fn launch(&self, stream: *mut c_void, table: u64, call: &BatchCall) -> Result<()> {
        driver::check_not_forked()?;
        let job = self.plan.job(table, call)?;
        let mut launch: unsafe fn(_, _, _, _, _) -> _ = Function::launch;
        for (function, threads, step) in &self.launches {
            let blocks = step.block_count(&job.batch);
            if blocks > 0 {
                // SAFETY: the caller vouches for the addresses, and the plan chose this argument and shape.
                unsafe { launch(function, stream.cast(), blocks, *threads, job) }?;
                launch = Function::launch_next;
            }
        }
        Ok(())
    }
}

/// The loaded `begin` kernel, which resets the status and clears the scratch before each launch.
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
