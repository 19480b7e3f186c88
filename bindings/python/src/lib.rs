//! `warpbits._core`, the compiled part of the Python package. It borrows arrays, releases the GIL and
//! calls the crate's array layer. The Python part knows the array libraries, and makes the results.

use pyo3::prelude::*;

mod bare;
mod errors;
mod export;
mod files;
mod launch;
mod lender;
mod memory;
mod options;
mod packed;
mod part;
mod prefix;
mod types;

#[pymodule]
mod _core {
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::bare::{Bare, BareStream};
    #[pymodule_export]
    use crate::export::DeviceArray;
    #[pymodule_export]
    use crate::files::{File, save};
    #[pymodule_export]
    use crate::launch::{Launcher, end_bit, fault_number, index_len, kernel_argument, state_bytes};
    #[pymodule_export]
    use crate::memory::Memory;
    #[pymodule_export]
    use crate::options::{Header, Options};
    #[pymodule_export]
    use crate::packed::{Packed, fit, pack, pack_batch, unpack_batch};
    #[pymodule_export]
    use crate::prefix::{code_lengths, prefix_table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn add_nvrtc_folder(folder: PathBuf) {
        warpbits::gpu::for_bindings::add_nvrtc_folder(folder);
    }

    /// Returns the number of the GPU that a device's name stands for, or `None` for the CPU.
    #[pyfunction]
    fn parse_device(name: &str) -> crate::errors::Result<Option<usize>> {
        Ok(crate::types::gpu_of(name.parse()?))
    }
}
