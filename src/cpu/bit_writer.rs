//! [`BitWriter`], which writes single fields to a stream.

use super::codes::put::{Code, Unary};
use super::shared::bits::sink::{Sink, with_order};
use super::shared::tasks::writer::Seam;
use crate::layout::codes::fold::{FieldFold, Fold};
use crate::layout::fields::field::Field;
use crate::layout::fields::masks::Masks;
use crate::{Codeword, ElementType, Error, Order, Padding, Result, Stream};

/// Writes single fields to a growing stream: the headers and trailers around a payload.
///
/// A failed call writes nothing. The index in an error is the number of fields written before it.
///
/// ```
/// use warpbits::{BitWriter, Order};
///
/// let mut header = BitWriter::new(Order::Msb);
/// header.put(5, 3)?;
/// header.put_signed(-1, 9)?;
/// assert_eq!(header.finish().as_bytes(), [0xbf, 0xf0]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BitWriter {
    bytes: Vec<u8>,
    bit_len: u64,
    order: Order,
    field_count: u64,
}

impl BitWriter {
    /// Starts an empty stream.
    pub fn new(order: Order) -> Self {
        Self::append_to(Stream::default(), order)
    }

    /// Starts writing at the end of `stream`.
    pub fn append_to(stream: Stream, order: Order) -> Self {
        let mut writer =
            Self { bit_len: stream.bit_len(), bytes: stream.into_bytes(), order, field_count: 0 };
        // Like any write, this zeroes the rest of the last byte.
        writer.put_code(0, 0);
        writer
    }

    /// The length of the stream so far.
    pub fn bit_len(&self) -> u64 {
        self.bit_len
    }

    /// Writes an unsigned field of 0 to 64 bits.
    pub fn put(&mut self, value: u64, width: u32) -> Result<()> {
        self.put_field(value, ElementType::U64, width)
    }

    /// Writes a two's complement field of 0 to 64 bits.
    pub fn put_signed(&mut self, value: i64, width: u32) -> Result<()> {
        self.put_field(value.cast_unsigned(), ElementType::I64, width)
    }

    /// Writes a Rice code, as the layout `/riceK` does. `order` must be under 64.
    pub fn put_rice(&mut self, value: u64, order: u32) -> Result<()> {
        self.put_variable(Unary::rice(value, check_order(order, self.field_count)?))
    }

    /// Writes an Exp-Golomb code, as the layout `/egK` does. `order` must be under 64.
    pub fn put_exp_golomb(&mut self, value: u64, order: u32) -> Result<()> {
        self.put_variable(Unary::exp_golomb(value.into(), check_order(order, self.field_count)?))
    }

    /// Writes a signed Exp-Golomb code with H.264's fold, as the layout `/seK` does. `order` must
    /// be under 64.
    pub fn put_signed_exp_golomb(&mut self, value: i64, order: u32) -> Result<()> {
        let field_fold = FieldFold::new(Fold::H264, i64::BITS);
        let number = field_fold.widen(field_fold.fold(value.cast_unsigned()));
        self.put_variable(Unary::exp_golomb(number, check_order(order, self.field_count)?))
    }

    /// Writes a codeword of a prefix code, with its first bit first in either order.
    pub fn put_codeword(&mut self, codeword: Codeword) -> Result<()> {
        if !codeword.is_valid() {
            return Err(Error::ValueDoesNotFit { index: self.field_count });
        }
        self.put_variable(codeword)
    }

    /// Pads the stream to the next boundary.
    pub fn pad(&mut self, padding: Padding) {
        padding.put_after(self.bit_len, |field, width| self.put_code(field, width));
    }

    /// The finished stream.
    pub fn finish(self) -> Stream {
        Stream::from_parts(self.bytes, self.bit_len)
    }

    fn put_field(&mut self, pattern: u64, element: ElementType, width: u32) -> Result<()> {
        let index = self.field_count;
        if width > element.bits() {
            return Err(Error::WidthOverLimit { index, limit: element.bits() });
        }
        let code = Masks::new(Field::natural(element, width), element).encode(pattern);
        self.put_code(code.ok_or(Error::ValueDoesNotFit { index })?, width);
        self.field_count += 1;
        Ok(())
    }

    fn put_variable<C: Code>(&mut self, code: C) -> Result<()> {
        if !code.is_encodable() {
            return Err(C::FAULT.at(self.field_count));
        }
        self.extend(code.bit_count(), |sink| with_order!(sink.order, MSB => code.put::<MSB>(sink)));
        self.field_count += 1;
        Ok(())
    }

    fn put_code(&mut self, code: u64, width: u32) {
        self.extend(width.into(), |sink| sink.put_one(code, width));
    }

    /// Grows the stream by `bit_count` bits, and calls `put`, which must write exactly that many.
    fn extend(&mut self, bit_count: u64, put: impl FnOnce(&mut Sink<'_>)) {
        let bit_offset = self.bit_len;
        self.bit_len += bit_count;
        self.bytes.resize(self.bit_len.div_ceil(8) as usize, 0);
        let mut seam = Seam::after(&self.bytes, bit_offset, self.order);
        let (whole, last) = self.bytes.split_at_mut((self.bit_len / 8) as usize);
        let mut sink =
            Sink::new(&mut whole[(bit_offset / 8) as usize..], self.order, (bit_offset % 8) as u32);
        put(&mut sink);
        seam.join(sink);
        last.fill(seam.unfinished_byte);
    }
}

/// Checks that the order of a Rice or Exp-Golomb code is under 64. `index` is the field's, for the
/// error.
pub(super) fn check_order(order: u32, index: u64) -> Result<u32> {
    if order < 64 { Ok(order) } else { Err(Error::WidthOverLimit { index, limit: 63 }) }
}
