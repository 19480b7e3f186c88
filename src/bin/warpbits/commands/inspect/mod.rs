//! `warpbits inspect`, which shows a stream's header and sizes.

mod histogram;
mod json;
mod table;

use clap::{Args, ValueHint};
use histogram::Histogram;
use warpbits::cpu_internals::width_counts;

use crate::coding::Coding;
use warpbits::LayoutKind;

use crate::failure::Result;
use crate::input::Source;
use crate::options::{ItemRange, ReadOptions};
use crate::stream::{PackedPiece, ReadMode, StreamInput};
use crate::terminal;
use crate::worker::thread_count;
use warpbits::array::Device;
use warpbits::array::streaming::in_order;

/// The histogram of a long stream is made from a sample of about this many pieces, because counting
/// widths takes about as long as decoding.
const SAMPLED_PIECES: u64 = 64;

#[derive(Args)]
pub struct Arguments {
    /// The .wb file or the bare stream; - for standard input
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: Source,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    read: ReadOptions,
}

/// Everything that `inspect` prints about a stream.
struct Summary {
    coding: Coding,
    shape: Vec<u64>,
    item_count: u64,
    bit_len: u64,
    byte_len: u64,
    /// The version of the file's format. Like `chunk_count`, it is `None` for a bare stream.
    version: Option<u32>,
    chunk_count: Option<u64>,
    /// The histogram of widths, if they vary.
    histogram: Option<Histogram>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.read.sources(&[&arguments.input])?;
    let mut stream = StreamInput::open(&arguments.input, &arguments.read, ReadMode::Strict)?;
    match summarise(&mut stream) {
        Ok(summary) if arguments.json => terminal::print(json::object(&summary)),
        Ok(summary) => terminal::print(table::whole(&summary)),
        Err(failure) => {
            // The header is intact, so print it to show what the damaged file held.
            if !arguments.json && !stream.is_bare() {
                let shape = stream.shape().map(|shape| stream.coding.row.full_shape(&shape));
                let _ = terminal::print(table::header(
                    &stream.coding,
                    stream.version(),
                    shape.as_deref(),
                ));
            }
            Err(failure)
        }
    }
}

fn summarise(stream: &mut StreamInput) -> Result<Summary> {
    stream.read_ahead()?;
    let coding = stream.coding.clone();
    let varies = coding
        .layout()
        .is_none_or(|layout| layout.has_code() || layout.kind() == LayoutKind::Adaptive);
    let mut histogram = varies.then(Histogram::default);
    let needs_pieces = varies || stream.totals().is_none();
    let bit_len = if needs_pieces { read_pieces(stream, histogram.as_mut())? } else { 0 };
    let (totals, item_count) = (stream.totals(), stream.item_count().unwrap_or_default());
    Ok(Summary {
        shape: coding.row.full_shape(&stream.shape().unwrap_or(vec![item_count])),
        coding,
        item_count,
        bit_len: totals.map_or(bit_len, |totals| totals.bit_len),
        byte_len: totals.map_or(bit_len.div_ceil(8), |totals| totals.byte_len),
        version: stream.version(),
        chunk_count: totals.map(|totals| totals.chunk_count),
        histogram,
    })
}

/// Reads the stream, and adds a sample of its pieces to `histogram`. Returns the number of bits in
/// the pieces that it read. That is all of them, unless the trailer has already given the totals.
fn read_pieces(stream: &mut StreamInput, mut histogram: Option<&mut Histogram>) -> Result<u64> {
    let (piece_len, has_totals) = (stream.coding.piece_len() as u64, stream.totals().is_some());
    let (name, coding, counts_widths) =
        (stream.name.clone(), stream.coding.clone(), histogram.is_some());
    let (mut bit_len, mut next_sample) = (0, 0);
    let next_sampled_piece = |_: &mut ()| {
        while let Some(packed) = stream.next_packed()? {
            let items = packed.piece.items.clone();
            bit_len += packed.bit_len();
            let is_sampled = counts_widths && items.end > next_sample;
            if is_sampled {
                // If the count is unknown, the samples get further apart as the stream goes on.
                let piece_count = stream.item_count().unwrap_or(items.end).div_ceil(piece_len);
                next_sample = items.start + piece_count.div_ceil(SAMPLED_PIECES) * piece_len;
            }
            if has_totals {
                stream.select(ItemRange { start: next_sample, end: None });
            }
            if is_sampled {
                return Ok(Some(packed));
            }
        }
        Ok(None)
    };
    let count = |_: &mut (), packed: PackedPiece| {
        let format = coding.format(&packed.piece.widths);
        width_counts(packed.input(), format, coding.element(), packed.piece.len())
            .map_err(|error| packed.failure(error, &coding).within(&name))
    };
    in_order(vec![(); thread_count(Device::Cpu)], next_sampled_piece, count, |_, counts| {
        histogram.iter_mut().for_each(|histogram| histogram.add(counts));
        Ok(())
    })?;
    Ok(bit_len)
}
