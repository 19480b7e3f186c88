//! `warpbits devices`: what `--device` can name.

use std::env::consts::ARCH;
use std::io::{self, Write};

use crate::device::describe_gpus;
use crate::failure::{Failure, Result};

pub fn run() -> Result<()> {
    let mut rows = vec![("cpu".to_owned(), ARCH.to_owned())];
    match describe_gpus() {
        Ok(gpus) => rows.extend(gpus),
        Err(reason) => rows.push(("cuda".to_owned(), reason)),
    }
    rows.iter()
        .try_for_each(|(name, description)| writeln!(io::stdout(), "{name:<8}{description}"))
        .map_err(|error| Failure::writing("standard output", error))
}
