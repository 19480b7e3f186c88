//! The library's compiled kernels, loaded once for the whole process.
//!
//! They are loaded as CUDA *libraries*, which belong to no context, and they are never unloaded.
//! Unloading waits for all the work in the context, and dropping one of this crate's objects must
//! never wait.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::{CString, c_char, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use cudarc::driver::{result, sys};

use crate::gpu::catalog::dynamic_shared_bytes;
use crate::{Error, Result};

/// The kernels that the build script precompiled. It is empty if the build had no nvcc. The driver
/// needs it to be aligned.
static FATBIN: &Aligned<[u8]> =
    &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/everyday.fatbin")));

#[repr(C, align(16))]
struct Aligned<T: ?Sized>(T);

/// Calls a driver function by name. cudarc declares these only when it is built for CUDA 12 or
/// later, and a dependent crate may choose an earlier version.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {
        match sys::culib().get::<unsafe extern "C" fn($($type),*) -> sys::CUresult>(stringify!($name)) {
            Ok(function) => function($($argument),*).result().map_err(Error::from),
            Err(_) => Err(Error::NoGpu { reason: "the driver is older than CUDA 12".into() }),
        }
    };
}

/// A `CUlibrary`.
#[derive(Clone, Copy)]
struct Library(*mut c_void);

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    fn load(image: &[u8]) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the signature is that of cuda.h, with no options. Images come whole from nvcc or
        // NVRTC, the cache checks those that it returns, and the driver copies them.
        unsafe {
            call!(cuLibraryLoadData(
                &raw mut handle => *mut *mut c_void, image.as_ptr() => *const u8,
                null_mut() => *mut c_void, null_mut() => *mut c_void, 0 => c_uint,
                null_mut() => *mut c_void, null_mut() => *mut c_void, 0 => c_uint
            ))
        }?;
        Ok(Self(handle))
    }

    /// Loads one of the images from `library_image`. If this process has done that already, it
    /// returns the same library.
    fn load_once(image: &Arc<[u8]>) -> Result<Self> {
        // Those images are never freed, so an address identifies one.
        static LOADED: Mutex<BTreeMap<usize, Library>> = Mutex::new(BTreeMap::new());
        match LOADED.lock().unwrap_or_else(PoisonError::into_inner).entry(image.as_ptr().addr()) {
            Entry::Occupied(loaded) => Ok(*loaded.get()),
            Entry::Vacant(slot) => Ok(*slot.insert(Self::load(image)?)),
        }
    }

    /// Finds a kernel by name, and loads it into the current context so that no launch has to.
    fn function(self, name: &str) -> Result<Function> {
        let shared_bytes = dynamic_shared_bytes(name);
        let name = CString::new(name).map_err(|error| Error::misuse(error.to_string()))?;
        let (mut kernel, mut function) = (null_mut(), null_mut());
        // SAFETY: the signatures are those of cuda.h, and the library is loaded for good.
        unsafe {
            call!(cuLibraryGetKernel(
                &raw mut kernel => *mut *mut c_void, self.0 => *mut c_void, name.as_ptr() => *const c_char
            ))?;
            call!(cuKernelGetFunction(&raw mut function => *mut sys::CUfunction, kernel => *mut c_void))?;
            if shared_bytes > 0 {
                let limit =
                    sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                result::function::set_function_attribute(
                    function,
                    limit,
                    shared_bytes.cast_signed(),
                )?;
            }
        }
        let architecture = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_PTX_VERSION;
        // SAFETY: the driver has just returned this function.
        let built_for =
            unsafe { result::function::get_function_attribute(function, architecture) }?;
        Ok(Function { handle: function, shared_bytes, awaits_earlier: built_for >= 90 })
    }
}

/// A kernel in one context.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Function {
    handle: sys::CUfunction,
    shared_bytes: u32,
    /// Whether it first waits for the kernel ahead of it, which takes an instruction of sm_90.
    awaits_earlier: bool,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

impl Function {
    /// Loads a precompiled kernel into the current context. It returns `None` if the build has no
    /// such kernel for this GPU, or if the driver is older than the build's nvcc and rejects it.
    pub(crate) fn precompiled(name: &str) -> Option<Self> {
        static BUILT_IN: LazyLock<Option<Library>> =
            LazyLock::new(|| (!FATBIN.0.is_empty()).then(|| Library::load(&FATBIN.0).ok())?);
        BUILT_IN.and_then(|library| library.function(name).ok())
    }

    /// Loads a kernel into the current context, from an image that `library_image` returned.
    pub(crate) fn compiled(image: &Arc<[u8]>, name: &str) -> Result<Self> {
        Library::load_once(image)?.function(name)
    }

    /// Enqueues the kernel on `stream`, with `argument` as its only parameter.
    ///
    /// # Safety
    ///
    /// `argument` must start with the kernel's one parameter, and be valid for it.
    pub(crate) unsafe fn launch<A: bytemuck::Pod>(
        &self,
        stream: sys::CUstream,
        blocks: u32,
        threads: u32,
        mut argument: A,
    ) -> Result<()> {
        let mut arguments = [(&raw mut argument).cast()];
        let (grid, block) = ((blocks, 1, 1), (threads, 1, 1));
        // SAFETY: the driver copies the argument before it returns.
        Ok(unsafe {
            result::launch_kernel(
                self.handle,
                grid,
                block,
                self.shared_bytes,
                stream,
                &mut arguments,
            )
        }?)
    }

    /// Like [`launch`](Self::launch), for a kernel that follows another of the library's. It may
    /// start before that one has ended, which saves about a microsecond. CUDA calls this a
    /// programmatic dependent launch.
    ///
    /// A capture gets an ordinary launch, because the graph would otherwise have a kind of edge
    /// that some drivers and some of CUDA's own queries refuse.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub(crate) unsafe fn launch_next<A: bytemuck::Pod>(
        &self,
        stream: sys::CUstream,
        blocks: u32,
        threads: u32,
        mut argument: A,
    ) -> Result<()> {
        let idle = Ok(sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE);
        // SAFETY: the caller vouches for the stream and the argument. The signature and the two
        // structs are those of cuda.h, and the driver copies them before it returns.
        unsafe {
            if !self.awaits_earlier || result::stream::is_capturing(stream) != idle {
                return self.launch(stream, blocks, threads, argument);
            }
            let config = LaunchConfig {
                grid: [blocks, 1, 1],
                block: [threads, 1, 1],
                shared_bytes: self.shared_bytes,
                stream,
                attributes: &MAY_START_EARLY,
                attribute_count: 1,
            };
            call!(cuLaunchKernelEx(
                &config => &LaunchConfig, self.handle => sys::CUfunction,
                &mut (&raw mut argument).cast() => &mut *mut c_void, null_mut() => *mut *mut c_void
            ))
        }
    }
}

/// `CUlaunchConfig`.
#[repr(C)]
struct LaunchConfig {
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared_bytes: c_uint,
    stream: sys::CUstream,
    attributes: &'static LaunchAttribute,
    attribute_count: c_uint,
}

/// `CUlaunchAttribute`.
#[repr(C, align(8))]
struct LaunchAttribute {
    id: c_uint,
    padding: c_uint,
    value: [c_uint; 16],
}

/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`, switched on.
static MAY_START_EARLY: LaunchAttribute = {
    let mut value = [0; 16];
    value[0] = 1;
    LaunchAttribute { id: 6, padding: 0, value }
};
