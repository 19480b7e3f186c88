//! Codes to their numbers.
//!
//! One load reaches any short code that is not near the stream's end. All others are read with
//! care, by [`Decoder::number`].

use super::numbers::Outcome;
use crate::cpu::isa::Isa;
use crate::cpu::sink::{SHORT_BITS, with_order};
use crate::cpu::source::Source;
use crate::layout::code::fold::Folder;

use crate::layout::code::{Fault, MAX_RICE_RUN, Scheme};
use crate::{Input, Order};

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Decoder<'a> {
    pub source: Source<'a>,
    bit_len: u64,
    scheme: Scheme<'a>,
}

impl<'a> Decoder<'a> {
    pub(in crate::cpu) fn new(input: Input<'a>, order: Order, scheme: Scheme<'a>) -> Self {
        let source = Source { bytes: input.bytes, order, bit_offset: input.bit_offset };
        Self { source, bit_len: input.bit_len, scheme }
    }

    fn bits_left(&self) -> u64 {
        self.bit_len.saturating_sub(self.source.bit_offset)
    }

    /// Reads one code of any length.
    pub(in crate::cpu) fn number(&mut self) -> Result<u128, Fault> {
        match self.scheme {
            Scheme::Rice(order) => {
                Ok(u128::from(self.zeros(MAX_RICE_RUN)?) << order | self.field(order)?)
            }
            Scheme::ExpGolomb(order) => {
                let width = self.zeros((64 - order).into())? as u32 + order;
                Ok((1 << width | self.field(width)?) - (1 << order))
            }
            Scheme::Prefix(code) => {
                let found = code.lookup().find((self.peek_from_top() >> 32) as u32);
                match found.filter(|&(_, length)| u64::from(length) <= self.bits_left()) {
                    Some((symbol, length)) => self.field(length).map(|_| symbol.into()),
                    None if self.bits_left() < code.max_length().into() => Err(Fault::EndsInside),
                    None => Err(Fault::Invalid),
                }
            }
        }
    }

    /// The next 64 bits, with the first highest.
    fn peek_from_top(&self) -> u64 {
        let bits = { self.source }.get_one(64);
        if self.source.order == Order::Msb { bits } else { bits.reverse_bits() }
    }

    fn field(&mut self, width: u32) -> Result<u128, Fault> {
        let is_there = u64::from(width) <= self.bits_left();
        is_there.then(|| self.source.get_one(width).into()).ok_or(Fault::EndsInside)
    }

    /// Also reads the one after them.
    fn zeros(&mut self, limit: u64) -> Result<u64, Fault> {
        let mut zeros = 0;
        loop {
            let more = u64::from(self.peek_from_top().leading_zeros()).min(self.bits_left());
            zeros += more;
            self.source.bit_offset += more;
            if zeros > limit {
                return Err(Fault::Invalid);
            }
            if more < 64 {
                return self.field(1).map(|_| zeros);
            }
        }
    }

    /// Fills `fields` with the bits that the next codes stand for.
    pub(super) fn fields(&mut self, isa: Isa, folder: Folder, fields: &mut [u64]) -> Outcome {
        let mut done = 0;
        while done < fields.len() {
            let (rest, mut local) = (&mut fields[done..], *self);
            (done, *self) = with_order!(self.source.order, MSB => isa.run(
                #[inline(always)]
                || (done + local.short_codes::<MSB>(folder, rest), local),
            ));
            if let Some(field) = fields.get_mut(done) {
                let bits =
                    self.number().and_then(|number| folder.unfold(number).ok_or(Fault::DoesNotFit));
                *field = bits.map_err(|fault| (fault, done))?;
                done += 1;
            }
        }
        Ok(())
    }

    /// Reads codes until one is not short or not sound, and returns how many it read.
    #[inline(always)]
    fn short_codes<const MSB: bool>(&mut self, folder: Folder, fields: &mut [u64]) -> usize {
        match self.scheme {
            Scheme::Rice(order) => self.short_unary::<MSB>(
                folder,
                fields,
                |_| order,
                |zeros, suffix| u64::from(zeros) << order | suffix,
            ),
            Scheme::ExpGolomb(order) => self.short_unary::<MSB>(
                folder,
                fields,
                |zeros| zeros + order,
                |zeros, suffix| (1 << (zeros + order) | suffix) - (1 << order),
            ),
            // Two calls, so that the usual table's size is a constant.
            Scheme::Prefix(code) => match code.lookup().wide(self.source.order) {
                Some(wide) => self.short_codewords::<MSB>(folder, fields, wide),
                None => self.short_codewords::<MSB>(
                    folder,
                    fields,
                    code.lookup().quick(self.source.order),
                ),
            },
        }
    }

    /// The next [`SHORT_BITS`], at the end of the word that is read first, if the stream has them.
    #[inline(always)]
    fn window<const MSB: bool>(&self) -> Option<u64> {
        let is_there = self.source.bit_offset + u64::from(SHORT_BITS) <= self.bit_len;
        is_there.then(|| {
            { self.source }.get_short::<MSB>(SHORT_BITS) << if MSB { 64 - SHORT_BITS } else { 0 }
        })
    }

    #[inline(always)]
    fn short_unary<const MSB: bool>(
        &mut self,
        folder: Folder,
        fields: &mut [u64],
        suffix_width: impl Fn(u32) -> u32,
        number: impl Fn(u32, u64) -> u64,
    ) -> usize {
        for (done, field) in fields.iter_mut().enumerate() {
            let Some(window) = self.window::<MSB>() else { return done };
            let zeros = if MSB { window.leading_zeros() } else { window.trailing_zeros() };
            let (width, length) = (suffix_width(zeros), zeros + 1 + suffix_width(zeros));
            if length > SHORT_BITS {
                return done;
            }
            let suffix = window >> if MSB { 64 - length } else { zeros + 1 } & !(u64::MAX << width);
            let Some(bits) = folder.unfold(number(zeros, suffix).into()) else { return done };
            *field = bits;
            self.source.bit_offset += u64::from(length);
        }
        fields.len()
    }

    #[inline(always)]
    fn short_codewords<const MSB: bool>(
        &mut self,
        folder: Folder,
        fields: &mut [u64],
        table: &[u32],
    ) -> usize {
        let (mut done, index_bits) = (0, table.len().ilog2());
        // As many codewords as one load is sure to hold.
        for group in fields.chunks_mut((SHORT_BITS / index_bits) as usize) {
            let Some(mut window) = self.window::<MSB>() else { return done };
            for field in group {
                let index =
                    if MSB { window >> (64 - index_bits) } else { window % (1 << index_bits) };
                let entry = table[index as usize];
                let (length @ 1.., Some(bits)) =
                    (entry & 0x3f, folder.unfold((entry >> 16).into()))
                else {
                    return done;
                };
                window = if MSB { window << length } else { window >> length };
                (*field, done) = (bits, done + 1);
                self.source.bit_offset += u64::from(length);
            }
        }
        done
    }
}
