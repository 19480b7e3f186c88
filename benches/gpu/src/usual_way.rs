//! Builds and loads the baseline in `usual_way.cu`, which packs with a CUB scan and a global atomic
//! for each field. CUB's device-wide scan needs nvcc.

use std::ffi::c_void;
use std::process::Command;

use libloading::Library;
use warpbits::Result;
use warpbits::gpu::Gpu;
use warpbits::gpu::cudarc::driver::{CudaSlice, DevicePtr};

pub struct UsualWay(Library);

/// Nothing if there is no nvcc on the path.
pub fn build() -> Option<UsualWay> {
    let folder = tempfile::tempdir().ok()?;
    std::fs::write(folder.path().join("usual_way.cu"), include_str!("usual_way.cu")).ok()?;
    let arguments = [
        "-O3",
        "-arch=native",
        "-shared",
        "-Xcompiler=-fPIC",
        "usual_way.cu",
        "-o",
        "usual_way.so",
    ];
    if !Command::new("nvcc")
        .args(arguments)
        .current_dir(&folder)
        .status()
        .is_ok_and(|status| status.success())
    {
        eprintln!("the usual way is left out: nvcc could not build it");
        return None;
    }
    // SAFETY: the library has just been built from the file beside this one.
    unsafe { Library::new(folder.path().join("usual_way.so")) }.ok().map(UsualWay)
}

impl UsualWay {
    /// The values are 32 bits each.
    pub fn pack<T>(
        &self,
        gpu: &Gpu,
        values: &impl DevicePtr<T>,
        widths: &CudaSlice<u8>,
        work: &mut CudaSlice<u64>,
        words: &mut CudaSlice<u32>,
    ) -> Result<()> {
        type Pack = unsafe extern "C" fn(*mut c_void, u64, u64, usize, u64, u64, usize) -> i32;
        let cuda = gpu.cuda_stream();
        // SAFETY: the signature is the function's, and the arrays are as it asks.
        let error = unsafe {
            self.0.get::<Pack>(b"usual_way\0").unwrap()(
                cuda.cu_stream().cast(),
                values.device_ptr(cuda).0,
                widths.device_ptr(cuda).0,
                values.len(),
                work.device_ptr(cuda).0,
                words.device_ptr(cuda).0,
                words.len(),
            )
        };
        assert_eq!(error, 0, "the usual way failed");
        Ok(())
    }
}
