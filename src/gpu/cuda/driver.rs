//! Asking the CUDA driver about its devices. If there is no driver these functions return an error,
//! where cudarc would panic.

use std::sync::OnceLock;

use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
};
use cudarc::driver::{DriverError, result, sys};

use crate::gpu::compile::Target;
use crate::process::FirstUser;
use crate::{Error, Result};

/// The oldest compute capability that the kernels support.
const OLDEST_SM: i32 = 75;

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        // The error's `Display` calls the driver, which may be absent, so use the enum's name.
        Self::Driver { code: error.0 as u32, name: format!("{:?}", error.0) }
    }
}

/// A GPU that the driver knows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The number to give [`Gpu::new`](crate::gpu::Gpu::new).
    pub ordinal: usize,
    /// The product name.
    pub name: String,
    /// The major and minor version. The kernels need 7.5 or later.
    pub compute_capability: (u32, u32),
    /// The size of its memory.
    pub memory_bytes: u64,
}

/// Lists the GPUs, without creating a context on any. If there are none, it returns an error that
/// says why.
///
/// ```
/// match warpbits::gpu::devices() {
///     Ok(devices) => println!("the first GPU is {}", devices[0].name),
///     Err(error) => assert!(matches!(error, warpbits::Error::NoGpu { .. })),
/// }
/// ```
pub fn devices() -> Result<Vec<DeviceInfo>> {
    let describe = |ordinal: usize| {
        let device = result::device::get(ordinal as i32)?;
        let sm = compute_capability(device)?.cast_unsigned();
        Ok(DeviceInfo {
            ordinal,
            name: result::device::get_name(device)?,
            compute_capability: (sm / 10, sm % 10),
            // SAFETY: the driver has just returned this device.
            memory_bytes: unsafe { result::device::total_mem(device) }? as u64,
        })
    };
    (0..device_count()?).map(describe).collect()
}

/// Fails in a child that was forked after its parent had started the driver through this crate.
pub(crate) fn check_not_forked() -> Result<()> {
    static DRIVER_USER: FirstUser = FirstUser::new();
    if DRIVER_USER.is_this_process() { Ok(()) } else { Err(forked()) }
}

fn forked() -> Error {
    let reason = "this process was forked after CUDA had started, and CUDA does not work in such a \
                  child: start it with `spawn` or `exec`, or use the CPU";
    Error::NoGpu { reason: reason.into() }
}

/// Initialises the driver and returns the number of devices, which is never zero. It checks that
/// the driver is present, so it must come before any other call to the driver.
pub(crate) fn device_count() -> Result<usize> {
    static PRESENT: OnceLock<bool> = OnceLock::new();
    let no_gpu = |reason| Error::NoGpu { reason };
    // SAFETY: this only tries to load the driver's library.
    if !PRESENT.get_or_init(|| unsafe { sys::is_culib_present() }) {
        return Err(no_gpu("the NVIDIA driver's library (libcuda) was not found".into()));
    }
    check_not_forked()?;
    let count = result::init().and_then(|()| result::device::get_count());
    // This is how the driver answers in a forked child if another library started it in the parent.
    if count == Err(DriverError(sys::CUresult::CUDA_ERROR_NOT_INITIALIZED)) {
        return Err(forked());
    }
    match count.map_err(|error| no_gpu(Error::from(error).to_string()))? {
        0 => Err(no_gpu("the driver has no device".into())),
        count => Ok(count as usize),
    }
}

fn compute_capability(device: sys::CUdevice) -> Result<i32> {
    // SAFETY: callers pass a device that the driver returned.
    let ask = |attribute| unsafe { result::device::get_attribute(device, attribute) };
    Ok(ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
        + ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?)
}

/// Returns the target to compile for: the device of this thread's current context, and the driver.
pub(crate) fn current_target() -> Result<Target> {
    device_count()?;
    let (mut device, mut version) = (0, 0);
    // SAFETY: the driver is present, and both pointers are to live integers.
    unsafe {
        sys::cuCtxGetDevice(&mut device).result()?;
        sys::cuDriverGetVersion(&mut version).result()?;
    }
    let sm = compute_capability(device)?;
    if sm < OLDEST_SM {
        let reason = format!("the kernels need sm_{OLDEST_SM} or later, and this is sm_{sm}");
        return Err(Error::NoGpu { reason });
    }
    Ok(Target { sm, driver: (version / 1000, version % 1000 / 10) })
}

/// Returns the bytes that the memory of the current context's device can move in a second, divided
/// by its multiprocessors.
pub(crate) fn bandwidth_per_multiprocessor() -> Result<f64> {
    device_count()?;
    let mut device = 0;
    // SAFETY: the driver is present, and the pointer is to a live integer.
    unsafe { sys::cuCtxGetDevice(&mut device) }.result()?;
    // SAFETY: the driver has just returned this device.
    let ask =
        |attribute| unsafe { result::device::get_attribute(device, attribute) }.map(f64::from);
    // The clock is in kilohertz, and the bus moves data twice in each cycle.
    let transfers = 2e3 * ask(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?;
    let bus_bytes = ask(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? / 8.0;
    Ok(transfers * bus_bytes / ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?)
}
