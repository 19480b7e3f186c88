//! The table of classes, and the blocks of residuals that follow it.

use std::array::from_fn;

use super::bytes::{FrameReader, FrameWriter};
use super::code::Code;
use super::convert::Frame;
use super::header::Header;
use super::mask::Mask;
use crate::layout::adaptive::frame::{BLOCK_VALUES, BlockClass, GROUP_BLOCKS, GROUPS};

type Classes = [[BlockClass; GROUP_BLOCKS]; GROUPS];

pub(super) struct Table {
    classes: Classes,
    /// In a sparse table, a bit for each group that has a class other than zero.
    pub listed: Option<u32>,
    pub base_class: u8,
    pub class_bits: u32,
}

impl Table {
    pub(super) fn new<C: Code>(residuals: &Frame<C>) -> Self {
        let blocks = residuals.as_chunks::<BLOCK_VALUES>().0;
        let classes: Classes =
            from_fn(|group| from_fn(|block| C::class_of(&blocks[group * GROUP_BLOCKS + block])));
        let live = Mask::of(&classes, |group| group != [BlockClass(0); GROUP_BLOCKS]).0[0];
        let [dense, sparse] = [None, Some(live)].map(|listed| {
            let table = Self { classes, listed, base_class: 0, class_bits: 0 };
            let base_class = table.entries().min().unwrap_or(0);
            let spread = table.entries().max().unwrap_or(0) - base_class;
            Self { base_class, class_bits: u8::BITS - spread.leading_zeros(), ..table }
        });
        if sparse.table_bits() < dense.table_bits() { sparse } else { dense }
    }

    fn entries(&self) -> impl Iterator<Item = u8> {
        let groups = (0..GROUPS).filter(|group| self.listed.unwrap_or(u32::MAX) >> group & 1 == 1);
        groups.flat_map(|group| self.classes[group]).map(|class| class.0)
    }

    fn table_bits(&self) -> u32 {
        let groups = self.listed.unwrap_or(u32::MAX).count_ones();
        self.listed.map_or(0, |_| 32) + groups * GROUP_BLOCKS as u32 * self.class_bits
    }

    pub(super) fn is_all_zero(&self) -> bool {
        self.classes == Classes::default()
    }

    /// The bytes of the table and the blocks.
    pub(super) fn byte_len(&self) -> usize {
        let block_bytes: u32 = self.classes.as_flattened().iter().map(|class| class.width()).sum();
        (self.table_bits().div_ceil(8) + block_bytes) as usize
    }

    pub(super) fn write<C: Code>(&self, residuals: &Frame<C>, writer: &mut FrameWriter) {
        self.listed.into_iter().for_each(|listed| writer.put(listed.into(), 32));
        self.entries()
            .for_each(|class| writer.put((class - self.base_class).into(), self.class_bits));
        writer.pad_to_byte();
        for (class, block) in self.classes.as_flattened().iter().zip(residuals.chunks(BLOCK_VALUES))
        {
            for residual in block {
                writer.put(residual.plus(C::of(class.bias())).pattern(), class.width());
            }
        }
    }
}

/// Reads a table and its blocks. `None` if a class is wider than the codes.
pub(super) fn read<C: Code>(
    header: Header,
    reader: &mut FrameReader<'_>,
    residuals: &mut Frame<C>,
) -> Option<()> {
    let listed = if header.sparse { reader.get(32) } else { u64::MAX };
    let mut class = |group: usize| match listed >> group & 1 {
        1 => BlockClass(header.base_class + reader.get(header.class_bits) as u8),
        _ => BlockClass(0),
    };
    let classes: Classes = from_fn(|group| from_fn(|_| class(group)));
    reader.skip_to_byte();
    for (class, block) in classes.as_flattened().iter().zip(residuals.chunks_mut(BLOCK_VALUES)) {
        if class.width() > C::BITS {
            return None;
        }
        block.fill_with(|| C::of(reader.get(class.width())).minus(C::of(class.bias())));
    }
    Some(())
}
