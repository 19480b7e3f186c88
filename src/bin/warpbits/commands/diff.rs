//! `warpbits diff`: the first field where two streams differ.

use std::collections::VecDeque;

use clap::{Args, ValueHint};
use warpbits::{BitReader, Order};

use crate::array::shape_text;
use crate::device::{Device, Worker};
use crate::failure::{Failure, Result};
use crate::input::Source;
use crate::options::{DeviceOption, ReadOptions};
use crate::report::{counted, exact};
use crate::stream::{Block, Coding, Field, Manner, StreamInput};
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// A .wb file or a bare stream; - for standard input
    #[arg(value_name = "A", value_hint = ValueHint::FilePath)]
    a: Source,

    /// The other
    #[arg(value_name = "B", value_hint = ValueHint::FilePath)]
    b: Source,

    #[command(flatten)]
    device: DeviceOption,

    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let sources = arguments.read.sources(&[&arguments.a, &arguments.b])?;
    if sources[2..].iter().any(|source| !source.path().is_some_and(|path| path.is_file())) {
        return Err(Failure::usage(
            "widths and lengths are read for each stream, so they must be in files",
        ));
    }
    let device = Device::open(arguments.device.device)?;
    let open = |source| StreamInput::open(source, &arguments.read, Manner::Comparing);
    let (a, b) = (open(&arguments.a)?, open(&arguments.b)?);
    terminal::end_progress();
    let codings = [a.coding.clone(), b.coding.clone()];
    let (mut a, mut b) = (Side::new(a, &codings[0], &device)?, Side::new(b, &codings[1], &device)?);

    let mut findings = header_differences(&a.stream, &b.stream);
    let is_alike = findings.is_empty();
    let difference = first_difference(&mut a, &mut b, is_alike)?;
    let same = format!("the same {}", counted(a.field_count, "value"));
    if is_alike && difference.is_none() {
        return terminal::print(format_args!(
            "{} and {} have {same}",
            a.stream.name, b.stream.name
        ));
    }
    findings.push(difference.unwrap_or(format!("otherwise they have {same}")));
    match terminal::print(findings.join("\n")) {
        Err(failure @ Failure::Data(_)) => Err(failure),
        _ => Err(Failure::Found),
    }
}

fn header_differences(a: &StreamInput, b: &StreamInput) -> Vec<String> {
    let facts = |stream: &StreamInput| {
        let (coding, header) = (&stream.coding, stream.coding.header.as_ref());
        let shape = stream.shape().filter(|_| !a.is_bare() && !b.is_bare());
        [
            ("layouts", coding.layout().map(ToString::to_string)),
            ("bit orders", Some(coding.order.to_string())),
            ("element types", Some(coding.row.to_string())),
            ("shapes", shape.map(|shape| shape_text(&coding.row.full_shape(&shape)))),
            ("fill values", header.map(|header| header.fill().map_or("none".into(), exact))),
        ]
    };
    let describe = |((what, of_a), (_, of_b)): ((_, Option<String>), (_, Option<String>))| {
        let (of_a, of_b) = of_a.zip(of_b).filter(|(of_a, of_b)| of_a != of_b)?;
        Some(format!("the {what} differ: {of_a} in {}, and {of_b} in {}", a.name, b.name))
    };
    facts(a).into_iter().zip(facts(b)).filter_map(describe).collect()
}

