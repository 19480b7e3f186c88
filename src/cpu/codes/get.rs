//! Decoding variable-length codes.
//!
//! The fast path loads 56 bits, and decodes several codes from them. A code that is too long for
//! that, or is near the end of the stream, goes through [`Decoder::number_for`], which checks
//! everything.

use super::numbers::CodeResult;
use crate::cpu::shared::bits::sink::{SHORT_BITS, with_order};
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::codes::fold::FieldFold;
use crate::layout::codes::lookup::{MAX_WIDE_BITS, QUICK_BITS};
use crate::layout::codes::{Fault, MAX_RICE_ZEROS, Scheme};
use crate::{Input, Order};

/// How many codewords one load is sure to hold, when they come from the quick table or from the
/// wide one.
const CODEWORDS_PER_LOAD: usize = (SHORT_BITS / QUICK_BITS) as usize;
const WIDE_CODEWORDS_PER_LOAD: usize = (SHORT_BITS / MAX_WIDE_BITS) as usize;
/// How many Rice or Exp-Golomb codes to try for each load, which usually holds that many. A fixed
/// number keeps the loop predictable.
const GOLOMB_CODES_PER_LOAD: usize = 4;

/// A position in a stream of codes.
#[derive(Clone, Copy)]
pub(crate) struct Decoder<'a> {
    pub source: Source<'a>,
    bit_len: u64,
    scheme: Scheme<'a>,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(input: Input<'a>, order: Order, scheme: Scheme<'a>) -> Self {
        let source = Source { bytes: input.bytes, order, bit_offset: input.bit_offset };
        Self { source, bit_len: input.bit_len, scheme }
    }

    fn bits_left(&self) -> u64 {
        self.bit_len.saturating_sub(self.source.bit_offset)
    }

    /// Reads one code of any length, and returns its number as `field_fold` represents it in 64
    /// bits.
    pub(crate) fn number_for(&mut self, field_fold: FieldFold) -> Result<u64, Fault> {
        field_fold.narrow(self.number()?).ok_or(Fault::DoesNotFit)
    }

    fn number(&mut self) -> Result<u128, Fault> {
        match self.scheme {
            Scheme::Rice(order) => {
                Ok(u128::from(self.zeros(MAX_RICE_ZEROS)?) << order | self.field(order)?)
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

    /// Returns the next 64 bits without consuming them. The first is the highest, in either order.
    fn peek_from_top(&self) -> u64 {
        let bits = { self.source }.get_one(64);
        if self.source.order == Order::Msb { bits } else { bits.reverse_bits() }
    }

    fn field(&mut self, width: u32) -> Result<u128, Fault> {
        let is_there = u64::from(width) <= self.bits_left();
        is_there.then(|| self.source.get_one(width).into()).ok_or(Fault::EndsInside)
    }

    /// Counts up to `limit` zeros, and also consumes the 1 bit that ends them.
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

    /// Reads a code for each of `fields`, and unfolds it to the field's bits.
    pub(super) fn fields(
        &mut self,
        isa: Isa,
        field_fold: FieldFold,
        fields: &mut [u64],
    ) -> CodeResult {
        let read = self.numbers(isa, field_fold, fields);
        let len = read.err().map_or(fields.len(), |(_, index)| index);
        let numbers = &mut fields[..len];
        let fit = |&number: &u64| field_fold.unfold(number).1;
        let all_fit = isa.run(
            #[inline(always)]
            || numbers.iter().fold(true, |all, number| all & fit(number)),
        );
        let fitting =
            if all_fit { len } else { numbers.iter().take_while(|number| fit(number)).count() };
        isa.run(
            #[inline(always)]
            || numbers.iter_mut().for_each(|number| *number = field_fold.unfold(*number).0),
        );
        if all_fit { read } else { Err((Fault::DoesNotFit, fitting)) }
    }

    /// Reads a code for each of `numbers`. It takes the slow path for one code whenever the fast
    /// path stops.
    fn numbers(&mut self, isa: Isa, field_fold: FieldFold, numbers: &mut [u64]) -> CodeResult {
        let mut done = 0;
        while done < numbers.len() {
            let (rest, decoder) = (&mut numbers[done..], *self);
            (done, self.source.bit_offset) = with_order!(self.source.order, MSB => isa.run(
                #[inline(always)]
                move || {
                    let mut local = decoder;
                    (done + local.short_codes::<MSB>(rest), local.source.bit_offset)
                },
            ));
            if let Some(number) = numbers.get_mut(done) {
                *number = self.number_for(field_fold).map_err(|fault| (fault, done))?;
                done += 1;
            }
        }
        Ok(())
    }

    /// The fast path. It reads codes until it meets one that it cannot handle, or nears the end of
    /// the stream or of `numbers`, and returns how many it read.
    #[inline(always)]
    fn short_codes<const MSB: bool>(&mut self, numbers: &mut [u64]) -> usize {
        let zeros =
            |window: u64| if MSB { window.leading_zeros() } else { window.trailing_zeros() };
        // Decodes zeros, a 1 bit and a suffix of `width` bits. Returns the code's length, and
        // `2^width + suffix`.
        let unary = move |window: u64, width: u32| {
            let (length, one) = (zeros(window) + 1 + width, 1u64.wrapping_shl(width));
            let suffix =
                window.wrapping_shr(if MSB { length.wrapping_neg() } else { zeros(window) + 1 });
            (length, suffix & (one - 1) | one)
        };
        match self.scheme {
            Scheme::Rice(order) => {
                self.in_groups::<MSB, GOLOMB_CODES_PER_LOAD>(numbers, move |window| {
                    let (length, raised) = unary(window, order);
                    (length, raised.wrapping_add(u64::from(zeros(window)).wrapping_sub(1) << order))
                })
            }
            Scheme::ExpGolomb(order) => {
                self.in_groups::<MSB, GOLOMB_CODES_PER_LOAD>(numbers, move |window| {
                    let (length, raised) = unary(window, zeros(window) + order);
                    (length, raised.wrapping_sub(1 << order))
                })
            }
            Scheme::Prefix(code) => {
                let look_up = |table: &[u32], window: u64| {
                    let index = if MSB {
                        window >> (64 - table.len().ilog2())
                    } else {
                        window & (table.len() as u64 - 1)
                    };
                    (table[index as usize] & 0xff, u64::from(table[index as usize] >> 16))
                };
                let quick = code.lookup().quick(self.source.order);
                match code.lookup().wide(self.source.order) {
                    Some(wide) => self
                        .in_groups::<MSB, WIDE_CODEWORDS_PER_LOAD>(numbers, |window| {
                            look_up(wide, window)
                        }),
                    None => self.in_groups::<MSB, CODEWORDS_PER_LOAD>(numbers, |window| {
                        look_up(quick, window)
                    }),
                }
            }
        }
    }

    /// The loop of the fast path, which decodes up to `GROUP` codes from each load.
    ///
    /// `code(window)` returns the length and the number of the code at the start of `window`. A
    /// length of 0, or one longer than the bits left in the window, means that it could not be
    /// decoded from this window.
    #[inline(always)]
    fn in_groups<const MSB: bool, const GROUP: usize>(
        &mut self,
        numbers: &mut [u64],
        code: impl Fn(u64) -> (u32, u64),
    ) -> usize {
        let mut done = 0;
        while let Some(group) = numbers[done..].first_chunk_mut::<GROUP>()
            && self.source.bit_offset + u64::from(SHORT_BITS) <= self.bit_len
        {
            let bits = { self.source }.get_short::<MSB>(SHORT_BITS);
            let (mut window, mut left) =
                (if MSB { bits << (64 - SHORT_BITS) } else { bits }, SHORT_BITS);
            for place in group {
                let (length, number) = code(window);
                if length.wrapping_sub(1) >= left {
                    break;
                }
                window = if MSB { window << length } else { window >> length };
                (*place, left, done) = (number, left - length, done + 1);
            }
            if left == SHORT_BITS {
                break;
            }
            self.source.bit_offset += u64::from(SHORT_BITS - left);
        }
        done
    }
}
