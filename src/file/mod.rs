//! The `.wb` file, which stores a packed array in independent chunks with checksums, after a header
//! that describes it.
//!
//! A [`Writer`] needs only [`Write`](std::io::Write) and a [`Reader`] only [`Read`](std::io::Read),
//! so both work on pipes, and each holds one chunk at a time. With [`Seek`](std::io::Seek) a reader
//! goes straight to the chunks of a range. `docs/file-format.md` specifies the bytes.
//!
//! ```
//! use std::io::Cursor;
//! use warpbits::ElementType;
//! use warpbits::file::{Header, Reader, Writer};
//!
//! let header = Header::new("u9".parse()?, &[ElementType::U16])?.with_shape(&[2, 2])?;
//! let mut writer = Writer::new(Vec::new(), header)?;
//! writer.write(&[1u16, 20, 300, 511])?;
//! let bytes = writer.finish()?;
//!
//! assert_eq!(Reader::new(&bytes[..])?.read_to_end::<u16>()?, [1, 20, 300, 511]);
//! assert_eq!(Reader::new(Cursor::new(bytes))?.read_range::<u16>(1..3)?, [20, 300]);
//! # Ok::<(), warpbits::Error>(())
//! ```
//!
//! A chunk is an ordinary [`Stream`](crate::Stream). So a GPU, or threads of your own, can do the
//! packing: [`Writer::write_packed`] cuts a stream of any length into chunks, and
//! [`Reader::read_packed`] gives them back. The file is the same whichever device packed it.
#![cfg_attr(
    feature = "cuda",
    doc = r#"
```no_run
# use warpbits::{ElementType, file::{Header, Writer}, gpu::Gpu};
# let gpu = Gpu::new(0)?;
# let on_device = gpu.cuda_stream().alloc_zeros::<f32>(1_000_000)?;
let header = Header::new("bits9".parse()?, &[ElementType::F32])?;
let (layout, len) = (header.layout(), on_device.len());
let mut stream = gpu.alloc(layout.max_bits(ElementType::F32, len))?;
gpu.packer::<f32>(layout, len)?.pack(&on_device, &mut stream)?;

let mut writer = Writer::new(std::fs::File::create("field.wb")?, header)?;
writer.write_packed(&stream.download()?, len, None)?;
writer.finish()?;
# Ok::<(), warpbits::Error>(())
```"#
)]

mod bit_slice;
mod chunk_packing;
mod code_table;
mod file_start;
mod fill;
mod header;
mod header_text;
mod lookahead;
mod progress;
mod reader;
mod recover;
mod runs;
mod section;
mod seek;
mod splitter;
#[doc(hidden)]
pub mod staged;
mod values;
mod writer;

pub use code_table::smallest_code;
pub use header::Header;
pub use progress::Totals;
pub use reader::{Chunk, Reader};
pub use writer::Writer;

pub(crate) use bit_slice::append_bits;
pub(crate) use chunk_packing::chunk_error;
pub(crate) use section::{MAX_CHUNK_BITS, damaged};

/// The first bytes of every `.wb` file.
pub const MAGIC: [u8; 8] = *b"\x89WBS\r\n\x1a\n";

/// The newest version of the format that this release reads.
pub const VERSION: u32 = 1;
