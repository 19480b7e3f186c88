//! Packing and unpacking one task of a plain array, which has one value for each item and is given
//! as bytes.

use std::ops::Range;

use crate::cpu::shared::bits::given_masks::GivenMasks;
use crate::cpu::shared::bits::{given, narrow, wide};
use crate::cpu::shared::simd::lanes::{self, AlignedBuffer, Lane, tiles};
use crate::cpu::shared::simd::prefetch::prefetch_after;
use crate::cpu::shared::simd::stride::Stride;
use crate::cpu::shared::tasks::reader::Reader;
use crate::cpu::shared::tasks::writer::Writer;
use crate::cpu::shared::tuning::TILE_ITEMS;
use crate::cpu::shared::{FitResult, convert};
use crate::layout::fields::conversion::Conversion;
use crate::layout::fields::masks::Masks;
use crate::layout::format::Fields;
use crate::{ElementType, Format};

/// Converts an array's elements to fields and writes them, or does the reverse.
pub(super) struct FieldCoder<'a> {
    pub stride: Stride,
    kind: Kind<'a>,
}

enum Kind<'a> {
    /// An integer or `bitsN` field of an element of up to 32 bits. The loops that move the bits
    /// convert it as they go.
    Masked(Masks),
    /// Any other field of a layout, with its width. It is converted in a pass of its own.
    Converted(Conversion, u32),
    /// Widths given value by value.
    Given(&'a [u8], GivenMasks),
}

impl<'a> FieldCoder<'a> {
    /// Chooses how to handle the field. `format` must have one field, which suits `element`.
    pub(super) fn new(format: Format<'a>, element: ElementType) -> Self {
        let kind = match format.fields {
            Fields::Widths(widths) => Kind::Given(widths, GivenMasks::new(element)),
            Fields::Layout(_) => {
                let field = format.field(element, 0);
                match Conversion::new(field, element, format.options) {
                    Conversion::Integer(masks) if element.bits() <= 32 => Kind::Masked(masks),
                    conversion => Kind::Converted(conversion, field.width()),
                }
            }
        };
        Self { stride: Stride::dense(element.byte_len()), kind }
    }

    /// Writes `items` of `array`.
    pub(super) fn write(
        &self,
        writer: &mut Writer<'_>,
        items: Range<usize>,
        array: &[u8],
    ) -> FitResult {
        match self.kind {
            // These work straight on the array, with no buffer, so tiles would gain nothing.
            Kind::Masked(_) | Kind::Given(..) if self.stride.is_lanes::<u32>() => {
                let patterns = &bytemuck::cast_slice(array)[items.clone()];
                self.write_lanes::<u32>(writer, items.start, patterns, &mut [], &mut [])
            }
            _ if self.stride.element_bytes == 8 => self.write_tiles::<u64>(writer, items, array),
            _ => self.write_tiles::<u32>(writer, items, array),
        }
    }

    fn write_tiles<L: Lane>(
        &self,
        writer: &mut Writer<'_>,
        items: Range<usize>,
        array: &[u8],
    ) -> FitResult {
        let (mut buffer, mut codes, mut short) =
            (AlignedBuffer::<L>::new(), AlignedBuffer::<L>::new(), AlignedBuffer::<u32>::new());
        tiles(items, TILE_ITEMS).try_for_each(|tile| {
            let rows = &array[self.stride.bytes(tile.clone())];
            prefetch_after(rows);
            let patterns = self.stride.load(writer.isa, rows, &mut buffer.0);
            self.write_lanes(writer, tile.start, patterns, &mut codes.0, &mut short.0)
        })
    }

    /// Writes the items from `first` on, whose values are `patterns`. `codes` and `short` are
    /// scratch, which only a `Converted` field needs.
    fn write_lanes<L: Lane>(
        &self,
        writer: &mut Writer<'_>,
        first: usize,
        patterns: &[L],
        codes: &mut [L],
        short: &mut [u32],
    ) -> FitResult {
        let (isa, len) = (writer.isa, patterns.len());
        // The fast loops report only that some value does not fit, so this finds the first such.
        let search = |misfits: &dyn Fn(usize, u64) -> bool| {
            let index = (0..len).find(|&index| misfits(index, patterns[index].into()));
            index.map_or(Ok(()), Err)
        };
        match self.kind {
            Kind::Masked(ref masks) => {
                let patterns = bytemuck::cast_slice(patterns);
                match writer
                    .write(len, |sink, stretch| narrow::put(isa, sink, &patterns[stretch], masks))
                {
                    true => Ok(()),
                    false => search(&|_, pattern| masks.encode(pattern).is_none()),
                }
            }
            Kind::Given(widths, masks) => {
                let widths = &widths[first..][..len];
                match writer.write(len, |sink, stretch| {
                    given::put(isa, sink, &patterns[stretch.clone()], &widths[stretch], masks)
                }) {
                    true => Ok(()),
                    false => search(&|at, pattern| masks.encode(pattern, widths[at].into()).1 != 0),
                }
            }
            Kind::Converted(ref conversion, width) => {
                let codes = &mut codes[..len];
                convert::encode(isa, conversion, patterns, codes)
                    .map(|()| write_codes(writer, codes, width, short))
            }
        }
        .map_err(|index| first + index)
    }

