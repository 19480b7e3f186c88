//! Bit-stream packing for GPU codecs.

mod cpu;
mod error;
#[cfg(feature = "cuda")]
pub mod gpu;
mod layout;
pub mod reference;
mod stream;

pub use cpu::bit_reader::BitReader;
pub use cpu::bit_writer::BitWriter;
pub use cpu::pack::{pack, pack_into, pack_segments};
pub use cpu::unpack::{unpack, unpack_into};
pub use error::{Error, Result};
pub use layout::Layout;
pub use layout::element::{Element, ElementType};
pub use layout::format::Format;
pub use layout::order::Order;
pub use layout::segments::{Padding, Segments};
pub use stream::{Input, Output, Stream};
