//! The class of each block of a frame, and the table that stores them.

use super::code::{Code, Frame, class_of};
use super::header::Header;
use super::mask::groups_with;
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::adaptive::frame::{BLOCK_VALUES, BlockClass, GROUP_BLOCKS, GROUPS};

/// Multiplying by this copies a class to each block of a group.
const EACH_BLOCK: u32 = 0x0101_0101;

/// The classes of a frame's blocks. A frame stores each as `class - base_class`, in `class_bits`
/// bits.
pub(super) struct Table {
    /// The four classes of a group make one word, and are moved together.
    groups: [[u8; GROUP_BLOCKS]; GROUPS],
    highest: u8,
    /// In a sparse table, a bit for each group that has a class other than zero.
    pub listed: Option<u32>,
    pub base_class: u8,
    pub class_bits: u32,
}

impl Table {
    /// Finds the class of each block of `residuals`, and chooses the shorter of the dense and the
    /// sparse table.
    pub(super) fn new<C: Code>(isa: Isa, residuals: &Frame<C>) -> Self {
        isa.run(
            #[inline(always)]
            || {
                let groups = classify(isa, residuals);
                let words = groups.map(u32::from_le_bytes);
                let highest = highest(&groups);
                let table = |listed, base_class: u8| {
                    let class_bits = u8::BITS - highest.saturating_sub(base_class).leading_zeros();
                    Self { groups, highest, listed, base_class, class_bits }
                };
                let dense = table(None, lowest(&words));
                if dense.base_class > 0 || highest == 0 {
                    return dense;
                }
                let live = words.map(|word| if word == 0 { u32::MAX } else { word });
                let sparse = table(Some(!groups_with(isa, &words, 0)), lowest(&live));
                if sparse.table_bits() < dense.table_bits() { sparse } else { dense }
            },
        )
    }

    /// Reads the table that `header` describes. The caller must check that no class is too wide for
    /// the codes.
    pub(super) fn read(isa: Isa, header: Header, source: &mut Source<'_>) -> Self {
        let Header { base_class, class_bits, .. } = header;
        let listed = header.sparse.then(|| source.get_one(GROUPS as u32) as u32);
        let mut table = Self { groups: [[0; _]; _], highest: 0, listed, base_class, class_bits };
        source.with_isa(
            isa,
            #[inline(always)]
            |source| {
                let (listed, mut words) = (listed.unwrap_or(u32::MAX), [0; GROUPS]);
                for (group, word) in words.iter_mut().enumerate() {
                    *word =
                        source.get_short::<false>(4 * class_bits * (listed >> group & 1)) as u32;
                }
                let (pair_mask, mask) = (!(!0 << (2 * class_bits)), !(!0 << class_bits) * 0x1_0001);
                for (group, word) in words.into_iter().enumerate() {
                    let pairs = word & pair_mask | word >> (2 * class_bits) << 16;
                    let entries = pairs & mask | (pairs >> class_bits & mask) << 8;
                    // An entry and the base each have at most 7 bits, so no sum overflows its byte.
                    let base = u32::from(base_class) * EACH_BLOCK;
                    let base = if listed & 1 << group != 0 { base } else { 0 };
                    table.groups[group] = (entries + base).to_le_bytes();
                }
                table.highest = highest(&table.groups);
                source.bit_offset = source.bit_offset.next_multiple_of(8);
            },
        );
        table
    }

    /// Writes the table, and pads it to a byte.
    pub(super) fn write(&self, isa: Isa, sink: &mut Sink<'_>) {
        let Self { listed, base_class, class_bits, .. } = *self;
        listed.into_iter().for_each(|listed| sink.put_one(listed.into(), GROUPS as u32));
        sink.with_isa(
            isa,
            #[inline(always)]
            |sink| {
                let (listed, mut words) = (listed.unwrap_or(u32::MAX), [0; GROUPS]);
                for (word, classes) in words.iter_mut().zip(&self.groups) {
                    // A group that is not listed is all zeros, and the saturating subtraction keeps
                    // it so.
                    let entries = u32::from_le_bytes(*classes);
                    let entries = entries.saturating_sub(u32::from(base_class) * EACH_BLOCK);
                    let pairs = entries & 0xff_00ff | (entries >> 8 & 0xff_00ff) << class_bits;
                    *word = u64::from(pairs & 0xffff | pairs >> 16 << (2 * class_bits));
                }
                for (pair, &[first, second]) in words.as_chunks().0.iter().enumerate() {
                    let width = |at: usize| 4 * class_bits * (listed >> (2 * pair + at) & 1);
                    sink.put_short::<false>(first | second << width(0), width(0) + width(1));
                }
                sink.put_short::<false>(0, sink.used_bits.wrapping_neg() % 8);
            },
        );
    }

    pub(super) fn classes(&self) -> &[u8; GROUPS * GROUP_BLOCKS] {
        bytemuck::cast_ref(&self.groups)
    }

    /// The width of the widest block.
    pub(super) fn widest(&self) -> u32 {
        BlockClass(self.highest).width()
    }

    /// The size in bytes of the table and of the blocks that it describes.
    pub(super) fn byte_len(&self, isa: Isa) -> usize {
        let add = |sum: u16, &class: &u8| sum.wrapping_add(BlockClass(class).width() as u16);
        let block_bytes = isa.run(
            #[inline(always)]
            || self.classes().iter().fold(0, add),
        );
        self.table_bits().div_ceil(8) as usize + usize::from(block_bytes)
    }

    #[inline(always)]
    fn table_bits(&self) -> u32 {
        let groups = self.listed.unwrap_or(u32::MAX).count_ones();
        self.listed.map_or(0, |_| 32) + groups * GROUP_BLOCKS as u32 * self.class_bits
    }
}

#[inline(always)]
fn classify<C: Code>(isa: Isa, residuals: &Frame<C>) -> [[u8; GROUP_BLOCKS]; GROUPS] {
    if let Some((avx2, residuals)) = isa.with_32_bits(residuals) {
        return bytemuck::cast(avx2.classify(residuals));
    }
    let blocks = residuals.as_chunks::<BLOCK_VALUES>().0;
    let mut classes = [0; GROUPS * GROUP_BLOCKS];
    for (class, block) in classes.iter_mut().zip(blocks) {
        *class = class_of(block).0;
    }
    bytemuck::cast(classes)
}

#[inline(always)]
fn highest(groups: &[[u8; GROUP_BLOCKS]; GROUPS]) -> u8 {
    groups.as_flattened().iter().fold(0, |highest, &class| highest.max(class))
}

#[inline(always)]
fn lowest(words: &[u32; GROUPS]) -> u8 {
    bytemuck::cast_slice(words).iter().fold(u8::MAX, |lowest, &class| lowest.min(class))
}
