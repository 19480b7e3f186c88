//! `warpbits encode`, which packs an array into a `.wb` file or a bare stream.

mod bare;
mod fit;
mod groups;
mod misfit;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use clap::{Args, ValueHint};
use warpbits::file::{Header, Writer};
use warpbits::{Layout, Overflow, Rounding};

use crate::array::{FileFormat, product};
use crate::array_input::{ArrayInput, OpenOptions};
use crate::coding::Coding;
use crate::failure::{Failure, Result};
use crate::input::Source;
use crate::options::{ArrayOptions, BareOptions, CodingOptions, DeviceOption, scales_need_groups};
use crate::output::Destination;
use crate::report;
use crate::stream::Piece;
use crate::terminal::note;
use crate::worker::Worker;
use warpbits::array::Device;
use warpbits::array::streaming::in_order;

#[derive(Args)]
pub struct Arguments {
    /// The array: .npy, .npz, .safetensors, .csv, .tsv, .txt or raw little-endian binary; - for standard input
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: Source,

    /// The .wb file or the bare stream; - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    #[command(flatten)]
    coding: CodingOptions,

    /// How a float between two codes picks one: even, half-up, floor or zero
    #[arg(long, value_name = "R", default_value_t, conflicts_with = "widths")]
    rounding: Rounding,

    /// What becomes of a value outside its field: error, saturate or wrap
    #[arg(long, value_name = "O", default_value_t, conflicts_with = "widths")]
    overflow: Overflow,

    #[command(flatten)]
    array: ArrayOptions,

    /// The array's shape, slowest axis first, as in 100,500,500; for input that has none, such as raw binary
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = crate::options::extent)]
    shape: Option<Vec<u64>>,

    #[command(flatten)]
    device: DeviceOption,

    /// Replace output files that exist
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    bare: BareOptions,

    /// Save the bit offset of each segment, and the end of the last, as an array of u64
    #[arg(long, value_name = "FILE", requires = "segmented")]
    offsets: Option<PathBuf>,

    /// Save the scales of a group layout as an array; the stream then has only the codes
    #[arg(long, value_name = "FILE", conflicts_with = "offsets")]
    scales: Option<PathBuf>,
}

impl Arguments {
    /// The file that is written beside a bare stream, if there is one.
    fn second_output(&self) -> Option<&Path> {
        self.offsets.as_deref().or(self.scales.as_deref())
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let sources = arguments.bare.sources(&[&arguments.input])?;
    let layout = fit::layout(arguments)?;
    let destination = |name: &Path| Destination::new(name, &sources, arguments.force);
    let stream_file = destination(&arguments.output)?;
    stream_file.check_binary("name a file with -o")?;
    check_name(&arguments.output)?;
    let grouping = layout.as_ref().and_then(Layout::grouping).filter(|_| arguments.bare.raw);
    match (grouping, &arguments.scales) {
        (Some(_), scales) => drop(arguments.bare.check_scales(scales.as_ref())?),
        (None, Some(_)) => return Err(scales_need_groups()),
        (None, None) => {}
    }
    let second_file = arguments.second_output().map(destination).transpose()?;
    if second_file.as_ref().is_some_and(|file| file.is_same_as(&stream_file)) {
        let what = if grouping.is_some() { "scales" } else { "offsets" };
        return Err(Failure::usage(format!(
            "the stream and the {what} cannot go to the same place"
        )));
    }

    let device = arguments.device.start()?;
    let needs_count = arguments.bare.widths.is_some() || arguments.bare.segments.is_some();
    let needs_prefix_code = layout.as_ref().is_some_and(Layout::needs_prefix_code);
    let options = OpenOptions {
        array: &arguments.array,
        dtype: arguments.coding.dtype.as_ref(),
        field_count: layout.as_ref().map_or(1, |layout| layout.fields().len()),
        is_read_twice: needs_count
            || needs_prefix_code
            || layout.as_ref().is_some_and(Layout::needs_range)
            || (arguments.shape.is_none() && layout.as_ref().is_some_and(Layout::needs_shape)),
        is_main: true,
    };
    let mut array = ArrayInput::open(&arguments.input, options)?;
    array.check_dtype(options.dtype).map_err(Failure::Usage)?;
    if let Some((shape, count)) = arguments.shape.as_ref().zip(array.description().item_count())
        && product(shape) != count
    {
        return Err(Failure::usage(format!(
            "--shape has {} items, but {} has {count}",
            product(shape),
            array.name
        )));
    }
    let mut coding = fit::coding(layout, &mut array, arguments)?;
    let shape = arguments.shape.clone().or(array.description().shape.clone());
    if arguments.bare.raw && (coding.is_compact() || arguments.shape.is_some()) {
        coding = coding.with_bare_shape(shape.as_deref())?;
    }

    array.start_progress("encoding");
    let job = Job::new(&array, &coding, arguments);
    let (item_count, byte_len, bits) = match &coding.header {
        Some(header) if !arguments.bare.raw => {
            let (item_count, byte_len) =
                job.write_file(header, shape.as_deref(), &mut array, device, stream_file)?;
            (item_count, byte_len, String::new())
        }
        _ => {
            let (item_count, bit_len) =
                match (grouping.zip(arguments.second_output()), second_file) {
                    (Some((grouping, name)), Some(file)) => groups::write(
                        &job,
                        &mut array,
                        (device, grouping),
                        stream_file,
                        (name, file),
                    ),
                    (_, file) => {
                        bare::write(&job, &mut array, device, arguments, stream_file, file)
                    }
                }
                .map_err(|failure| bare::explain_closed_pipe(failure, arguments))?;
            (item_count, bit_len.div_ceil(8), format!("{} in ", report::counted(bit_len, "bit")))
        }
    };

    crate::terminal::end_progress();
    let shape = shape.unwrap_or(vec![item_count]);
    let layout = coding.layout().map_or("their widths".into(), ToString::to_string);
    note(format_args!("encoded {} as {layout} on {device}", report::array(&coding.row, &shape)));
    note(format_args!("size: {bits}{}", report::size(byte_len, &coding.row, item_count)));
    note(format_args!("error bound: {}", report::bounds(&coding)));
    if let (nan_count @ 1.., Some(fill)) = (job.nan_count.into_inner(), job.fill) {
        let (nans, fill) = (report::counted(nan_count, "NaN"), report::exact(fill));
        note(format_args!("warning: {nans} will decode as {fill}, since the fill has their code"));
    }
    Ok(())
}

/// Refuses to write a stream under the name of an array.
fn check_name(output: &Path) -> Result<()> {
    let name = output.display();
    let fault =
        format!("{name} is named as an array, but `encode` writes a stream, such as out.wb");
    match FileFormat::of(output) {
        None | Some(FileFormat::Raw) => {}
        // Version 0.1 took these names, so scripts may rely on them.
        Some(format) if format.is_archive() => note(format_args!("warning: {fault}")),
        Some(_) => return Err(Failure::Usage(fault)),
    }
    Ok(())
}

/// The state that all the pieces of one array share while it is packed.
struct Job<'a> {
    name: String,
    coding: &'a Coding,
    fill: Option<f64>,
    /// The number of real NaNs in the array, which get the same code as the fill value.
    nan_count: AtomicU64,
}