    /// Reads `items` into `rows`, which holds only those items.
    pub(super) fn read(
        &self,
        reader: &mut Reader<'_>,
        items: Range<usize>,
        rows: &mut [u8],
    ) -> FitResult {
        match self.kind {
            Kind::Masked(_) | Kind::Given(..) if self.stride.is_lanes::<u32>() => {
                let patterns = bytemuck::cast_slice_mut(rows);
                self.read_lanes::<u32>(reader, items.start, patterns, &mut [], &mut [])
            }
            _ if self.stride.element_bytes == 8 => self.read_tiles::<u64>(reader, items, rows),
            _ => self.read_tiles::<u32>(reader, items, rows),
        }
    }

    fn read_tiles<L: Lane>(
        &self,
        reader: &mut Reader<'_>,
        items: Range<usize>,
        rows: &mut [u8],
    ) -> FitResult {
        let (mut buffer, mut codes, mut short) =
            (AlignedBuffer::<L>::new(), AlignedBuffer::<L>::new(), AlignedBuffer::<u32>::new());
        let rows = rows.chunks_mut(TILE_ITEMS * self.stride.row_bytes);
        items.step_by(TILE_ITEMS).zip(rows).try_for_each(|(first, rows)| {
            prefetch_after(rows);
            self.stride.fill(reader.isa, rows, &mut buffer.0, |patterns| {
                self.read_lanes(reader, first, patterns, &mut codes.0, &mut short.0)
            })
        })
    }

    /// Reads the items from `first` on into `patterns`. `codes` and `short` are scratch, which only
    /// a `Converted` field needs.
    fn read_lanes<L: Lane>(
        &self,
        reader: &mut Reader<'_>,
        first: usize,
        patterns: &mut [L],
        codes: &mut [L],
        short: &mut [u32],
    ) -> FitResult {
        let (isa, len) = (reader.isa, patterns.len());
        match self.kind {
            Kind::Masked(ref masks) => {
                let patterns = bytemuck::cast_slice_mut(patterns);
                if reader.read(len, |source, stretch| {
                    narrow::get(isa, source, &mut patterns[stretch], masks)
                }) {
                    return Ok(());
                }
                let misfits = |&pattern: &u32| u64::from(pattern) & masks.unrepresentable != 0;
                patterns.iter().position(misfits).map_or(Ok(()), Err)
            }
            Kind::Given(widths, masks) => {
                let widths = &widths[first..][..len];
                reader.read(len, |source, stretch| {
                    given::get(
                        isa,
                        source,
                        &mut patterns[stretch.clone()],
                        &widths[stretch],
                        masks,
                    );
                    true
                });
                Ok(())
            }
            Kind::Converted(ref conversion, width) => {
                read_codes(reader, &mut codes[..len], width, short);
                convert::decode(isa, conversion, &codes[..len], patterns)
            }
        }
        .map_err(|index| first + index)
    }
}

/// Writes `codes` as the next items, each of `width` bits. `short` is scratch for narrowing 64-bit
/// lanes, and must be at least as long.
pub(super) fn write_codes<L: Lane>(
    writer: &mut Writer<'_>,
    codes: &[L],
    width: u32,
    short: &mut [u32],
) {
    let (isa, len) = (writer.isa, codes.len());
    if width > 32 {
        let codes = bytemuck::cast_slice(codes);
        writer.write(len, |sink, stretch| {
            wide::put(isa, sink, &codes[stretch], width);
            true
        });
        return;
    }
    let codes = if size_of::<L>() == 4 {
        bytemuck::cast_slice(codes)
    } else {
        lanes::resize(isa, codes, short);
        &*short
    };
    writer
        .write(len, |sink, stretch| narrow::put(isa, sink, &codes[stretch], &narrow::plain(width)));
}

/// Reads the next items into `codes`, each of `width` bits. `short` is scratch for filling 64-bit
/// lanes, and must be at least as long.
pub(super) fn read_codes<L: Lane>(
    reader: &mut Reader<'_>,
    codes: &mut [L],
    width: u32,
    short: &mut [u32],
) {
    let (isa, len) = (reader.isa, codes.len());
    let mut read_short = |codes: &mut [u32]| {
        reader.read(len, |source, stretch| {
            narrow::get(isa, source, &mut codes[stretch], &narrow::plain(width))
        })
    };
    if size_of::<L>() == 4 {
        read_short(bytemuck::cast_slice_mut(codes));
    } else if width <= 32 {
        read_short(short);
        lanes::resize(isa, short, codes);
    } else {
        let codes = bytemuck::cast_slice_mut(codes);
        reader.read(len, |source, stretch| {
            wide::get(isa, source, &mut codes[stretch], width);
            true
        });
    }
}