/// `is_alike` if the same bits mean the same in both.
fn first_difference(a: &mut Side<'_>, b: &mut Side<'_>, is_alike: bool) -> Result<Option<String>> {
    // Bits that belong to no field are reported only if every field is the same.
    let mut stray_bit = None;
    let layouts = [a.coding, b.coding].map(|coding| coding.layout().map(ToString::to_string));
    let has_same_codes = layouts[0] == layouts[1] && a.coding.row == b.coding.row;
    loop {
        if a.fields.is_empty() && b.fields.is_empty() {
            let blocks = (a.stream.next_block()?, b.stream.next_block()?);
            if let (Some(of_a), Some(of_b)) = &blocks
                && is_alike
                && of_a.batch == of_b.batch
            {
                let Some(bit) = first_other_bit(of_a, of_b, a.coding.order) else {
                    a.field_count += (of_a.batch.len() * a.coding.field_count()) as u64;
                    continue;
                };
                stray_bit.get_or_insert(bit);
            }
            a.load(blocks.0)?;
            b.load(blocks.1)?;
        }
        match (a.next()?, b.next()?) {
            (Some(of_a), Some(of_b)) => {
                if !is_same(&of_a, &of_b, has_same_codes) {
                    let width = a.stream.name.chars().count().max(b.stream.name.chars().count());
                    let (index, of_a, of_b) =
                        (of_a.index(a.coding), a.describe(&of_a, width), b.describe(&of_b, width));
                    return Ok(Some(format!(
                        "the first difference is at index {index}:\n{of_a}\n{of_b}"
                    )));
                }
            }
            (Some(field), None) => return Ok(Some(a.outlasts(b, &field))),
            (None, Some(field)) => return Ok(Some(b.outlasts(a, &field))),
            (None, None) => {
                let between = if a.coding.is_adaptive() {
                    "their frames differ"
                } else {
                    "the padding differs"
                };
                return Ok(stray_bit.map(|bit| {
                    format!("every field is the same, but {between} at bit offset {bit}")
                }));
            }
        }
    }
}

/// In different layouts or types only the values can be compared.
fn is_same(a: &Field, b: &Field, has_same_codes: bool) -> bool {
    if has_same_codes {
        return (a.bits.width, a.bits.code, a.value) == (b.bits.width, b.bits.code, b.value);
    }
    match (a.value.integer(), b.value.integer()) {
        (Some(a), Some(b)) => a == b,
        _ => {
            let (a, b) = (a.value.to_f64(), b.value.to_f64());
            a == b || (a.is_nan() && b.is_nan())
        }
    }
}

/// The offset in `a`'s stream of the first bit at which two blocks differ.
fn first_other_bit(a: &Block, b: &Block, order: Order) -> Option<u64> {
    if a.start_bit == b.start_bit && a.stream == b.stream {
        return None;
    }
    let (mut of_a, mut of_b) = (BitReader::new(a.input(), order), BitReader::new(b.input(), order));
    let mut width = 64;
    loop {
        let (bit_offset, mut next_a, mut next_b) = (of_a.bit_offset(), of_a.clone(), of_b.clone());
        match (next_a.get(width), next_b.get(width)) {
            (Ok(bits_a), Ok(bits_b)) if bits_a == bits_b => (of_a, of_b) = (next_a, next_b),
            _ if width > 1 => width = 1,
            (Err(_), Err(_)) => return None,
            _ => return Some(a.origin_bit + bit_offset),
        }
    }
}

struct Side<'a> {
    stream: StreamInput,
    coding: &'a Coding,
    worker: Worker<'a>,
    fields: VecDeque<Field>,
    /// The fields that have been compared.
    field_count: u64,
}

impl<'a> Side<'a> {
    fn new(stream: StreamInput, coding: &'a Coding, device: &Device) -> Result<Self> {
        Ok(Self {
            stream,
            coding,
            worker: device.worker(coding)?,
            fields: VecDeque::new(),
            field_count: 0,
        })
    }

    fn load(&mut self, block: Option<Block>) -> Result<()> {
        let fields =
            block.map_or(Ok(Vec::new()), |block| block.fields(self.coding, &mut self.worker));
        self.fields = fields.map_err(|failure| failure.within(&self.stream.name))?.into();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Field>> {
        while self.fields.is_empty() {
            let Some(block) = self.stream.next_block()? else { return Ok(None) };
            self.load(Some(block))?;
        }
        self.field_count += 1;
        Ok(self.fields.pop_front())
    }

    fn describe(&self, field: &Field, name_width: usize) -> String {
        let (name, offset, value) = (&self.stream.name, field.bits.bit_offset, field.value);
        let (bits, code) = (field.binary(), field.code());
        format!(
            "  {name:name_width$}  bit offset {offset}, bits {bits}, code {code}, value {value}"
        )
    }

    fn outlasts(&self, shorter: &Self, field: &Field) -> String {
        let (name, index) = (&shorter.stream.name, field.index(self.coding));
        format!(
            "the first difference is at index {index}, before which {name} ends:\n{}",
            self.describe(field, 0)
        )
    }
}
