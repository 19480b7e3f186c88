//! `warpbits dump`: a hex dump for bit streams.

use std::array;
use std::io::{self, BufWriter, Write};

use clap::{Args, ValueHint};

use crate::device::Device;
use crate::failure::Result;
use crate::input::Source;
use crate::options::{DeviceOption, ItemRange, ReadOptions};
use crate::stream::{Coding, Field, Manner, StreamInput, overlap};
use crate::terminal::{self, stdout_failure};

#[derive(Args)]
pub struct Arguments {
    /// The .wb file or the bare stream; - for standard input
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: Source,

    /// Only items A up to but not including B; either may be left out
    #[arg(long, value_name = "A..B")]
    range: Option<ItemRange>,

    #[command(flatten)]
    device: DeviceOption,

    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.read.sources(&[&arguments.input])?;
    let device = Device::open(arguments.device.device)?;
    let mut stream = StreamInput::open(&arguments.input, &arguments.read, Manner::AsFarAsItGoes)?;
    terminal::end_progress();
    let range = arguments.range.unwrap_or(ItemRange { start: 0, end: None });
    // One who asks to see the first twenty of five items wants the five.
    let start = ItemRange { end: None, ..range };
    stream.check_range(start)?;
    stream.select(range);

    let coding = stream.coding.clone();
    let mut worker = device.worker(&coding)?;
    let mut table = Table { output: BufWriter::new(io::stdout().lock()), widths: None };
    while let Some(block) = stream.next_block()? {
        let fields =
            block.fields(&coding, &mut worker).map_err(|failure| failure.within(&stream.name))?;
        let items = overlap(&block.batch, &stream.selected);
        let shown = &fields[items.start * coding.field_count()..items.end * coding.field_count()];
        table.print(shown, &coding).map_err(stdout_failure)?;
    }
    table.print(&[], &coding).map_err(stdout_failure)?;
    stream.check_range(start)
}

fn cells(field: &Field, coding: &Coding) -> [String; 6] {
    let (offset, width) = (field.bits.bit_offset.to_string(), field.bits.width.to_string());
    [
        field.index(coding),
        offset,
        width,
        field.binary(),
        field.code().to_string(),
        field.value.to_string(),
    ]
}

const HEADINGS: [&str; 6] = ["index", "offset", "width", "bits", "code", "value"];

struct Table {
    output: BufWriter<io::StdoutLock<'static>>,
    /// Of each column but the last, once the headings are out. They grow as they must.
    widths: Option<[usize; 5]>,
}

impl Table {
    fn print(&mut self, fields: &[Field], coding: &Coding) -> io::Result<()> {
        let mut widths = self.widths.unwrap_or(array::from_fn(|column| HEADINGS[column].len()));
        let extremes = [
            fields.last(),
            fields.iter().max_by_key(|field| field.bits.width),
            fields.iter().max_by_key(|field| field.code()),
            fields.iter().min_by_key(|field| field.code()),
        ];
        for cells in extremes.into_iter().flatten().map(|field| cells(field, coding)) {
            widths = array::from_fn(|column| widths[column].max(cells[column].len()));
        }
        let headings = self.widths.replace(widths).is_none().then(|| HEADINGS.map(String::from));
        for cells in headings.into_iter().chain(fields.iter().map(|field| cells(field, coding))) {
            for (cell, width) in cells.iter().zip(widths) {
                write!(self.output, "{cell:>width$}  ")?;
            }
            writeln!(self.output, "{}", cells[5])?;
        }
        self.output.flush()
    }
}
