//! [`Header`], which describes the array in a file, and the limits on what it can describe.

use super::code_table;
use super::section::MAX_CHUNK_BITS;
use crate::error::expect_len;
use crate::layout::Encoding;
use crate::layout::fixed::item_bits;
use crate::layout::fixed::record::{check_types, count_rows, row_bytes};
use crate::layout::shape::{MAX_ITEMS, checked_product, product};
use crate::{Element, ElementType, Error, Layout, Result};

/// The most axes in a shape. It is NumPy's limit.
const MAX_RANK: usize = 64;
/// The most bytes that a chunk's items may take once they are unpacked.
const MAX_CHUNK_BYTES: usize = 16 << 20;

/// A file's layout, element types, shape and chunk size.
///
/// The layout includes its bit order. Its rounding and overflow options are stored too, though a
/// decoder does not need them.
///
/// ```
/// use warpbits::{ElementType, file::Header};
///
/// let header = Header::new("q12:0..1,u4".parse()?, &[ElementType::F32, ElementType::U8])?
///     .with_shape(&[480, 640])?
///     .with_chunk_len(8192)?;
/// assert_eq!((header.item_count(), header.chunk_len()), (Some(307_200), 8192));
///
/// let mask = Header::new("u1".parse()?, &[ElementType::U8])?.with_booleans()?;
/// assert!(mask.is_boolean() && mask.shape().is_none());
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub(super) layout: Layout,
    elements: Vec<ElementType>,
    shape: Option<Vec<u64>>,
    chunk_len: usize,
    /// The fill value that is stored as NaN in fields with `+nan`. An adaptive layout holds its
    /// own.
    pub(super) fill: Option<f64>,
    is_boolean: bool,
    is_complex: bool,
}

impl Header {
    /// Makes the header of a flat array whose count is not known yet.
    ///
    /// `elements` has one type for all of the layout's fields, or one for each. A layout that
    /// [needs a range](Layout::needs_range) must have been given one, and a `/huffman` layout must
    /// have been given a canonical [code](Layout::with_prefix_code). A compact layout always has the
    /// header's [shape](Self::with_shape), whatever it was given before.
    pub fn new(layout: Layout, elements: &[ElementType]) -> Result<Self> {
        let layout = layout.with_shape(&[])?;
        let field_count = layout.fields().len();
        let elements = match *elements {
            [element] => vec![element; field_count],
            _ => elements.to_vec(),
        };
        expect_len("element types", field_count, elements.len())?;
        for (field, &element) in layout.fields().zip(&elements) {
            field.check_element(element)?;
        }
        layout.prefix_code().map_or(Ok(()), code_table::check)?;
        let chunk_len = default_chunk_len(row_bytes(&elements))
            .next_multiple_of(layout.band_len().unwrap_or(1));
        let (is_boolean, is_complex) = (false, false);
        Ok(Self { layout, elements, shape: None, chunk_len, fill: None, is_boolean, is_complex })
    }

    /// Sets the shape of the array, in C order. It may have up to 64 axes and 2^50 items. The
    /// fields of a record do not count as an axis. An empty shape means a single item.
    ///
    /// For a compact layout, a new shape also resets the [chunk length](Self::with_chunk_len).
    pub fn with_shape(self, shape: &[u64]) -> Result<Self> {
        if shape.len() > MAX_RANK {
            let rank = shape.len();
            return Err(Error::misuse(format!("{rank} axes are over the limit of {MAX_RANK}")));
        }
        checked_product(shape)?;
        let layout = self.layout.clone().with_shape(shape)?;
        let band_len = layout.band_len().filter(|_| layout.tiling() != self.layout.tiling());
        let chunk_len = band_len.map_or(self.chunk_len, |len| {
            default_chunk_len(row_bytes(&self.elements)).next_multiple_of(len)
        });
        let header = Self { layout, chunk_len, shape: Some(shape.to_vec()), ..self };
        if header.is_complex { header.with_complex() } else { Ok(header) }
    }

    /// Sets the number of items in each chunk but the last. Unpacked, they may take up to 16 MiB;
    /// by default they take about 1 MiB. Multiples of 8,192 are fastest. A chunk holds whole
    /// [groups](Layout::groups) or whole [bands](Layout::band_len), and may always have one band.
    pub fn with_chunk_len(self, chunk_len: usize) -> Result<Self> {
        let band_len = self.layout.band_len().unwrap_or(1);
        let limit = (MAX_CHUNK_BYTES / row_bytes(&self.elements)).max(band_len);
        if !(1..=limit).contains(&chunk_len) {
            let reason = format!("a chunk holds 1 to {limit} of these items, not {chunk_len}");
            return Err(Error::misuse(reason));
        }
        let (what, len) = self
            .layout
            .grouping()
            .map_or(("bands", band_len), |grouping| ("groups", grouping.group_len()));
        if !chunk_len.is_multiple_of(len) {
            let reason = format!("a chunk holds whole {what} of {len}, not {chunk_len} items");
            return Err(Error::misuse(reason));
        }
        Ok(Self { chunk_len, ..self })
    }

