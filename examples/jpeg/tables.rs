//! The encoder's tables, and the JPEG header that passes them to a decoder.

use std::array::from_fn;
use std::f64::consts::PI;

use warpbits::gpu::cudarc::driver::DeviceRepr;
use warpbits::{Codeword, PrefixCode, Result};

use crate::RESTART_BLOCKS;

/// `Tables` in `kernel.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tables {
    pub basis: [[f32; 8]; 8],
    pub steps: [u8; 64],
    pub scan_places: [u8; 64],
    pub dc: [Codeword; 256],
    pub ac: [Codeword; 256],
}

// SAFETY: it is plain data, laid out as the kernel's struct is.
unsafe impl DeviceRepr for Tables {}

impl Tables {
    /// The tables of the transform, with no Huffman codes yet.
    pub fn new() -> Self {
        let basis = |wave: usize, i: usize| match wave {
            0 => 0.125f64.sqrt(),
            _ => ((2 * i + 1) as f64 * wave as f64 * PI / 16.0).cos() / 2.0,
        };
        // The scan goes up one diagonal and down the next.
        let scan_key = |i: usize| (i / 8 + i % 8, [i % 8, i / 8][(i / 8 + i % 8) % 2]);
        Self {
            basis: from_fn(|wave| from_fn(|i| basis(wave, i) as f32)),
            steps: from_fn(|i| (6 + 2 * (i / 8) + 3 * (i % 8)) as u8),
            scan_places: from_fn(|i| (0..64).filter(|&j| scan_key(j) < scan_key(i)).count() as u8),
            dc: [Codeword::default(); 256],
            ac: [Codeword::default(); 256],
        }
    }

    /// Adds the best codes for these counts of the DC and the AC symbols.
    pub fn with_codes(self, [dc, ac]: &[[u64; 256]; 2]) -> Result<Self> {
        Ok(Self { dc: codewords(dc)?, ac: codewords(ac)?, ..self })
    }

    /// All of the file before the scan's bits (ITU-T T.81, annex B).
    pub fn header(&self, width: u16, height: u16) -> Vec<u8> {
        let mut steps = [0; 64];
        (0..64).for_each(|i| steps[usize::from(self.scan_places[i])] = self.steps[i]);
        let (width, height) = (width.to_be_bytes(), height.to_be_bytes());
        let segments = [
            (0xdb, [&[0][..], &steps].concat()),
            // 8 bits, and one component with one sample for each pixel.
            (0xc0, [&[8][..], &height, &width, &[1, 1, 0x11, 0]].concat()),
            (0xc4, [huffman_table(0x00, &self.dc), huffman_table(0x10, &self.ac)].concat()),
            (0xdd, (RESTART_BLOCKS as u16).to_be_bytes().to_vec()),
            // The scan has that component, and all 64 coefficients.
            (0xda, vec![1, 1, 0, 0, 63, 0]),
        ];
        let mut header = vec![0xff, 0xd8];
        for (marker, body) in segments {
            header.extend(
                [&[0xff, marker][..], &(body.len() as u16 + 2).to_be_bytes(), &body].concat(),
            );
        }
        header
    }
}

/// JPEG's codes are canonical in the same way as DEFLATE's, but none may be all ones.
fn codewords(counts: &[u64; 256]) -> Result<[Codeword; 256]> {
    let code = PrefixCode::from_counts_without_all_ones(counts, 16)?;
    Ok(from_fn(|symbol| code.codewords()[symbol]))
}

/// How many codes have each length, and then their symbols.
fn huffman_table(name: u8, code: &[Codeword; 256]) -> Vec<u8> {
    let of_length =
        |length| (0..=255).filter(move |&symbol: &u8| code[symbol as usize].length == length);
    let counts = (1..=16).map(|length| of_length(length).count() as u8);
    [name].into_iter().chain(counts).chain((1..=16).flat_map(of_length)).collect()
}
