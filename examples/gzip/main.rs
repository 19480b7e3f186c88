//! Writes a gzip file with the library's own kernels. It has one dynamic Huffman block, which holds
//! only literals.
//!
//! `cargo run --example gzip -- example.gz input.txt` saves the file and its input.

#[path = "../common/mod.rs"]
mod common;

use warpbits::gpu::Gpu;
use warpbits::{
    BitWriter, ElementType, Layout, Order, Output, Padding, PrefixCode, Result, Stream,
};

const END_OF_BLOCK: usize = 256;

fn main() -> Result<()> {
    // Letters that halve in frequency, so that the rarest need DEFLATE's limit of 15 bits.
    let (mut rng, letters) = (fastrand::Rng::with_seed(1), b" etaoinshrdlcumwfgypbvk\nxjqz,.;!?");
    let letter = |_| letters[rng.u32(..).leading_zeros() as usize];
    let text: Vec<u8> = (0..1_000_003).map(letter).chain(0..=255).collect();
    common::save(&text, on_cpu(&text)?, on_gpu(&text))
}

fn on_cpu(text: &[u8]) -> Result<Vec<u8>> {
    let code = literal_code(warpbits::histogram(text, &Layout::unsigned(8)?)?)?;
    let (layout, header) = (literal_layout(&code)?, header(&code)?);

    let start = header.bit_len();
    let mut bytes = header.into_bytes();
    bytes.resize((start + layout.max_bits(ElementType::U16, text.len())).div_ceil(8) as usize, 0);
    let end = warpbits::pack_into(text, &layout, Output::new(&mut bytes).at(start))?;
    finish(Stream::new(bytes, end)?, &code, text)
}

fn on_gpu(text: &[u8]) -> Result<Vec<u8>> {
    let gpu = Gpu::new(0)?;
    let on_device = gpu.cuda_stream().clone_htod(text)?;
    let code = literal_code(gpu.histogram(&on_device, &Layout::unsigned(8)?)?)?;
    let (layout, header) = (literal_layout(&code)?, header(&code)?);

    // The header ends inside a byte, and the GPU carries on from that bit.
    let mut stream = gpu.alloc(header.bit_len() + layout.max_bits(ElementType::U16, text.len()))?;
    stream.upload(&header)?;
    gpu.packer(&layout, text.len())?.pack(&on_device, stream.resume())?;
    finish(stream.download()?, &code, text)
}

fn literal_code(mut counts: Vec<u64>) -> Result<PrefixCode> {
    // The symbol after the 256 literals ends the block.
    counts.push(1);
    PrefixCode::from_counts(&counts, 15)
}

fn literal_layout(code: &PrefixCode) -> Result<Layout> {
    Layout::unsigned(8)?
        .with_prefix_code(PrefixCode::from_codewords(&code.codewords()[..END_OF_BLOCK])?)
}

/// The headers of the file (RFC 1952) and of its block (RFC 1951), which holds the code's lengths.
fn header(code: &PrefixCode) -> Result<Stream> {
    // The one distance code has no length, since there are no matches.
    let lengths: Vec<_> = code.codewords().iter().map(|word| word.length).chain([0]).collect();
    let mut counts = [0; 19];
    lengths.iter().for_each(|&length| counts[length as usize] += 1);
    let length_code = PrefixCode::from_counts(&counts, 7)?;

    let mut writer = BitWriter::new(Order::Lsb);
    // DEFLATE, no flags, no time, no hint, any system.
    let file = [(0x8b1f, 16), (8, 8), (0, 8), (0, 32), (0, 8), (255, 8)];
    // The last block, dynamic, with 257 literal codes, 1 distance code and 19 length codes.
    let block = [(1, 1), (2, 2), (0, 5), (0, 5), (15, 4)];
    for (value, width) in file.into_iter().chain(block) {
        writer.put(value, width)?;
    }
    for symbol in [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15] {
        writer.put(length_code.codewords()[symbol].length.into(), 3)?;
    }
    for length in lengths {
        writer.put_codeword(length_code.codewords()[length as usize])?;
    }
    Ok(writer.finish())
}

fn finish(stream: Stream, code: &PrefixCode, text: &[u8]) -> Result<Vec<u8>> {
    let mut writer = BitWriter::append_to(stream, Order::Lsb);
    writer.put_codeword(code.codewords()[END_OF_BLOCK])?;
    writer.pad(Padding::BYTE);
    writer.put(crc32fast::hash(text).into(), 32)?;
    writer.put(text.len() as u64 % (1 << 32), 32)?;
    Ok(writer.finish().into_bytes())
}
