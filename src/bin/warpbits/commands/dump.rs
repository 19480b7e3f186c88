//! `warpbits dump`, which lists a stream field by field, as a hex dump lists bytes.

use std::array;
use std::io::{self, BufWriter, Write};

use clap::{Args, ValueHint};

use crate::failure::Result;
use crate::input::Source;
use crate::listing::{Field, Fields};
use crate::options::{DeviceOption, ItemRange, ReadOptions};
use crate::stream::{ReadMode, StreamInput, overlap};
use crate::terminal::{self, stdout_failure};
use crate::worker::Worker;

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
    let device = arguments.device.start()?;
    let range = arguments.range.unwrap_or(ItemRange { start: 0, end: None });
    let options = ReadOptions { max_count: range.end, ..arguments.read.clone() };
    let mut stream = StreamInput::open(&arguments.input, &options, ReadMode::Strict)?;
    terminal::end_progress();
    // Only the range's start is checked: asked for the first twenty of five items, show the five.
    let start = ItemRange { end: None, ..range };
    stream.check_range(start)?;
    stream.select(range);

    let coding = stream.coding.clone();
    let mut worker = Worker::new(device, &coding)?;
    let mut table = Table { output: BufWriter::new(io::stdout().lock()), widths: None };
    let mut fields = Fields::new(&coding);
    while let Some(packed) = stream.next_packed()? {
        fields
            .load(&packed, &coding, &mut worker)
            .map_err(|failure| failure.within(&stream.name))?;
        let items = overlap(&packed.piece, &stream.selected);
        let shown = items.start * coding.field_count()..items.end * coding.field_count();
        table.print(shown.map(|position| fields.get(position))).map_err(stdout_failure)?;
    }
    table.print([].into_iter()).map_err(stdout_failure)?;
    stream.check_range(start)
}

fn cells(field: Field) -> [String; 6] {
    let (offset, width) = (field.bits.bit_offset.to_string(), field.bits.width.to_string());
    [
        field.index(),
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
    /// The width of each column but the last, once the headings have been printed. A column widens
    /// when a later piece needs it to.
    widths: Option<[usize; 5]>,
}

impl Table {
    fn print(&mut self, fields: impl DoubleEndedIterator<Item = Field> + Clone) -> io::Result<()> {
        let mut widths = self.widths.unwrap_or(array::from_fn(|column| HEADINGS[column].len()));
        let extremes = [
            fields.clone().next_back(),
            fields.clone().max_by_key(|field| field.bits.width),
            fields.clone().max_by_key(Field::code),
            fields.clone().min_by_key(Field::code),
        ];
        for cells in extremes.into_iter().flatten().map(cells) {
            widths = array::from_fn(|column| widths[column].max(cells[column].len()));
        }
        let headings = self.widths.replace(widths).is_none().then(|| HEADINGS.map(String::from));
        for cells in headings.into_iter().chain(fields.map(cells)) {
            for (cell, width) in cells.iter().zip(widths) {
                write!(self.output, "{cell:>width$}  ")?;
            }
            writeln!(self.output, "{}", cells[5])?;
        }
        self.output.flush()
    }
}