    /// Notes that the elements, which must be `u8`, stand for false and true.
    pub fn with_booleans(self) -> Result<Self> {
        if self.elements.iter().any(|&element| element != ElementType::U8) {
            return Err(Error::misuse("booleans are `u8` elements"));
        }
        Ok(Self { is_boolean: true, ..self })
    }

    /// Notes that the values are the real and imaginary parts of complex numbers. They must be all
    /// `f32` or all `f64`. Each pair is a record of two fields or, if the layout has one field, the
    /// last axis of the [shape](Self::with_shape), which must then be set first.
    pub fn with_complex(self) -> Result<Self> {
        use ElementType::{F32, F64};
        match (&self.elements[..], self.shape()) {
            ([F32, F32] | [F64, F64], _) | ([F32 | F64], Some([.., 2])) => {
                Ok(Self { is_complex: true, ..self })
            }
            _ => Err(Error::misuse(
                "a complex number is two `f32` or two `f64`, as a record or along the last axis",
            )),
        }
    }

    /// The layout of every item.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The element type of each field.
    pub fn elements(&self) -> &[ElementType] {
        &self.elements
    }

    /// The shape of the items. Without one the array is flat, and only the trailer has its count.
    pub fn shape(&self) -> Option<&[u64]> {
        self.shape.as_deref()
    }

    /// The number of items in the [shape](Self::shape), if there is one.
    pub fn item_count(&self) -> Option<u64> {
        self.shape().map(product)
    }

    /// The number of items in each chunk but the last.
    pub fn chunk_len(&self) -> usize {
        self.chunk_len
    }

    /// Whether the elements [stand for false and true](Self::with_booleans).
    pub fn is_boolean(&self) -> bool {
        self.is_boolean
    }

    /// Whether the values are [the parts of complex numbers](Self::with_complex).
    pub fn is_complex(&self) -> bool {
        self.is_complex
    }

    /// Returns the number of values in an item, or an error unless they are all of type `T`.
    pub(super) fn values_per_item<T: Element>(&self) -> Result<usize> {
        match self.elements.iter().find(|&&element| element != T::TYPE) {
            None => Ok(self.elements.len()),
            Some(element) => {
                Err(Error::misuse(format!("the file holds {element} elements, not {}", T::TYPE)))
            }
        }
    }

    /// Returns the number of items in an array of `byte_len` bytes, or an error unless its
    /// `elements` are the header's and it holds whole items.
    pub(crate) fn count_items(&self, elements: &[ElementType], byte_len: usize) -> Result<usize> {
        check_types(&self.elements, elements, "the file")?;
        count_rows([(row_bytes(&self.elements), byte_len)].into_iter())
    }

    /// The most bits in a section. Only a large band of a compact layout raises it.
    pub(super) fn max_section_bits(&self) -> u64 {
        let band_bits =
            self.layout.band_len().map_or(0, |len| self.layout.max_bits(self.elements[0], len));
        MAX_CHUNK_BITS.max(band_bits)
    }

    /// Whether `item_count` items can take exactly `bit_len` bits.
    pub(super) fn allows_bit_len(&self, item_count: u64, bit_len: u64) -> bool {
        match self.layout.encoding() {
            Encoding::Fixed(fields) => {
                item_count.checked_mul(item_bits(fields).into()) == Some(bit_len)
            }
            // Every code takes at least one bit.
            Encoding::Codes(_) => bit_len >= item_count,
            Encoding::Adaptive(_) => true,
            // Every tile takes at least one word.
            Encoding::Compact(_) => {
                bit_len.is_multiple_of(32)
                    && bit_len / 32 >= self.layout.index_entry(item_count as usize) as u64
            }
            Encoding::Groups(groups) => groups.grouping().bit_len(item_count) == bit_len,
        }
    }

    /// Checks that a chunk of `count` items and `bit_len` bits can follow the first `before` items.
    /// If it cannot, this returns the reason.
    pub(super) fn chunk_fault(&self, before: u64, count: u64, bit_len: u64) -> Option<String> {
        let chunk_len = self.chunk_len as u64;
        let room = self.item_count().unwrap_or(MAX_ITEMS).saturating_sub(before).min(chunk_len);
        Some(if room == 0 || !before.is_multiple_of(chunk_len) {
            format!("no chunk can follow the first {before} items")
        } else if !(1..=room).contains(&count) || (self.shape.is_some() && count != room) {
            format!("it has {count} items, where the header calls for {room}")
        } else if !self.allows_bit_len(count, bit_len) {
            format!("{count} items of `{}` do not take {bit_len} bits", self.layout)
        } else {
            return None;
        })
    }
}

/// Chooses how many items go in a chunk. It aims at 1 MiB of rows, which stays in a core's cache
/// between being read and being written. Wide rows get up to 4 MiB, so that a GPU has enough tiles
/// to work on. The result is a whole number of tiles.
fn default_chunk_len(row_bytes: usize) -> usize {
    const TILE_ITEMS: usize = 8192;
    let len = ((1 << 20) / row_bytes).max(8 * TILE_ITEMS).min((4 << 20) / row_bytes);
    len / TILE_ITEMS * TILE_ITEMS
}
