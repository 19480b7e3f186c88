//! Packing and unpacking on an NVIDIA GPU, through [`cudarc`] 0.19.
//!
//! Start from a [`Gpu`], which makes the packers, the unpackers and the [`DeviceStream`]s that they
//! work on. [`Gpu::compile`] and [`Scratch`] let a kernel of your own write and read such streams,
//! and [`raw`] serves other CUDA bindings.
//!
//! Arrays are passed through cudarc's `DevicePtr` and `DevicePtrMut` traits. Like cudarc itself,
//! this module trusts them to give true addresses and lengths.
//!
//! ```no_run
//! use warpbits::gpu::Gpu;
//! use warpbits::{ElementType, Layout};
//!
//! let layout: Layout = "bits9".parse()?;
//! let gpu = Gpu::new(0)?;
//! let floats = gpu.cuda_stream().clone_htod(&[1.0f32, -2.0, 0.5])?;
//!
//! let mut packer = gpu.packer::<f32>(&layout, floats.len())?; // loads the kernel, owns scratch
//! let mut stream = gpu.alloc(layout.max_bits(ElementType::F32, floats.len()))?;
//! packer.pack(&floats, &mut stream)?; // enqueues: no allocation, no sync
//! assert_eq!(stream.bit_len()?, 27); // syncs, and reports a bad value or too little room
//! # Ok::<(), warpbits::Error>(())
//! ```

#[allow(missing_docs, reason = "only `internals` shows it")]
mod abi;
#[cfg(test)]
mod abi_test;
mod adaptive;
pub mod batch;
mod call;
#[allow(missing_docs, reason = "only `internals` shows it")]
mod catalog;
mod choice;
mod coder;
mod codes;
mod compact;
mod compile;
pub(crate) mod cuda;
mod cursor;
mod device_stream;
mod fields;
mod fixed;
#[doc(hidden)]
pub mod for_bindings;
mod groups;
mod handle;
#[doc(hidden)]
pub mod internals;
mod launcher;
mod outcome;
mod own_kernel;
mod packers;
mod plan;
mod range;
pub mod raw;
mod segments;
mod status;
#[allow(missing_docs, reason = "only `internals` shows its launches")]
mod stuffing;
mod tuning;

pub use compile::Source;
pub use cuda::driver::{DeviceInfo, devices};
pub use cudarc;
pub use cursor::Cursor;
pub use device_stream::DeviceStream;
pub use fixed::records::{DeviceRows, DeviceRowsMut, RecordPacker, RecordUnpacker};
pub use handle::Gpu;
pub use launcher::{BatchLauncher, Launcher};
pub use own_kernel::{KernelArg, Scratch, tile_grid};
pub use packers::{Packer, Unpacker, WidthPacker, WidthUnpacker};
pub use segments::DeviceSegments;
pub use stuffing::JpegStuffer;

// SAFETY: it is two words with no padding, as `warpbits::Codeword` is in the headers.
unsafe impl cudarc::driver::DeviceRepr for crate::Codeword {}
// SAFETY: it is plain numbers with no padding, as `warpbits::Quantizer` is in the headers.
unsafe impl cudarc::driver::DeviceRepr for crate::Quantizer {}
