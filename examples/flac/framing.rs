//! Writes the headers and checksums around the subframes of a FLAC file (RFC 9639) that has one
//! channel of 16-bit samples at 44.1 kHz.

use warpbits::{BitWriter, Order, Result, Stream};

use crate::FRAME;

/// Each segment of `subframes` becomes a frame.
pub fn file(count: usize, subframes: &Stream, offsets: &[u64]) -> Result<Vec<u8>> {
    // The only block of metadata. The frames' sizes in bytes and the samples' MD5 are left unknown.
    let block = [(u32::from_be_bytes(*b"fLaC").into(), 32), (0x80, 8), (34, 24)];
    let sizes = [(FRAME as u64, 16), (FRAME as u64, 16), (0, 48)];
    let sound = [(44_100, 20), (0, 3), (15, 5), (count as u64, 36), (0, 64), (0, 64)];
    let mut writer = BitWriter::new(Order::Msb);
    for (value, width) in block.into_iter().chain(sizes).chain(sound) {
        writer.put(value, width)?;
    }

    let mut file = writer.finish().into_bytes();
    for (number, ends) in offsets.windows(2).enumerate() {
        // The sync code, a size in 16 bits after the number, 44.1 kHz, one channel, 16 bits.
        let mut frame = vec![0xff, 0xf8, 0x79, 0x08];
        // Numbers are coded as UTF-8 is, which serves up to its surrogates: 85 minutes.
        let letter = char::from_u32(number as u32).expect("at most 55,296 frames");
        frame.extend(letter.to_string().bytes());
        frame.extend((FRAME.min(count - number * FRAME) as u16 - 1).to_be_bytes());
        frame.push(crc(&frame, 0x0700).to_be_bytes()[0]);
        frame.extend(&subframes.as_bytes()[ends[0] as usize / 8..ends[1] as usize / 8]);
        frame.extend(crc(&frame, 0x8005).to_be_bytes());
        file.extend(frame);
    }
    Ok(file)
}

/// A polynomial of 8 bits goes in the upper byte, and so does its result.
fn crc(bytes: &[u8], polynomial: u16) -> u16 {
    let shift = |crc: u16, _| (crc << 1) ^ ((crc >> 15) * polynomial);
    bytes.iter().fold(0, |crc, &byte| (0..8).fold(crc ^ (u16::from(byte) << 8), shift))
}
