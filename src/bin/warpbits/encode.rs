//! `warpbits encode`: an array to a stream.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use warpbits::{ElementType, Overflow, Rounding};

use crate::array::{Array, FileFormat};
use crate::device::{Device, Packed};
use crate::element::{Task, Value, dispatch};
use crate::failure::{Failure, Result};
use crate::input::Source;
use crate::options::{RunOptions, StreamOptions};
use crate::output::{self, Contents, Destination, note};
use crate::packing::Packing;
use crate::row::Row;

#[derive(Args)]
pub struct Arguments {
    /// The array: a .npy file, or raw little-endian binary; - for standard input
    #[arg(value_name = "IN")]
    input: Source,

    /// The stream; - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// The element type, which raw binary needs: u8 to u64, i8 to i64, f16, bf16, f32 or f64; for a
    /// record, one for all fields or one for each
    #[arg(long, value_name = "T")]
    dtype: Option<Row>,

    #[command(flatten)]
    stream: StreamOptions,

    /// How a float between two codes picks one: even, half-up, floor or zero
    #[arg(long, value_name = "R", default_value_t, conflicts_with = "widths")]
    rounding: Rounding,

    /// What becomes of a value outside its field: error, saturate or wrap
    #[arg(long, value_name = "O", default_value_t, conflicts_with = "widths")]
    overflow: Overflow,

    /// Save the bit offset of each segment, and the end of the last: a .npy file, or raw u64
    #[arg(long, value_name = "FILE", requires = "segmented")]
    offsets: Option<PathBuf>,

    #[command(flatten)]
    run: RunOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.stream.require_raw()?;
    let sources = arguments.stream.sources(&arguments.input)?;
    let destination = |name: &Path| Destination::new(name, &sources, arguments.run.force);
    let stream_file = destination(&arguments.output)?;
    let offsets_file = match &arguments.offsets {
        Some(name) => Some((destination(name)?, FileFormat::of(name)?)),
        None => None,
    };
    if offsets_file.as_ref().is_some_and(|(file, _)| file.is_same_as(&stream_file)) {
        return Err(Failure::usage("the stream and the offsets cannot go to the same place"));
    }

    let packing =
        Packing::load(&arguments.stream)?.with_options(arguments.rounding, arguments.overflow);
    let device = Device::open(arguments.run.device)?;
    let (array, row) =
        Array::read_rows(&arguments.input, arguments.dtype.as_ref(), packing.field_count())?;
    let (packing, element) = packing.with_row(&row);
    let task = Pack { array: &array, packing: &packing, device: &device };
    let Packed { stream, offsets } = dispatch(element, task)?;

    let write_stream: Contents<'_> = &|writer| writer.write_all(stream.as_bytes());
    match &offsets_file {
        None => output::write(&[(&stream_file, write_stream)])?,
        Some((file, format)) => {
            let write_offsets =
                |writer: &mut dyn Write| format.write(&offsets, &Row::of(ElementType::U64), writer);
            output::write(&[(file, &write_offsets), (&stream_file, write_stream)])?;
        }
    }
    note(format_args!(
        "encoded {} {row} items in {} bits ({} bytes) on {device}",
        array.byte_len() / row.byte_len(),
        stream.bit_len(),
        stream.as_bytes().len(),
    ));
    Ok(())
}

struct Pack<'a> {
    array: &'a Array,
    packing: &'a Packing,
    device: &'a Device,
}

impl Task for Pack<'_> {
    type Output = Packed;

    fn run<T: Value>(self) -> Result<Packed> {
        self.device.pack::<T>(&self.array.values(), self.packing)
    }
}
