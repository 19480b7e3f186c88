//! Bit-stream packing for GPU codecs, with the same bytes on a CPU.
//!
//! A [`Layout`] says how each item becomes bits. [`pack`] and [`unpack`] work on the host. The
//! `gpu` module does the same on an NVIDIA GPU, where a codec can also write bits from its own
//! kernel. [`BitWriter`] and [`BitReader`] write and read single fields, such as those of a header
//! before a payload. [`mod@file`] stores an array in a self-describing file. [`mod@reference`] is a
//! slow and simple implementation that defines the bytes, and that the fast ones are tested
//! against.
//!
//! ```
//! let layout: warpbits::Layout = "q9:0..1".parse()?;
//! let stream = warpbits::pack(&[0.0f32, 0.3, 1.0], &layout)?;
//! assert_eq!(stream.bit_len(), 27);
//! assert_eq!(warpbits::unpack::<f32>(&stream, &layout, 3)?, [0.0, 0.2994129, 1.0]);
//! # Ok::<(), warpbits::Error>(())
//! ```
//!
//! The default features are `cuda`, which needs no CUDA toolkit to build, and `cli`, which builds
//! the `warpbits` utility.

// This struct and those at the end of the file make the examples in the manual run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[cfg_attr(feature = "cuda", doc = include_str!("../docs/gpu.md"))]
struct Manual;

pub mod array;
mod cpu;
mod error;
pub mod file;
mod float_mode;
#[cfg(feature = "cuda")]
pub mod gpu;
mod layout;
mod process;
pub mod reference;
mod rows;
mod stream;

pub use cpu::batch;
pub use cpu::bit_reader::BitReader;
pub use cpu::bit_writer::BitWriter;
pub use cpu::codes::histogram::histogram;
pub use cpu::fixed::records::{pack_records, pack_records_into, unpack_records_into};
pub use cpu::index::build_index;
#[doc(hidden)]
pub use cpu::internals as cpu_internals;
pub use cpu::pack::{pack, pack_into, pack_segments};
pub use cpu::range::data_range;
pub use cpu::stuffing::stuff_jpeg;
pub use cpu::unpack::{unpack, unpack_into};
pub use error::{Error, ErrorKind, Result};
pub use half;
pub use layout::accuracy::ErrorBound;
pub use layout::codes::codeword::Codeword;
pub use layout::codes::prefix::PrefixCode;
pub use layout::element::{Element, ElementType};
pub use layout::fields::field::FieldKind;
pub use layout::format::Format;
pub use layout::groups::grouping::Grouping;
pub use layout::index::{code_index_len, index_len};
pub use layout::options::{Overflow, Rounding};
pub use layout::order::Order;
pub use layout::quantizer::Quantizer;
pub use layout::segments::{Padding, Segments};
pub use layout::{Layout, LayoutKind};
pub use rows::{Rows, RowsMut};
pub use stream::{Input, Output, Stream};

#[cfg(doctest)]
#[doc = include_str!("../docs/start.md")]
struct StartPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/real-formats.md")]
struct RealFormatsPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/layouts.md")]
struct LayoutsPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/codes.md")]
struct CodesPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/recipes.md")]
struct RecipesPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/arrays.md")]
struct ArraysPage;

#[cfg(all(doctest, feature = "cuda"))]
#[doc = include_str!("../docs/batches.md")]
struct BatchesPage;
