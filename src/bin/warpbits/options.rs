//! The options that several subcommands share.

use std::num::NonZeroUsize;

use clap::{ArgGroup, Args};
use warpbits::{Layout, Order, Padding};

use crate::device::Choice;
use crate::failure::{Failure, Result};
use crate::input::Source;

#[derive(Args)]
pub struct RunOptions {
    /// Where to work: auto (the CPU), cpu, cuda or cuda:N
    #[arg(long, value_name = "D", default_value = "auto")]
    pub device: Choice,

    /// Replace output files that exist
    #[arg(long)]
    pub force: bool,
}

/// What the bits of a stream mean.
#[derive(Args)]
#[command(group(ArgGroup::new("segmented").requires("pad")))]
pub struct StreamOptions {
    /// The stream is bare: no header, and zeros to the next whole byte
    #[arg(long)]
    pub raw: bool,

    /// The fields of every item, such as u9, bits9, e5m3, q9:0..1, fix16:0.0001 or u14,i18
    #[arg(long, value_name = "L", conflicts_with = "widths")]
    pub layout: Option<Layout>,

    /// A width for each item: an integer .npy file, or raw u8
    #[arg(long, value_name = "FILE")]
    pub widths: Option<Source>,

    /// The bit order: lsb or msb
    #[arg(long, value_name = "O", default_value_t)]
    pub order: Order,

    /// Pad after every N items, and after the last
    #[arg(long, value_name = "N", group = "segmented")]
    pub segment: Option<NonZeroUsize>,

    /// Pad after segments of these lengths: an integer .npy file, or raw u64
    #[arg(long, value_name = "FILE", group = "segmented")]
    pub segments: Option<Source>,

    /// End each segment on a multiple of 1, 8 or 32 bits; with zeros, or as in 8:ones
    #[arg(long, value_name = "P", requires = "segmented")]
    pub pad: Option<Padding>,
}

impl StreamOptions {
    pub fn require_raw(&self) -> Result<()> {
        if !self.raw {
            return Err(Failure::usage("only bare streams are supported: add --raw"));
        }
        Ok(())
    }

    /// Everything that a command on `input` reads.
    pub fn sources<'a>(&'a self, input: &'a Source) -> Result<Vec<&'a Source>> {
        let sources: Vec<_> =
            [input].into_iter().chain(&self.widths).chain(&self.segments).collect();
        if sources.iter().filter(|source| matches!(source, Source::Stdin)).count() > 1 {
            return Err(Failure::usage("only one input can be standard input"));
        }
        Ok(sources)
    }
}
