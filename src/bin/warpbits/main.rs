//! The `warpbits` utility, which packs arrays into bit streams, unpacks them, and inspects streams.
//!
//! The commands work through their input one *piece* at a time, so that it need not fit in memory.
//! A piece is a chunk of a `.wb` file, or a stretch of similar size in a bare stream. A *bare
//! stream* is the packed bits alone, with no header or checksums.

mod array;
mod array_input;
mod array_output;
mod coding;
mod commands;
mod error_stats;
mod failure;
mod fill_warnings;
mod help;
mod ineffective_options;
mod input;
mod listing;
mod options;
mod output;
mod report;
mod stream;
mod terminal;
mod worker;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use commands::{compare, decode, devices, diff, dump, encode, inspect, verify};
use failure::{Failure, Result};

/// Packs arrays into dense bit streams, and unpacks them, on a CPU or a GPU
#[derive(Parser)]
#[command(name = "warpbits", version, after_help = help::MAIN)]
enum Command {
    /// Pack an array into a .wb file, or a bare stream
    #[command(visible_alias = "pack", after_help = help::ENCODE)]
    Encode(encode::Arguments),
    /// Unpack a .wb file, or a bare stream, into an array
    #[command(visible_alias = "unpack", after_help = help::DECODE)]
    Decode(decode::Arguments),
    /// Try layouts on an array, and print the size, error and speed of each
    #[command(after_help = help::COMPARE)]
    Compare(compare::Arguments),
    /// Show a file's header and sizes
    #[command(after_help = help::INSPECT)]
    Inspect(inspect::Arguments),
    /// List each field's offset, width, bits, code and value
    #[command(after_help = help::DUMP)]
    Dump(dump::Arguments),
    /// Check a file, and measure its error against the original
    #[command(after_help = help::VERIFY)]
    Verify(verify::Arguments),
    /// Name the first field where two streams differ
    #[command(after_help = help::DIFF)]
    Diff(diff::Arguments),
    /// List the devices that --device can name
    Devices,
    /// Print a completion script for a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions { shell: Shell },
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Encode(arguments) => encode::run(&arguments),
        Command::Decode(arguments) => decode::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Dump(arguments) => dump::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Devices => devices::run(),
        Command::Completions { shell } => print_completions(shell),
    };
    terminal::end_progress();
    let (status, message) = match outcome {
        Ok(()) | Err(Failure::ClosedPipe) => return ExitCode::SUCCESS,
        Err(Failure::Found) => return ExitCode::from(1),
        Err(Failure::Data(message)) => (1, message),
        Err(Failure::Usage(message)) => (2, message),
    };
    terminal::note(format_args!("error: {message}"));
    ExitCode::from(status)
}

fn print_completions(shell: Shell) -> Result<()> {
    // Generate into memory first, because the generator panics if writing to its output fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "warpbits", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())
}
