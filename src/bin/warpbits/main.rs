//! The `warpbits` utility: arrays to bit streams, and back.

mod array;
mod count;
mod decode;
mod device;
mod devices;
mod element;
mod encode;
mod failure;
mod input;
mod options;
mod output;
mod packing;
mod row;

use std::process::ExitCode;

use clap::Parser;

/// Packs arrays into dense bit streams, and unpacks them, on a CPU or a GPU
#[derive(Parser)]
#[command(name = "warpbits", version)]
#[command(after_help = "Exit status: 0 done, 1 bad data, 2 bad usage.")]
enum Command {
    /// Pack an array into a bit stream
    Encode(encode::Arguments),
    /// Unpack a bit stream into an array
    Decode(decode::Arguments),
    /// List the devices that --device can name
    Devices,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Encode(arguments) => encode::run(&arguments),
        Command::Decode(arguments) => decode::run(&arguments),
        Command::Devices => devices::run(),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
