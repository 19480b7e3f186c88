//! `warpbits decode`: a stream to an array.

use std::path::PathBuf;

use clap::Args;
use warpbits::Stream;

use crate::array::FileFormat;
use crate::count;
use crate::device::Device;
use crate::element::{Task, Value, dispatch};
use crate::failure::{Failure, Result};
use crate::input::Source;
use crate::options::{RunOptions, StreamOptions};
use crate::output::{self, Destination, note};
use crate::packing::Packing;
use crate::row::Row;

#[derive(Args)]
pub struct Arguments {
    /// The stream; - for standard input
    #[arg(value_name = "IN")]
    input: Source,

    /// The array: a .npy file, or raw little-endian binary; - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// The element type: u8 to u64, i8 to i64, f16, bf16, f32 or f64; for a record, one for all
    /// fields or one for each
    #[arg(long, value_name = "T")]
    dtype: Option<Row>,

    #[command(flatten)]
    stream: StreamOptions,

    /// How many items to read; required when the padding could hold another
    #[arg(long, value_name = "N")]
    count: Option<usize>,

    /// The bit at which the first item starts
    #[arg(long, value_name = "K", default_value_t)]
    bit_offset: u64,

    #[command(flatten)]
    run: RunOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.stream.require_raw()?;
    let row =
        arguments.dtype.as_ref().ok_or_else(|| Failure::usage("a bare stream needs --dtype"))?;
    let sources = arguments.stream.sources(&arguments.input)?;
    let destination = Destination::new(&arguments.output, &sources, arguments.run.force)?;
    let format = FileFormat::of(&arguments.output)?;

    let packing = Packing::load(&arguments.stream)?;
    let row = &row.for_fields(packing.field_count())?;
    if matches!(format, FileFormat::Npy) && row.uniform().is_none() {
        return Err(Failure::usage("a .npy file has one element type: write raw binary"));
    }
    let (packing, element) = packing.with_row(row);
    let device = Device::open(arguments.run.device)?;
    let bytes = arguments.input.read()?;
    let (bit_offset, byte_len) = (arguments.bit_offset, bytes.len());
    let count = arguments.count.map_or_else(|| count::infer(&packing, bit_offset, byte_len), Ok)?;
    let stream = Stream::new(bytes, byte_len as u64 * 8)?;

    let task =
        Unpack { stream, bit_offset, count, packing, device: &device, destination, format, row };
    dispatch(element, task)?;
    note(format_args!("decoded {count} {row} items on {device}"));
    Ok(())
}

struct Unpack<'a> {
    stream: Stream,
    bit_offset: u64,
    count: usize,
    packing: Packing,
    device: &'a Device,
    destination: Destination,
    format: FileFormat,
    row: &'a Row,
}

impl Task for Unpack<'_> {
    type Output = ();

    fn run<T: Value>(self) -> Result<()> {
        let values: Vec<T> =
            self.device.unpack(&self.stream, self.bit_offset, self.count, &self.packing)?;
        output::write(&[(&self.destination, &|writer| {
            self.format.write(&values, self.row, writer)
        })])
    }
}
