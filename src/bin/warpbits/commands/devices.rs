//! `warpbits devices`, which lists the devices that `--device` can name.

use std::env::consts::ARCH;

use warpbits::array::Device;

use crate::failure::Result;
use crate::report::counted;
use crate::{terminal, worker};

pub fn run() -> Result<()> {
    let threads = counted(worker::thread_count(Device::Cpu) as u64, "thread");
    let mut rows = vec![("cpu".to_owned(), format!("{ARCH}, {threads}"))];
    match Device::gpus() {
        Ok(gpus) => rows.extend(gpus.into_iter().map(|(gpu, about)| (gpu.to_string(), about))),
        Err(reason) => rows.push(("cuda".to_owned(), reason.to_string())),
    }
    rows.iter().try_for_each(|(name, about)| terminal::print(format_args!("{name:<8}{about}")))
}
