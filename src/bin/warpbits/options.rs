//! The options that several subcommands share.

use std::num::NonZeroU64;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, ValueEnum, ValueHint};
use warpbits::array::Device;
use warpbits::{Layout, Order, Padding};

use crate::array::{Column, FileFormat, Row, TextOptions};
use crate::failure::{Failure, Result};
use crate::input::Source;

const BARE: &str = "Bare streams";
const TEXT: &str = "Text";

#[derive(Args)]
pub struct DeviceOption {
    /// Where to work: auto, cpu, cuda or cuda:N
    #[arg(long, value_name = "D", default_value = "auto", value_parser = parse_device)]
    device: Device,
}

impl DeviceOption {
    /// Starts the device and returns it, so that one which does not work fails before any input is
    /// read.
    pub fn start(&self) -> Result<Device> {
        Ok(self.device.start().map(|()| self.device)?)
    }
}

fn parse_device(text: &str) -> Result<Device, &'static str> {
    match text {
        // `auto` is the CPU. A GPU takes time to start, and then adds two copies to the same reads
        // and writes, which the CPU keeps up with anyway. docs/command-line.md has the times.
        "auto" => Ok(Device::Cpu),
        _ => text.parse().map_err(|_| "a device is auto, cpu, cuda or cuda:N"),
    }
}

#[derive(Args, Default)]
pub struct FormatOption {
    /// The array's format, where its name does not say
    #[arg(long, value_name = "F", ignore_case = true, value_parser = format_parser())]
    pub format: Option<FileFormat>,
}

fn format_parser() -> impl TypedValueParser<Value = FileFormat> {
    let names = PossibleValuesParser::new(FileFormat::NAMED.map(|(name, _)| name));
    names.try_map(|name| FileFormat::named(&name).ok_or("no such format"))
}

/// How to find the array in a file.
#[derive(Args, Default)]
pub struct ArrayOptions {
    #[command(flatten)]
    pub format: FormatOption,

    /// The array to read from an .npz or .safetensors file that has several
    #[arg(long, value_name = "NAME")]
    pub key: Option<String>,

    /// The columns to read, by name or counted from 1, as in a,b or 2-4 or 3-
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = TEXT)]
    columns: Vec<Column>,

    /// Leave out the first N lines
    #[arg(long, value_name = "N", help_heading = TEXT)]
    skip_rows: Option<u64>,

    /// What an empty cell is read as
    #[arg(long, value_name = "E", ignore_case = true, help_heading = TEXT)]
    empty: Option<EmptyCell>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum EmptyCell {
    Error,
    Nan,
}

impl ArrayOptions {
    pub fn text(&self) -> TextOptions {
        TextOptions {
            is_empty_nan: self.empty == Some(EmptyCell::Nan),
            skipped_lines: self.skip_rows.unwrap_or(0),
            columns: self.columns.clone(),
        }
    }

    /// Lists the options for text that are in effect, each with its value.
    pub fn text_flags(&self) -> Vec<(&'static str, String)> {
        let columns = Vec::from_iter(self.columns.iter().map(Column::to_string));
        let flags = [
            (!columns.is_empty()).then(|| ("--columns", columns.join(","))),
            self.skip_rows.map(|count| ("--skip-rows", count.to_string())),
            (self.empty == Some(EmptyCell::Nan)).then(|| ("--empty", "nan".into())),
        ];
        flags.into_iter().flatten().collect()
    }

    /// Lists all the options that are in effect, each with its value.
    pub fn flags(&self) -> Vec<(&'static str, String)> {
        let format = self.format.format.map(|format| ("--format", format.name().into()));
        let key = self.key.clone().map(|key| ("--key", key));
        format.into_iter().chain(key).chain(self.text_flags()).collect()
    }
}

/// What the bits of a stream mean.
#[derive(Args, Clone)]
pub struct CodingOptions {
    /// The fields of every item, such as u9, bits9, q9:0..1, abs:0.01 or u14,i18
    #[arg(long, value_name = "L", conflicts_with = "widths")]
    pub layout: Option<Layout>,

    /// The element type: u8 to u64, i8 to i64, f16, bf16, f32 or f64; or one a field, as in u8,f32
    #[arg(long, value_name = "T")]
    pub dtype: Option<Row>,

    /// The bit order: lsb (the default) or msb
    #[arg(long, value_name = "O")]
    pub order: Option<Order>,

    /// The value that marks missing data: left out of the data's range, and kept exactly by abs, rel,
    /// lossless and fields with +nan
    #[arg(long, value_name = "V", allow_hyphen_values = true, conflicts_with = "widths")]
    pub fill: Option<f64>,
}

/// What only a bare stream has.
#[derive(Args, Clone)]
#[command(next_help_heading = BARE, group(ArgGroup::new("segmented").requires("pad")))]
pub struct BareOptions {
    /// The stream is bare: no header or checksums, and zeros to the next whole byte
    #[arg(long)]
    pub raw: bool,

