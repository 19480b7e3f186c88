//! `warpbits devices`: what `--device` can name.

use std::env::consts::ARCH;

use crate::device::describe_gpus;
use crate::failure::Result;
use crate::report::counted;
use crate::{pipeline, terminal};

pub fn run() -> Result<()> {
    let threads = counted(pipeline::thread_count() as u64, "thread");
    let mut rows = vec![("cpu".to_owned(), format!("{ARCH}, {threads}"))];
    match describe_gpus() {
        Ok(gpus) => rows.extend(gpus),
        Err(reason) => rows.push(("cuda".to_owned(), reason)),
    }
    rows.iter().try_for_each(|(name, about)| terminal::print(format_args!("{name:<8}{about}")))
}
