//! Writing and reading the blocks of residuals that follow a frame's table of classes. Each block
//! starts on a byte.

use super::code::{Code, Frame};
use super::table::Table;
use crate::cpu::shared::bits::sink::{SHORT_BITS, Sink};
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes;
use crate::layout::adaptive::frame::{BLOCK_VALUES, BlockClass};

/// Writes every block of `residuals`, at the width that `table` gives it.
pub(super) fn write<C: Code>(isa: Isa, table: &Table, residuals: &Frame<C>, sink: &mut Sink<'_>) {
    let done = isa.with_32_bits(residuals).map_or(0, |(avx2, residuals)| {
        avx2.put_blocks(sink, residuals, table.classes(), table.widest())
    });
    let blocks = residuals.as_chunks::<BLOCK_VALUES>().0.iter().zip(table.classes()).skip(done);
    let widest = table.widest();
    sink.with_isa(
        isa,
        #[inline(always)]
        |sink| {
            for (block, &class) in blocks {
                let (width, bias) = (BlockClass(class).width(), C::of(BlockClass(class).bias()));
                let fields = block.map(|residual| residual.plus(bias).pattern());
                if 4 * widest <= SHORT_BITS {
                    for four in fields.as_chunks::<4>().0 {
                        let joined = four.iter().rfold(0, |high, low| high << width | low);
                        sink.put_short::<false>(joined, 4 * width);
                    }
                } else if widest <= SHORT_BITS {
                    for field in fields {
                        sink.put_short::<false>(field, width);
                    }
                } else {
                    for field in fields {
                        sink.put::<false>(field, width);
                    }
                }
            }
        },
    );
}

/// Reads every block into `residuals`. No block in `table` may be wider than `C`. `narrow` is
/// scratch, which lets 64-bit frames with narrow blocks use the 32-bit AVX2 loop.
pub(super) fn read<C: Code>(
    isa: Isa,
    table: &Table,
    source: &mut Source<'_>,
    residuals: &mut Frame<C>,
    narrow: &mut Frame<i32>,
) {
    let mut done = 0;
    if let Some(avx2) = isa.avx2().filter(|_| table.widest() <= 32) {
        let mut get = |to| avx2.get_blocks(source, to, table.classes(), table.widest());
        if let Ok(residuals) = bytemuck::try_cast_mut(residuals) {
            done = get(residuals);
        } else {
            done = get(narrow);
            lanes::map(isa, narrow, residuals, |residual| (C::of(residual as u64), 0u32));
        }
    }
    let blocks = residuals.as_chunks_mut::<BLOCK_VALUES>().0.iter_mut().zip(table.classes());
    let is_short = table.widest() <= SHORT_BITS;
    source.with_isa(
        isa,
        #[inline(always)]
        |source| {
            for (block, &class) in blocks.skip(done) {
                let (width, bias) = (BlockClass(class).width(), C::of(BlockClass(class).bias()));
                for residual in block {
                    let field = match is_short {
                        true => source.get_short::<false>(width),
                        false => source.get::<false>(width),
                    };
                    *residual = C::of(field).minus(bias);
                }
            }
        },
    );
}
