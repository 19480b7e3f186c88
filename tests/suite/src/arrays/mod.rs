//! Tests of the `array` module, with the data and the work on one device. Its streams and files
//! must be the same as those that the typed calls make on the CPU.

mod compact;
mod files;
mod groups;
mod packing;
mod parts;
mod streaming;

use libtest_mimic::Trial;
use warpbits::array::{Array, Device, View};
use warpbits::{ElementType, Layout, Result};

type Test = fn(Device) -> Result<()>;

pub fn trials(device: Device) -> Vec<Trial> {
    let trial = |&(name, test): &(&str, Test)| {
        Trial::test(format!("arrays::{name}"), move || Ok(test(device)?))
    };
    [packing::TESTS, parts::TESTS, files::TESTS, compact::TESTS, groups::TESTS, streaming::TESTS]
        .into_iter()
        .flatten()
        .map(trial)
        .collect()
}

/// One layout of each format and of each kind of fitting, for values from 0 to 100.
const FLOAT_LAYOUTS: [&str; 8] =
    ["u7", "q9", "e5m3", "u7/rice4", "q6/huffman", "abs:0.01", "rel:1e-3", "lossless"];

fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

/// A noisy wave that stays between 0 and 100.
fn wave(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|index| 49.0 + 48.0 * (index as f32 / 300.0).sin() + rng.f32()).collect()
}

/// The array's bytes, wherever it lies.
fn bytes_of(array: &Array) -> Result<Vec<u8>> {
    Ok(Array::copy_of(array, Device::Cpu)?.as_bytes()?.to_vec())
}

fn on_device(bytes: &[u8], elements: &[ElementType], device: Device) -> Result<Array> {
    Array::copy_of(View::from_bytes(bytes, elements)?, device)
}
