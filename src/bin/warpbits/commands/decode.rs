//! `warpbits decode`, which unpacks a `.wb` file or a bare stream into an array.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use crate::array::value::Value;
use crate::array::{Buffer, FileFormat, Meaning, Row};
use crate::array_output::{ArrayFormatter, output_format};
use crate::failure::{Failure, Result};
use crate::ineffective_options;
use crate::input::Source;
use crate::options::{DeviceOption, FormatOption, ItemRange, ReadOptions};
use crate::output::Destination;
use crate::report;
use crate::stream::{Part, ReadMode, StreamInput, overlap};
use crate::terminal::{self, note};
use crate::worker::Worker;
use warpbits::array::streaming::{Region, in_order};

#[derive(Args)]
pub struct Arguments {
    /// The .wb file or the bare stream; - for standard input
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: Source,

    /// The array: .npy, .npz, .safetensors, .csv, .tsv, .txt or raw little-endian binary; - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Only items A up to but not including B, as a flat array; either may be left out
    #[arg(long, value_name = "A..B")]
    range: Option<ItemRange>,

    /// Only a box of the array, with a range for each of its first axes, as in 10..20,..,0..64
    #[arg(long, value_name = "RANGES", value_delimiter = ',', conflicts_with_all = ["range", "raw"])]
    region: Option<Vec<ItemRange>>,

    /// Go on past damage: lost values become NaN or zero, and the exit status is 1
    #[arg(long, conflicts_with = "raw")]
    salvage: bool,

    #[command(flatten)]
    format: FormatOption,

    /// The name to give the array in an .npz or .safetensors file; the default is arr_0
    #[arg(long, value_name = "NAME")]
    key: Option<String>,

    #[command(flatten)]
    device: DeviceOption,

    /// Replace an output file that exists
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let sources = arguments.read.sources(&[&arguments.input])?;
    let destination = Destination::new(&arguments.output, &sources, arguments.force)?;
    if arguments.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wb")) {
        let name = arguments.output.display();
        return Err(Failure::usage(format!(
            "{name} is named as a stream, but `decode` writes an array, such as out.npy"
        )));
    }
    let (format, key) =
        (output_format(&arguments.output, arguments.format.format), arguments.key.as_deref());
    ineffective_options::check_key(key, format)?;
    let device = arguments.device.start()?;
    let mode = if arguments.salvage { ReadMode::Salvaging } else { ReadMode::Strict };
    let mut stream = StreamInput::open(&arguments.input, &arguments.read, mode)?;
    stream.read_ahead()?;
    let (mut shape, mut meaning) = (stream.shape(), Meaning::of(stream.coding.header.as_ref()));
    if let Some(range) = arguments.range {
        stream.check_range(range)?;
        stream.select(range);
        shape = range.end.or(stream.item_count()).map(|end| vec![end - range.start]);
        // With a layout of one field the items are single parts, which a range can separate.
        if meaning == Meaning::Complex && stream.coding.field_count() == 1 {
            meaning = Meaning::Numbers;
        }
    }

    let region =
        arguments.region.as_deref().map(|ranges| region_of(&stream, ranges)).transpose()?;
    if let Some(region) = &region {
        // Cutting the last axis separates the parts of complex numbers.
        if meaning == Meaning::Complex
            && stream.coding.field_count() == 1
            && region.shape().last() != Some(&2)
        {
            meaning = Meaning::Numbers;
        }
        shape = Some(region.shape());
    }

    let (name, coding, selected) =
        (stream.name.clone(), stream.coding.clone(), stream.selected.clone());
    let formatter = ArrayFormatter { format, row: &coding.row, meaning, shape, key };
    if destination.is_terminal() {
        terminal::end_progress()
    } else {
        stream.start_progress("decoding")
    }
    let workers = Worker::for_each_thread(device, &coding)?;

    let work = |worker: &mut Worker<'_>, part: Part| {
        let unpacked = match &part {
            Part::Packed(packed) => match &region {
                Some(region) => worker.unpack_region(packed, region),
                None => worker.unpack(packed),
            }
            .map(|()| true)
            .map_err(|failure| failure.within(&name)),
            Part::Lost(_) => Ok(false),
        };
        let is_sound = match unpacked {
            Err(Failure::Data(message)) if arguments.salvage => {
                note(message);
                false
            }
            other => other?,
        };
        if !is_sound {
            fill_lost(&mut worker.rows, &coding.row, part.piece().len());
        }
        let (first, row_bytes) = (part.piece().items.start, coding.row.byte_len());
        let before = if let Some(region) = &region {
            region.crop(first, row_bytes, &mut worker.rows);
            region.count_before(first)
        } else {
            let kept = overlap(part.piece(), &selected);
            if kept.start > 0 {
                worker.rows.copy_within(kept.start * row_bytes..kept.end * row_bytes, 0);
            }
            worker.rows.resize(kept.len() * row_bytes);
            first.saturating_sub(selected.start)
        };
        let count = worker.rows.len() / row_bytes;
        formatter.render(before, &mut worker.rows);
        Ok((count as u64, is_sound))
    };
    let (mut item_count, mut lost_count) = (0, 0);
    let written = formatter.write(destination, !arguments.salvage, |sink| {
        let write = |worker: &mut Worker<'_>, (count, is_sound)| {
            item_count += count;
            lost_count += if is_sound { 0 } else { count };
            sink(&worker.rows)
        };
        in_order(workers, |_| stream.next_in(region.as_ref()), work, write)?;
        arguments.range.map_or(Ok(()), |range| stream.check_range(range))?;
        Ok(item_count)
    });
    // A closed pipe normally counts as success, but its reader must still learn that some of the
    // values were stand-ins for lost ones.
    if matches!(written, Err(Failure::ClosedPipe)) && stream.fault_count() + lost_count > 0 {
        return Err(Failure::data(format!("{name} is damaged")));
    }
    written?.commit()?;

    terminal::end_progress();
    let decoded = report::array(&coding.row, &formatter.item_shape(item_count));
    let as_raw = if format == FileFormat::Raw { " to raw binary" } else { "" };
    note(format_args!("decoded {decoded}{as_raw} on {device}"));
    if stream.fault_count() + lost_count > 0 {
        let (recovered, filled) = (report::counted(item_count - lost_count, "item"), lost_count);
        return Err(Failure::data(format!(
            "{name} is damaged: {recovered} recovered, and {filled} written as NaN or zero"
        )));
    }
    Ok(())
}

fn region_of(stream: &StreamInput, ranges: &[ItemRange]) -> Result<Region> {
    let unknown = || {
        Failure::usage(format!("{} is a flat array of unknown length: use --range", stream.name))
    };
    let shape = stream.shape().ok_or_else(unknown)?;
    let end = |axis: usize, range: &ItemRange| {
        range.end.or(shape.get(axis).copied()).unwrap_or(range.start)
    };
    let ranges = Vec::from_iter(
        ranges.iter().enumerate().map(|(axis, range)| range.start..end(axis, range)),
    );
    Region::new(&shape, &ranges)
        .map_err(|error| Failure::data(error.to_string()).within(&stream.name))
}

/// Fills `rows` with `count` items that stand in for lost ones: NaN for floats, and zero for
/// integers.
fn fill_lost(rows: &mut Buffer, row: &Row, count: usize) {
    rows.resize(count * row.byte_len());
    for (element, cell) in row.cells(rows.len()) {
        Value::from_float(element, f64::NAN).write(&mut rows[cell]);
    }
}
