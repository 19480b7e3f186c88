//! Decoding one adaptive frame. A function here returns `None` if the frame is damaged.

use bitvec::prelude::*;

use super::codes::CodeMap;
use super::{Bits, wrap};
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::frame::{
    BLOCK_VALUES, BlockClass, FRAME_VALUES, GROUP_BLOCKS, GROUP_VALUES, GROUPS, Map, Predictor,
};

/// One decoded value, and the field that it came from. A fill, or the value of a constant frame,
/// has no field of its own. Its width is then 0, and its offset is that of the shared element.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decoded {
    pub pattern: u64,
    pub bit_offset: u64,
    pub width: u32,
    pub field: u64,
}

struct Reader<'a> {
    codec: Codec,
    rest: &'a BitSlice<u8, Lsb0>,
    bit_offset: u64,
}

/// Decodes the frame in `bits`, which starts at `bit_offset` of its stream.
pub(super) fn frame(codec: Codec, bits: &BitSlice<u8>, bit_offset: u64) -> Option<Vec<Decoded>> {
    let mut reader = Reader { codec, rest: bits, bit_offset };
    reader.get(14)?;
    let (short, coded) = (reader.flag()?, reader.flag()?);
    let count = if short { reader.get(16)? as usize } else { FRAME_VALUES };
    if short && !(1..FRAME_VALUES).contains(&count) {
        return None;
    }
    let mut values = if coded { reader.coded()? } else { reader.plain(count)? };
    values.truncate(count);
    reader.rest.is_empty().then_some(values)
}

impl Reader<'_> {
    fn get(&mut self, width: u32) -> Option<u64> {
        let field = self.rest.get(..width as usize)?;
        self.rest = &self.rest[width as usize..];
        self.bit_offset += u64::from(width);
        Some(if width == 0 { 0 } else { field.load_le() })
    }

    fn flag(&mut self) -> Option<bool> {
        Some(self.get(1)? == 1)
    }

    /// Reads a field, and takes it as the value's bit pattern.
    fn field(&mut self, width: u32) -> Option<Decoded> {
        let (bit_offset, field) = (self.bit_offset, self.get(width)?);
        Some(Decoded { pattern: field, bit_offset, width, field })
    }

    /// Reads an element that is stored once for many values.
    fn shared_element(&mut self, width: u32) -> Option<Decoded> {
        Some(Decoded { width: 0, field: 0, ..self.field(width)? })
    }

    fn plain(&mut self, count: usize) -> Option<Vec<Decoded>> {
        let (width, rest) = (self.codec.element.bits(), self.rest.len() as u32);
        if rest == 0 || (rest == width && count > 1) {
            return Some(vec![self.shared_element(rest)?; count]);
        }
        (0..count).map(|_| self.field(width)).collect()
    }

    fn coded(&mut self) -> Option<Vec<Decoded>> {
        let map = *Map::ALL.get(self.get(2)? as usize)?;
        let predictor = *Predictor::ALL.get(self.get(2)? as usize)?;
        let (has_fill, has_literals, sparse) = (self.flag()?, self.flag()?, self.flag()?);
        let (class_bits, base) = (self.get(3)? as u32, self.get(7)?);
        let (seed_bits, more_fills) = (8 * self.get(4)? as u32, self.get(3)?);
        let code_map = CodeMap { codec: self.codec, map, scale: self.get(16)? as u16 };
        let code_bits = self.codec.code_bits();
        if (more_fills != 0 && !has_fill) || seed_bits > code_bits || !code_map.is_valid() {
            return None;
        }
        let mut seed = || Some(wrap(self.get(seed_bits)?.into(), seed_bits));
        let first_seed = seed()?;
        let mut slope = if predictor == Predictor::SecondDelta { seed()? } else { 0 };

        let (mut values, mut code) = (Vec::new(), first_seed);
        for class in self.classes(sparse, base, class_bits)? {
            for _ in 0..BLOCK_VALUES {
                let value = self.field(class.width())?;
                let residual = i128::from(value.field) - i128::from(class.bias());
                slope += residual;
                code = match predictor {
                    Predictor::Constant => first_seed + residual,
                    Predictor::Delta => code + residual,
                    Predictor::SecondDelta => code + slope,
                };
                values.push(Decoded { pattern: code_map.pattern(wrap(code, code_bits)), ..value });
            }
        }

        let width = self.codec.element.bits();
        for _ in 0..u64::from(has_fill) + more_fills {
            let (marks, fill) = (self.mask()?, self.shared_element(width)?);
            marks.iter_ones().for_each(|index| values[index] = fill);
        }
        if has_literals {
            for index in self.mask()?.iter_ones() {
                values[index] = self.field(width)?;
            }
        }
        Some(values)
    }

    /// Reads the class of every block, and the padding after them.
    fn classes(&mut self, sparse: bool, base: u64, class_bits: u32) -> Option<Vec<BlockClass>> {
        let listed = if sparse { self.get(GROUPS as u32)? } else { u64::MAX };
        let mut classes = Vec::new();
        for block in 0..GROUPS * GROUP_BLOCKS {
            let is_listed = listed >> (block / GROUP_BLOCKS) & 1 == 1;
            let class = if is_listed { base + self.get(class_bits)? } else { 0 };
            if class > u64::from(self.codec.code_bits()) + 1 {
                return None;
            }
            classes.push(BlockClass(class as u8));
        }
        self.get(self.rest.len() as u32 % 8)?;
        Some(classes)
    }

    /// Reads a mask, and returns a bit for each of the frame's values.
    fn mask(&mut self) -> Option<Bits> {
        let (full, mixed) = (self.get(GROUPS as u32)?, self.get(GROUPS as u32)?);
        if full & mixed != 0 {
            return None;
        }
        let mut marks = Bits::new();
        for group in 0..GROUPS {
            for _ in 0..GROUP_VALUES {
                marks.push(if mixed >> group & 1 == 1 {
                    self.flag()?
                } else {
                    full >> group & 1 == 1
                });
            }
        }
        Some(marks)
    }
}
