//! `warpbits verify`, which checks a file's checksums, checks that the device decodes it as the
//! reference implementation does, and can measure its error against the original array.

mod comparator;
mod original;

use clap::{Args, ValueHint};
use comparator::Comparator;

use crate::array::Buffer;
use crate::coding::Coding;
use crate::error_stats::ErrorStats;
use crate::failure::{Failure, Result};
use crate::input::Source;
use crate::options::{ArrayOptions, DeviceOption, ReadOptions};
use crate::report::{self, counted};
use crate::stream::{PackedPiece, Part, ReadMode, StreamInput};
use crate::terminal::{self, print};
use crate::worker::Worker;
use warpbits::array::Device;
use warpbits::array::streaming::in_order;

#[derive(Args)]
pub struct Arguments {
    /// The .wb file or the bare stream; - for standard input
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: Source,

    /// The array that it was encoded from, to measure the largest and the RMS error
    #[arg(long, value_name = "ORIGINAL", value_hint = ValueHint::FilePath)]
    against: Option<Source>,

    #[command(flatten)]
    array: ArrayOptions,

    #[command(flatten)]
    device: DeviceOption,

    #[command(flatten)]
    read: ReadOptions,
}

/// The workers and the buffer of one thread.
struct Checker<'a> {
    device: Worker<'a>,
    reference: Worker<'a>,
    original: Buffer,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let inputs: Vec<_> = [&arguments.input].into_iter().chain(&arguments.against).collect();
    arguments.read.sources(&inputs)?;
    if let Some((flag, _)) = arguments.array.flags().first().filter(|_| arguments.against.is_none())
    {
        return Err(Failure::usage(format!(
            "{flag} is that of the original, so it goes with --against"
        )));
    }
    let device = arguments.device.start()?;
    let mut stream = StreamInput::open(&arguments.input, &arguments.read, ReadMode::Salvaging)?;
    let (name, coding) = (stream.name.clone(), stream.coding.clone());
    let original =
        arguments.against.as_ref().map(|source| original::open(source, &arguments.array, &stream));
    let mut original = original.transpose()?;
    let comparator = original.is_some().then(|| Comparator::new(&coding, stream.is_bare()));
    let checker = |device| -> Result<_> {
        Ok(Checker {
            device,
            reference: Worker::new(Device::Cpu, &coding)?,
            original: Buffer::default(),
        })
    };
    let checkers = Worker::for_each_thread(device, &coding)?
        .into_iter()
        .map(checker)
        .collect::<Result<_>>()?;

    stream.start_progress("verifying");
    let read = |checker: &mut Checker<'_>| {
        let part = stream.next()?;
        if let Some(original) = &mut original {
            original::read_matching_items(original, &mut checker.original, &stream, part.as_ref())?;
        }
        Ok(part)
    };
    let work = |checker: &mut Checker<'_>, part| -> Result<_> {
        let Part::Packed(packed) = part else { return Ok(None) };
        check(checker, &packed, &coding, device).map_err(|failure| failure.within(&name))?;
        let measure = |comparator: &Comparator<'_>| {
            comparator.measure(&packed.piece, &checker.original, &checker.device.rows)
        };
        Ok(Some((packed.piece.len() as u64, comparator.as_ref().map(measure))))
    };
    let (mut item_count, mut errors) = (0, ErrorStats::default());
    in_order(checkers, read, work, |_, done| {
        if let Some((count, measured)) = done {
            item_count += count;
            measured.into_iter().for_each(|measured| errors.merge(measured));
        }
        Ok(())
    })?;

    let verdict = match (stream.fault_count(), errors.first_mismatch(&coding), &original) {
        (1.., ..) => Err(Failure::data(format!(
            "{name} is damaged; `decode --salvage` recovers {}",
            counted(item_count, "item")
        ))),
        (_, Some(mismatch), Some(original)) => {
            Err(Failure::data(format!("{name} does not match {}: {mismatch}", original.name)))
        }
        _ => Ok(()),
    };
    let (unread_bits, errors) = (stream.unread_bits(), original.as_ref().map(|_| &errors));
    terminal::end_progress();
    let printed = print_findings(&stream, item_count, unread_bits, device, errors);
    verdict.and(printed)
}

/// Unpacks a piece on the device and with the reference, and checks that the two agree. The values
/// are left in the device's worker.
fn check(
    checker: &mut Checker<'_>,
    packed: &PackedPiece,
    coding: &Coding,
    device: Device,
) -> Result<()> {
    checker.reference.unpack_by_reference(packed)?;
    // Check a code's stored index too: the CPU does not use it, but a GPU depends on it. The
    // element type makes no difference to an index, and f64 suits every field.
    if let Some((layout, kept)) = coding.coded().zip(packed.index.as_ref())
        && warpbits::build_index::<f64>(packed.input(), layout, packed.piece.len())? != *kept
    {
        return Err(packed.damage("its runs are not those of its codes".into()));
    }
    checker.device.unpack(packed)?;
    let (fast, slow) = (&checker.device.rows, &checker.reference.rows);
    if fast[..] == slow[..] {
        return Ok(());
    }
    let position = fast.iter().zip(slow.iter()).take_while(|(fast, slow)| fast == slow).count();
    let index = packed.piece.items.start + (position / coding.row.byte_len()) as u64;
    Err(Failure::data(format!(
        "{device} and the reference disagree at index {index}, which is a fault in warpbits or the hardware"
    )))
}

fn print_findings(
    stream: &StreamInput,
    item_count: u64,
    unread_bits: Option<u64>,
    device: Device,
    errors: Option<&ErrorStats>,
) -> Result<()> {
    let checksums = match (stream.totals(), stream.fault_count()) {
        (_, count @ 1..) => format!("damage in {}", counted(count, "place")),
        (Some(totals), _) => format!("good, in {}", counted(totals.chunk_count, "chunk")),
        (None, _) => "none in a bare stream".into(),
    };
    let values = counted(item_count * stream.coding.field_count() as u64, "value");
    let mut lines = vec![
        ("checksums", checksums),
        ("decoding", format!("{values}, the same on {device} and in the reference")),
    ];
    let unread = |bit_count| format!("{} after the last item", counted(bit_count, "bit"));
    lines.extend(unread_bits.map(|bit_count| ("unread", unread(bit_count))));
    if let Some(errors) = errors {
        lines.extend(errors.lines(&stream.coding));
        lines.push(("error bound", report::bounds(&stream.coding)));
    }
    lines.iter().try_for_each(|(name, finding)| print(format_args!("{name:<15}{finding}")))
}
