//! A helper that builds a file section by section, following `docs/file-format.md`. Its checksums
//! are always right, so a test can make anything else wrong. The `file` fuzz target uses it too.

#[derive(Default)]
pub struct Forge {
    pub bytes: Vec<u8>,
    key: u32,
    /// The checked bytes of every head.
    heads: Vec<u8>,
    pub index: Vec<u8>,
    chunk_start: u64,
    pub chunk_count: u64,
    pub item_count: u64,
    bit_len: u64,
}

fn crc_after(before: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(before);
    hasher.update(bytes);
    hasher.finalize()
}

impl Forge {
    pub fn new(header: &[u8]) -> Self {
        let bytes = b"\x89WBS\r\n\x1a\n\x01\0\0\0".to_vec();
        let mut forge = Self { key: crc32fast::hash(&bytes), bytes, ..Self::default() };
        forge.section(*b"HEAD", header);
        forge.key = crc_after(forge.key, &forge.heads);
        forge.chunk_start = forge.bytes.len() as u64;
        forge
    }

    pub fn section(&mut self, tag: [u8; 4], body: &[u8]) -> &mut Self {
        self.claim(tag, 0, 8 * body.len() as u64, body)
    }

    /// A section whose head need not tell the truth.
    pub fn claim(&mut self, tag: [u8; 4], item_count: u32, bit_len: u64, body: &[u8]) -> &mut Self {
        let numbers = [bit_len, self.chunk_count].map(u64::to_le_bytes).concat();
        let head =
            [&tag[..], &item_count.to_le_bytes(), &numbers, &crc32fast::hash(body).to_le_bytes()]
                .concat();
        self.bytes.extend([&head[..], &crc_after(self.key, &head).to_le_bytes(), body].concat());
        self.heads.extend(head);
        self
    }

    pub fn chunk(&mut self, item_count: u32, bit_len: u64, body: &[u8]) -> &mut Self {
        self.index.extend([self.chunk_start, self.bit_len].map(u64::to_le_bytes).concat());
        self.claim(*b"DATA", item_count, bit_len, body);
        self.chunk_start = self.bytes.len() as u64;
        self.chunk_count = self.chunk_count.wrapping_add(1);
        self.item_count = self.item_count.wrapping_add(item_count.into());
        self.bit_len = self.bit_len.wrapping_add(bit_len);
        self
    }

    pub fn finish(&mut self) -> Vec<u8> {
        let index_offset = self.bytes.len() as u64;
        self.section(*b"INDX", &self.index.clone());
        let numbers = [self.item_count, self.bit_len, index_offset].map(u64::to_le_bytes).concat();
        let trailer = [&numbers[..], &crc32fast::hash(&self.heads).to_le_bytes()].concat();
        self.section(*b"TAIL", &trailer).bytes.clone()
    }
}
