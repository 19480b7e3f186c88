//! Tests of the library's `file` module, which reads and writes `.wb` files.

mod codes;
mod damage;
mod forge;
mod forged;
mod packed;
mod round_trip;

use warpbits::ElementType;
use warpbits::file::{Header, Writer};

/// The header of `u16` values in chunks of 5.
fn small_header(layout: &str) -> Header {
    let header = Header::new(layout.parse().unwrap(), &[ElementType::U16]).unwrap();
    header.with_chunk_len(5).unwrap()
}

fn file_of<T: warpbits::Element>(header: Header, values: &[T]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), header).unwrap();
    writer.write(values).unwrap();
    writer.finish().unwrap()
}

/// None is zero, and no two are the same.
fn counting(count: usize) -> Vec<u16> {
    (1..=count as u16).map(|number| number * 3).collect()
}
