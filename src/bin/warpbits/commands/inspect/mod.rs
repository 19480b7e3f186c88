//! `warpbits inspect`: a stream's header and sizes.

mod histogram;
mod json;
mod table;

use clap::{Args, ValueHint};
use histogram::Histogram;
use warpbits::cpu_internals::width_counts;

use crate::coding::Coding;
use crate::failure::Result;
use crate::input::Source;
use crate::options::{ItemRange, ReadOptions};
use crate::stream::{Block, ReadMode, StreamInput};
use crate::terminal;
use crate::worker::thread_count;
use warpbits::array::Device;
use warpbits::array::streaming::in_order;

/// Counting widths takes about as long as decoding, so a longer stream gives only this many blocks to its histogram.
const SAMPLED_BLOCKS: u64 = 64;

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

struct Facts {
    coding: Coding,
    shape: Vec<u64>,
    item_count: u64,
    bit_len: u64,
    byte_len: u64,
    /// A bare stream has none, nor chunks.
    version: Option<u32>,
    chunk_count: Option<u64>,
    /// Only if widths vary.
    histogram: Option<Histogram>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.read.sources(&[&arguments.input])?;
    let mut stream = StreamInput::open(&arguments.input, &arguments.read, ReadMode::Strict)?;
    match gather(&mut stream) {
        Ok(facts) if arguments.json => terminal::print(json::object(&facts)),
        Ok(facts) => terminal::print(table::whole(&facts)),
        Err(failure) => {
            // The header is sound, and says what the damaged file was.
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

fn gather(stream: &mut StreamInput) -> Result<Facts> {
    stream.read_ahead()?;
    let coding = stream.coding.clone();
    let varies = coding.layout().is_none_or(|layout| layout.bits_per_item().is_none());
    let mut histogram = varies.then(Histogram::default);
    let needs_blocks = varies || stream.totals().is_none();
    let bit_len = if needs_blocks { read_blocks(stream, histogram.as_mut())? } else { 0 };
    let (totals, item_count) = (stream.totals(), stream.item_count().unwrap_or_default());
    Ok(Facts {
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

/// Gives the bits in the blocks that it reads: all of them, unless a trailer has the totals.
fn read_blocks(stream: &mut StreamInput, mut histogram: Option<&mut Histogram>) -> Result<u64> {
    let (batch_len, has_totals) = (stream.coding.batch_len() as u64, stream.totals().is_some());
    let (name, coding, counts_widths) =
        (stream.name.clone(), stream.coding.clone(), histogram.is_some());
    let (mut bit_len, mut next_sample) = (0, 0);
    let next_sampled_block = |_: &mut ()| {
        while let Some(block) = stream.next_block()? {
            let items = block.batch.items.clone();
            bit_len += block.bit_len();
            let is_sampled = counts_widths && items.end > next_sample;
            if is_sampled {
                // With no count, the samples thin out as the stream goes on.
                let block_count = stream.item_count().unwrap_or(items.end).div_ceil(batch_len);
                next_sample = items.start + block_count.div_ceil(SAMPLED_BLOCKS) * batch_len;
            }
            if has_totals {
                stream.select(ItemRange { start: next_sample, end: None });
            }
            if is_sampled {
                return Ok(Some(block));
            }
        }
        Ok(None)
    };
    let count = |_: &mut (), block: Block| {
        let format = coding.format(&block.batch.widths);
        width_counts(block.input(), format, coding.element(), block.batch.len())
            .map_err(|error| block.failure(error, &coding).within(&name))
    };
    in_order(vec![(); thread_count(Device::Cpu)], next_sampled_block, count, |_, counts| {
        histogram.iter_mut().for_each(|histogram| histogram.add(counts));
        Ok(())
    })?;
    Ok(bit_len)
}
