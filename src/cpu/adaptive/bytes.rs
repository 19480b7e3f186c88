//! Fields within one frame's bytes, low bit first.

/// The longest frame that is ever written out: all blocks of 64 bits would be stored plain.
const MAX_FRAME_BYTES: usize = 4 + 8 * 1024;

/// Gathers a frame.
pub(super) struct FrameWriter {
    bytes: [u8; MAX_FRAME_BYTES + size_of::<u128>()],
    bit_len: usize,
    /// The bits of the last byte, if it is not whole.
    pending: u8,
}

impl FrameWriter {
    pub(super) fn new() -> Self {
        Self { bytes: [0; _], bit_len: 0, pending: 0 }
    }

    pub(super) fn clear(&mut self) {
        (self.bit_len, self.pending) = (0, 0);
    }

    /// `field` must fit its width, of up to 64 bits.
    #[inline]
    pub(super) fn put(&mut self, field: u64, width: u32) {
        let (first, used) = (self.bit_len / 8, self.bit_len % 8);
        let window = u128::from(field) << used | u128::from(self.pending);
        self.bytes[first..][..size_of::<u128>()].copy_from_slice(&window.to_le_bytes());
        self.bit_len += width as usize;
        self.pending = (window >> (8 * (self.bit_len / 8 - first))) as u8;
    }

    pub(super) fn pad_to_byte(&mut self) {
        (self.bit_len, self.pending) = (self.bit_len.next_multiple_of(8), 0);
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.bit_len / 8]
    }
}

/// Reads zeros past the frame's end, so that its length need only be checked once.
pub(super) struct FrameReader<'a> {
    bytes: &'a [u8],
    bit_offset: usize,
}

impl<'a> FrameReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, bit_offset: 0 }
    }

    #[inline]
    pub(super) fn get(&mut self, width: u32) -> u64 {
        let rest = self.bytes.get(self.bit_offset / 8..).unwrap_or_default();
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut window = [0; size_of::<u128>()];
            window[..rest.len()].copy_from_slice(rest);
            window
        });
        let field = u128::from_le_bytes(window) >> (self.bit_offset % 8) & ((1 << width) - 1);
        self.bit_offset += width as usize;
        field as u64
    }

    pub(super) fn skip_to_byte(&mut self) {
        self.bit_offset = self.bit_offset.next_multiple_of(8);
    }

    /// The bytes not yet read, unless reading has passed the end.
    pub(super) fn rest(&self) -> Option<&'a [u8]> {
        self.bytes.get(self.bit_offset / 8..)
    }
}
