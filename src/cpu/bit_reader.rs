//! [`BitReader`], which reads single fields from a stream.

use super::bit_writer::check_order;
use super::codes::get::Decoder;
use super::shared::bits::source::Source;
use crate::layout::codes::Scheme;
use crate::layout::codes::fold::{FieldFold, Fold};
use crate::layout::fields::field::MAX_WIDTH;
use crate::{Error, Input, Order, Padding, PrefixCode, Result};

/// Reads single fields: the headers and trailers around a payload.
///
/// A failed call consumes nothing. The index in an error is the number of fields read before it.
///
/// ```
/// use warpbits::{BitReader, Layout, Order};
///
/// let mut reader = BitReader::new(&[0xfc, 0x0f], Order::Lsb);
/// let width = reader.get(3)? as u32;
/// let payload: Vec<u8> = warpbits::unpack(reader.rest(), &Layout::unsigned(width)?, 3)?;
/// assert_eq!(payload, [15, 15, 1]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    input: Input<'a>,
    order: Order,
    field_count: u64,
}

impl<'a> BitReader<'a> {
    /// Starts reading at the input's offset. The reader ignores any segments that the input has,
    /// and passes them on through [`rest`](Self::rest).
    pub fn new(input: impl Into<Input<'a>>, order: Order) -> Self {
        Self { input: input.into(), order, field_count: 0 }
    }

    /// The next bit to be read, counted from the stream's bit 0.
    pub fn bit_offset(&self) -> u64 {
        self.input.bit_offset
    }

    /// The stream from the next bit on.
    pub fn rest(&self) -> Input<'a> {
        self.input
    }

    /// Reads an unsigned field of 0 to 64 bits.
    pub fn get(&mut self, width: u32) -> Result<u64> {
        if width > MAX_WIDTH {
            return Err(Error::WidthOverLimit { index: self.field_count, limit: MAX_WIDTH });
        }
        let bit_offset = self.bit_offset();
        self.skip(width.into())?;
        self.field_count += 1;
        Ok(Source { bytes: self.input.bytes, order: self.order, bit_offset }.get_one(width))
    }

    /// Reads a two's complement field of 0 to 64 bits.
    pub fn get_signed(&mut self, width: u32) -> Result<i64> {
        let code = self.get(width)?;
        let spare = MAX_WIDTH - width;
        Ok(code.unbounded_shl(spare).cast_signed().unbounded_shr(spare))
    }

    /// Reads a Rice code. `order` must be under 64.
    pub fn get_rice(&mut self, order: u32) -> Result<u64> {
        self.get_variable(Scheme::Rice(check_order(order, self.field_count)?), Fold::None)
    }

    /// Reads an Exp-Golomb code. `order` must be under 64.
    pub fn get_exp_golomb(&mut self, order: u32) -> Result<u64> {
        self.get_variable(Scheme::ExpGolomb(check_order(order, self.field_count)?), Fold::None)
    }

    /// Reads a signed Exp-Golomb code, folded as in H.264's `se(v)`. `order` must be under 64.
    pub fn get_signed_exp_golomb(&mut self, order: u32) -> Result<i64> {
        let scheme = Scheme::ExpGolomb(check_order(order, self.field_count)?);
        self.get_variable(scheme, Fold::H264).map(u64::cast_signed)
    }

    /// Reads a codeword, and gives its symbol.
    pub fn get_symbol(&mut self, code: &PrefixCode) -> Result<u16> {
        self.get_variable(Scheme::Prefix(code), Fold::None).map(|symbol| symbol as u16)
    }

    fn get_variable(&mut self, scheme: Scheme<'_>, fold: Fold) -> Result<u64> {
        self.input.check_end(self.bit_offset())?;
        let mut decoder = Decoder::new(self.input, self.order, scheme);
        let field_fold = FieldFold::new(fold, MAX_WIDTH);
        let number = decoder.number_for(field_fold).map_err(|fault| fault.at(self.field_count))?;
        self.input.bit_offset = decoder.source.bit_offset;
        self.field_count += 1;
        Ok(field_fold.unfold(number).0)
    }

    /// Moves past `bit_count` bits.
    pub fn skip(&mut self, bit_count: u64) -> Result<()> {
        let end_bit = self.bit_offset().saturating_add(bit_count);
        self.input.check_end(end_bit)?;
        self.input.bit_offset = end_bit;
        Ok(())
    }

    /// Moves to the padding's next boundary, without checking the bits that it skips.
    pub fn skip_padding(&mut self, padding: Padding) -> Result<()> {
        self.skip(padding.bits_after(self.bit_offset()).into())
    }
}