impl<'a> Job<'a> {
    fn new(array: &ArrayInput, coding: &'a Coding, arguments: &Arguments) -> Self {
        Self { name: array.name.clone(), coding, fill: arguments.coding.fill, nan_count: 0.into() }
    }

    /// Turns the worker's fill values into NaN, calls `pack`, and explains any value that does not
    /// fit.
    fn pack<R>(
        &self,
        worker: &mut Worker<'_>,
        piece: &Piece,
        pack: impl FnOnce(&mut Worker<'_>) -> warpbits::Result<R>,
    ) -> Result<R> {
        self.nan_count.fetch_add(worker.fill_to_nan()?, Ordering::Relaxed);
        pack(worker).map_err(|error| misfit::explain(error, self, piece, &worker.rows))
    }

    /// Packs `array` into a `.wb` file. Returns the number of items and the number of bytes.
    fn write_file(
        &self,
        header: &Header,
        shape: Option<&[u64]>,
        array: &mut ArrayInput,
        device: Device,
        destination: Destination,
    ) -> Result<(u64, u64)> {
        let (mut header, description) = (header.clone(), array.description());
        if let Some(shape) = shape {
            header = header
                .with_shape(shape)
                .map_err(|error| Failure::from(error).within(&self.name))?;
        }
        let header = description.meaning.add_to(header)?;
        let (workers, output) =
            (Worker::for_each_thread(device, self.coding)?, destination.create()?);
        let name = output.name.clone();
        let failure = |error| Failure::writing(&name, error);
        let (chunk_len, mut item_count) = (header.chunk_len(), 0);
        let mut writer = Writer::new(output, header.clone()).map_err(failure)?;

        let read = |worker: &mut Worker<'_>| {
            // A short piece means that the input has ended. Do not read from a pipe again after
            // that.
            if !u64::is_multiple_of(item_count, chunk_len as u64) {
                return Ok(None);
            }
            let first = item_count;
            item_count += array.read(&mut worker.rows, chunk_len)? as u64;
            Ok((item_count > first).then(|| Piece::of(first..item_count)))
        };
        let work = |worker: &mut Worker<'_>, piece: Piece| {
            Ok((
                self.pack(worker, &piece, |worker| worker.pack_chunk(header.layout()))?,
                piece.len(),
            ))
        };
        in_order(workers, read, work, |_, ((stream, index), len)| {
            writer.write_packed(&stream, len, index.as_deref()).map_err(failure)
        })?;
        Ok((item_count, writer.finish().map_err(failure)?.commit()?))
    }
}