    /// A width for each item, in place of a layout: an array of integers, or raw u8
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub widths: Option<Source>,

    /// Pad after every N items, and after the last
    #[arg(long, value_name = "N", group = "segmented")]
    pub segment: Option<NonZeroU64>,

    /// Pad after segments of these lengths: an array of integers, or raw u64
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, group = "segmented")]
    pub segments: Option<Source>,

    /// End each segment on a multiple of P bits, a power of two; with zeros, or as in 8:ones
    #[arg(long, value_name = "P", requires = "segmented")]
    pub pad: Option<Padding>,
}

impl BareOptions {
    /// Lists everything that the command reads: `inputs`, and any files of widths or lengths. It
    /// fails if these options are given without `--raw`, or if two inputs are standard input.
    pub fn sources<'a>(&'a self, inputs: &[&'a Source]) -> Result<Vec<&'a Source>> {
        if !self.raw && (self.widths.is_some() || self.pad.is_some()) {
            let option = if self.pad.is_some() { "segments" } else { "--widths" };
            return Err(Failure::usage(format!("a .wb file cannot have {option}: add --raw")));
        }
        let sources: Vec<_> =
            inputs.iter().copied().chain(&self.widths).chain(&self.segments).collect();
        if sources.iter().filter(|source| matches!(source, Source::Stdin)).count() > 1 {
            return Err(Failure::usage("only one input can be standard input"));
        }
        Ok(sources)
    }

    /// Checks the options of a bare stream in a group layout, and returns its file of scales.
    pub fn check_scales<T>(&self, scales: Option<T>) -> Result<T> {
        if self.pad.is_some() {
            return Err(Failure::usage("a group layout cannot have segments"));
        }
        scales.ok_or_else(|| {
            Failure::usage("a bare stream has only the groups' codes: add --scales FILE")
        })
    }
}

pub fn scales_need_groups() -> Failure {
    Failure::usage("--scales goes with --raw and a group layout, such as mxfp4")
}

/// How to read a stream. A `.wb` file needs none of them.
#[derive(Args, Clone)]
pub struct ReadOptions {
    #[command(flatten)]
    pub bare: BareOptions,

    #[command(flatten)]
    pub coding: CodingOptions,

    /// How many items to read; required when the padding could hold another
    #[arg(long, value_name = "N")]
    pub count: Option<u64>,

    /// The array's shape, which a compact layout needs, as in 100,500,500
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = extent, conflicts_with = "count")]
    pub shape: Option<Vec<u64>>,

    /// The bit at which the first item starts
    #[arg(long, value_name = "K")]
    pub bit_offset: Option<u64>,

    /// The scales of a group layout: an array, or raw binary
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub scales: Option<Source>,

    /// Set by a command that wants no more items than this. It stands in for a count that nothing
    /// else gives, except that the stream may end sooner.
    #[arg(skip)]
    pub max_count: Option<u64>,
}

impl ReadOptions {
    /// Lists everything that the command reads, as [`BareOptions::sources`] does. It also refuses
    /// the options that describe a bare stream, unless `--raw` is given.
    pub fn sources<'a>(&'a self, inputs: &[&'a Source]) -> Result<Vec<&'a Source>> {
        let CodingOptions { layout, dtype, order, fill } = &self.coding;
        let given = [
            ("--layout", layout.is_some()),
            ("--dtype", dtype.is_some()),
            ("--order", order.is_some()),
            ("--fill", fill.is_some()),
            ("--count", self.count.is_some()),
            ("--shape", self.shape.is_some()),
            ("--bit-offset", self.bit_offset.is_some()),
            ("--scales", self.scales.is_some()),
        ];
        match given.into_iter().find(|&(_, is_given)| is_given && !self.bare.raw) {
            None => self.bare.sources(&Vec::from_iter(inputs.iter().copied().chain(&self.scales))),
            Some((option, _)) => Err(Failure::usage(format!(
                "{option} goes with --raw, for a bare stream; a .wb file describes itself"
            ))),
        }
    }
}

/// The value of `--range`. The end is exclusive, and either end may be left out.
#[derive(Clone, Copy)]
pub struct ItemRange {
    pub start: u64,
    pub end: Option<u64>,
}

impl FromStr for ItemRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "a range is two indices, as in 10..20, and either may be left out";
        let index =
            |text: &str| (!text.is_empty()).then(|| text.parse().map_err(|_| FORM)).transpose();
        let (start, end) = text.split_once("..").ok_or(FORM)?;
        let (start, end) = (index(start)?.unwrap_or(0), index(end)?);
        if end.is_some_and(|end| end < start) {
            return Err("the range is reversed: the lower index goes first, as in 10..20");
        }
        Ok(Self { start, end })
    }
}

/// Parses one extent of a `--shape`.
pub fn extent(text: &str) -> std::result::Result<u64, &'static str> {
    text.parse().map_err(|_| "a shape is whole numbers with commas between them, as in 330,360")
}
