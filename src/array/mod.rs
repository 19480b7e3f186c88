//! Whole arrays whose element type is chosen at run time, on the host or on a GPU.
//!
//! This is the layer for applications and for bindings to other languages. It fits a layout to the
//! data, packs and unpacks on any device, and writes and reads `.wb` files on all cores.
//!
//! ```
//! use warpbits::array::{self, View};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("field.wb");
//! let values: Vec<f32> = (0..600).map(|i| (i as f32 / 50.0).sin()).collect();
//! array::save(&path, View::new(&values).with_shape(&[20, 30])?, &"rel:1e-3".parse()?)?;
//!
//! let loaded = array::load(&path)?;
//! assert_eq!(loaded.shape(), [20, 30]);
//! assert!(loaded.values::<f32>()?.iter().zip(&values).all(|(y, x)| (x - y).abs() <= 2e-3));
//! # Ok::<(), warpbits::Error>(())
//! ```
//!
//! | to | call |
//! | --- | --- |
//! | describe memory that you own | [`View`], [`ViewMut`] |
//! | find a layout's range, fill and Huffman table | [`fit`] |
//! | keep an array packed in memory | [`pack`], [`Packed::unpack`] |
//! | do that for many arrays at once | [`pack_batch`], [`unpack_batch`] |
//! | write or read a stream that has no header | [`Bare`] |
//! | write a `.wb` file, or its bytes | [`save`], [`write()`] |
//! | read one, or a range of its items | [`load`], [`read`], [`read_range`], [`read_range_into`] |
//! | read a box of an array | [`read_region`], [`read_region_into`], [`Packed::unpack_region_into`] |
//! | fit a layout to an array that is too large for memory | [`streaming`] |
//!
//! Every call returns when its work is done, on a GPU too. For calls that only enqueue work, see
//! the `gpu` module.

mod bare;
mod batch;
mod buffer;
mod bytes;
#[cfg_attr(not(feature = "cuda"), path = "no_cuda/mod.rs")]
mod cuda;
mod device;
mod file_region;
mod files;
mod fitting;
mod index;
mod options;
mod owned;
mod packed;
mod packed_file;
mod packed_groups;
mod packed_range;
mod pipeline;
mod region;
mod storage;
mod view;
mod worker;

pub use bare::{Bare, BareStream};
pub use batch::{pack_batch, unpack_batch, unpack_batch_into};
#[cfg(feature = "cuda")]
#[doc(hidden)]
pub use cuda::lender::{Lender, Loan};
pub use device::Device;
pub use file_region::{read_region, read_region_into};
pub use files::{load, read, read_range, read_range_into, save, write};
pub use fitting::fit;
pub use index::{build_index, index_len};
pub use options::Options;
pub use owned::Array;
pub use packed::{Packed, max_stream_bytes, pack};
pub use view::{View, ViewMut};

/// Fitting a layout to an array that is too large for memory, one piece at a time. A piece is any
/// number of consecutive whole items.
///
/// A [`Fit`](streaming::Fit) finds the layout's parameters in passes over the pieces. To save them, give
/// its header, with the array's shape, to a [`Writer`](crate::file::Writer). [`read_range_into`]
/// reads any piece back.
pub mod streaming {
    pub use super::fitting::{Fit, Pass};

    // These serve this repository's utility and bindings, and may change in any release.
    #[doc(hidden)]
    pub use super::{
        buffer::Buffer,
        fitting::{run_passes, suspected_fill},
        pipeline::in_order,
        region::Region,
        worker::Worker,
    };
}
