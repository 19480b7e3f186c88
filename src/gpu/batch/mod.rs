//! Packing and unpacking any number of arrays in a fixed number of launches.
//!
//! Each array's stream is the one that a single call writes, and decodes alone. Each array has its
//! own outcome, so one that fails does not stop the others. `docs/batches.md` has the details.
//!
//! ```no_run
//! use warpbits::gpu::Gpu;
//! use warpbits::gpu::batch::{Outputs, Regions, RegionsMut};
//!
//! let (gpu, layout) = (Gpu::new(0)?, "u4".parse()?);
//! let cuda = gpu.cuda_stream();
//! // Two arrays in one buffer: three values, and then one.
//! let values = cuda.clone_htod(&[1u32, 2, 3, 9])?;
//! let (starts, lens) = (cuda.clone_htod(&[0u64, 12])?, cuda.clone_htod(&[12u64, 4])?);
//! let (mut words, mut offsets) = (cuda.alloc_zeros::<u32>(2)?, cuda.alloc_zeros::<u64>(3)?);
//!
//! let mut packer = gpu.batch_packer::<u32>(&layout, 2, 16)?;
//! let arrays = Regions::within(&values, &starts, &lens);
//! packer.pack(arrays, Outputs::end_to_end(&mut words, &mut offsets), None)?;
//!
//! // The streams' offsets and lengths go to the unpacker with no trip to the host.
//! let (mut unpacker, mut back) = (gpu.batch_unpacker::<u32>(&layout, 2, 16)?, cuda.alloc_zeros(4)?);
//! let byte_lens = packer.byte_lens();
//! let streams = Regions::within(&words, &offsets, &byte_lens);
//! unpacker.unpack(streams, None, RegionsMut::within(&mut back, &starts, &lens))?;
//! assert_eq!(unpacker.results()?, [Ok(12), Ok(4)]);
//! assert_eq!(cuda.clone_dtoh(&back)?, [1, 2, 3, 9]);
//! # Ok::<(), warpbits::Error>(())
//! ```

mod coders;
mod own_kernel;
pub(crate) mod plan;
mod regions;
mod state;
#[allow(missing_docs, reason = "only `internals` shows it")]
pub(crate) mod tiling;

pub use coders::{BatchPacker, BatchUnpacker};
pub use own_kernel::{BatchArg, BatchScratch};
pub use regions::{AddressTable, Outputs, Regions, RegionsMut};
