//! Calls nvCOMP's Bitcomp codec for comparison, through its native interface.

use std::ffi::{c_int, c_void};

use libloading::Library;
use warpbits::gpu::Gpu;

use super::Nvcomp;

type Handle = *mut c_void;

/// Bitcomp set up for one array and one bound, or for none.
pub struct Plan<'a> {
    library: &'a Library,
    handle: Handle,
    element_bytes: usize,
    bound: Option<f64>,
}

impl Nvcomp {
    /// For floats of 4 or 8 bytes. With no bound it takes them as unsigned integers.
    pub fn bitcomp(
        &self,
        gpu: &Gpu,
        byte_len: usize,
        element_bytes: usize,
        bound: Option<f64>,
    ) -> Plan<'_> {
        let (data_type, mode) = match (element_bytes, bound) {
            (4, None) => (4, 0),
            (_, None) => (6, 0),
            (4, _) => (9, 1),
            _ => (10, 1),
        };
        let mut handle = std::ptr::null_mut();
        // SAFETY: these are the signatures in `nvcomp/native/bitcomp.h`.
        unsafe {
            call!(self.0, "bitcompCreatePlan", (
                &mut handle => *mut Handle, byte_len => usize, data_type => c_int, mode => c_int, 0 => c_int
            ));
            let stream = gpu.cuda_stream().cu_stream().cast();
            call!(self.0, "bitcompSetStream", (handle => Handle, stream => *mut c_void));
        }
        Plan { library: &self.0, handle, element_bytes, bound }
    }
}

impl Plan<'_> {
    /// # Safety
    ///
    /// `values` is the device address of the plan's array, and `packed` of a tenth more bytes.
    pub unsafe fn compress(&self, values: u64, packed: u64) {
        let (library, handle) = (self.library, self.handle);
        // SAFETY: as in `bitcomp`, and the caller vouches for the addresses. Its step is twice the
        // bound.
        unsafe {
            match self.bound.map(|bound| 2.0 * bound) {
                None => {
                    call!(library, "bitcompCompressLossless", (handle => Handle, values => u64, packed => u64))
                }
                Some(step) if self.element_bytes == 4 => {
                    call!(library, "bitcompCompressLossy_fp32", (
                        handle => Handle, values => u64, packed => u64, step as f32 => f32
                    ))
                }
                Some(step) => call!(library, "bitcompCompressLossy_fp64", (
                    handle => Handle, values => u64, packed => u64, step => f64
                )),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`compress`](Self::compress), which must have filled `packed`.
    pub unsafe fn uncompress(&self, packed: u64, values: u64) {
        // SAFETY: as in `compress`.
        unsafe {
            call!(self.library, "bitcompUncompress", (self.handle => Handle, packed => u64, values => u64))
        }
    }

    /// # Safety
    ///
    /// [`compress`](Self::compress) must have finished filling `packed`.
    pub unsafe fn packed_bytes(&self, packed: u64) -> u64 {
        let mut size = 0;
        // SAFETY: as in `compress`.
        unsafe {
            call!(self.library, "bitcompGetCompressedSize", (packed => u64, &mut size => *mut usize))
        };
        size as u64
    }
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is this plan's own.
        unsafe { call!(self.library, "bitcompDestroyPlan", (self.handle => Handle)) }
    }
}
