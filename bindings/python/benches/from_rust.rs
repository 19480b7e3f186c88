//! Times the array layer's calls from Rust, for `calls.py` to compare with the same calls from Python.
//!
//! It takes a device, a layout and a file of raw f32 values, and prints the median seconds of packing
//! and of unpacking into an array that exists.

use std::time::Instant;

use warpbits::ElementType::F32;
use warpbits::array::{self, Array, View};

fn median_seconds<T>(mut call: impl FnMut() -> warpbits::Result<T>) -> warpbits::Result<f64> {
    call()?;
    let (first, mut times) = (Instant::now(), Vec::new());
    while times.len() < 15 || first.elapsed().as_millis() < 200 {
        let start = Instant::now();
        drop(call()?);
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, device, layout, path] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: from_rust DEVICE LAYOUT FILE".into());
    };
    let mut values =
        Array::copy_of(View::from_bytes(&std::fs::read(path)?, &[F32])?, device.parse()?)?;
    let layout = layout.parse()?;
    let packing = median_seconds(|| array::pack(&values, &layout))?;
    let packed = array::pack(&values, &layout)?;
    println!("{packing} {}", median_seconds(|| packed.unpack_into(&mut values))?);
    Ok(())
}
