//! What the bits mean: order, fields, segments and the grammar. No I/O and no CUDA.

pub(crate) mod element;
pub(crate) mod field;
pub(crate) mod format;
mod grammar;
pub(crate) mod masks;
pub(crate) mod order;
pub(crate) mod segments;

use crate::{Order, Result};
use field::Field;

/// How each item becomes bits: a field, and the stream's bit order.
///
/// | text | constructor | field |
/// | --- | --- | --- |
/// | `u9` | [`unsigned`](Self::unsigned) | an unsigned integer |
/// | `i9` | [`signed`](Self::signed) | a two's complement integer |
/// | `bits9` | [`bits`](Self::bits) | the top bits of the value's bit pattern |
/// | `bits9@14` | [`bits_at`](Self::bits_at) | bits of the pattern from bit 14 up |
///
/// The order is not part of the text.
///
/// ```
/// use warpbits::{Layout, Order};
///
/// let layout = "i9".parse::<Layout>()?.with_order(Order::Msb);
/// assert_eq!(warpbits::pack(&[0, -7], &layout)?.as_bytes(), [0x00, 0x7e, 0x40]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    field: Field,
    order: Order,
}

impl Layout {
    fn single(field: Field) -> Result<Self> {
        Ok(Self { field: field.validate()?, order: Order::default() })
    }

    /// `uN`: an unsigned integer of 0 to 64 bits.
    pub fn unsigned(width: u32) -> Result<Self> {
        Self::single(Field::Unsigned { width })
    }

    /// `iN`: a two's complement integer of 0 to 64 bits.
    pub fn signed(width: u32) -> Result<Self> {
        Self::single(Field::Signed { width })
    }

    /// `bitsN`: the top `width` bits of the value's bit pattern. The rest unpack as zeros.
    pub fn bits(width: u32) -> Result<Self> {
        Self::single(Field::Bits { width, low_bit: None })
    }

    /// `bitsN@LO`: `width` bits of the pattern, from `low_bit` up. The rest unpack as zeros.
    pub fn bits_at(width: u32, low_bit: u32) -> Result<Self> {
        Self::single(Field::Bits { width, low_bit: Some(low_bit) })
    }

    /// The same layout in another bit order.
    #[must_use]
    pub fn with_order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// The bit order: [`Order::Lsb`] unless changed.
    pub fn order(&self) -> Order {
        self.order
    }

    /// The bits that each item takes, if all take the same.
    pub fn bits_per_item(&self) -> Option<u32> {
        Some(self.field.width())
    }

    /// The most bits that `item_count` items can take, whatever their values.
    ///
    /// An output also needs room for its start offset and for
    /// [segments' padding](crate::Segments::max_padding_bits).
    pub fn max_bits(&self, item_count: usize) -> u64 {
        (item_count as u64).saturating_mul(self.field.width().into())
    }

    pub(crate) fn field(&self) -> Field {
        self.field
    }
}
