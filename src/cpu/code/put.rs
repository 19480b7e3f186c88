//! Numbers to their codes.

use crate::Codeword;
use crate::cpu::sink::{SHORT_BITS, Sink};
use crate::layout::code::{Fault, MAX_RICE_RUN};
use crate::layout::masks::low_mask;

pub(in crate::cpu) trait Code: Copy {
    fn bit_count(self) -> Result<u64, Fault>;

    /// It must have a bit count.
    fn put<const MSB: bool>(self, sink: &mut Sink<'_>);
}

/// A Rice or Exp-Golomb code: some zeros, a one, and a field.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Unary {
    zeros: u64,
    suffix: u64,
    width: u32,
}

impl Unary {
    /// `order` is under 64.
    #[inline(always)]
    pub(in crate::cpu) fn rice(number: u64, order: u32) -> Self {
        Self { zeros: number >> order, suffix: number & low_mask(order), width: order }
    }

    /// `number` is at most 2^64, and `order` under 64.
    #[inline(always)]
    pub(in crate::cpu) fn exp_golomb(number: u128, order: u32) -> Self {
        let raised = number + u128::from(1u64 << order);
        let width = if raised >> 64 == 0 { (raised as u64 | 1).ilog2() } else { 64 };
        Self { zeros: (width - order).into(), suffix: raised as u64 & low_mask(width), width }
    }
}

impl Code for Unary {
    #[inline(always)]
    fn bit_count(self) -> Result<u64, Fault> {
        if self.zeros > MAX_RICE_RUN {
            Err(Fault::TooLong)
        } else {
            Ok(self.zeros + 1 + u64::from(self.width))
        }
    }

    #[inline(always)]
    fn put<const MSB: bool>(self, sink: &mut Sink<'_>) {
        let Self { mut zeros, suffix, width } = self;
        let bit_count = zeros + 1 + u64::from(width);
        if bit_count <= SHORT_BITS.into() {
            let field = if MSB { 1 << width | suffix } else { (suffix << 1 | 1) << zeros };
            return sink.put_short::<MSB>(field, bit_count as u32);
        }
        while zeros != 0 {
            let some = zeros.min(SHORT_BITS.into());
            sink.put_short::<MSB>(0, some as u32);
            zeros -= some;
        }
        sink.put_short::<MSB>(1, 1);
        sink.put::<MSB>(suffix, width);
    }
}

impl Code for Codeword {
    #[inline(always)]
    fn bit_count(self) -> Result<u64, Fault> {
        if self.length == 0 { Err(Fault::NoCode) } else { Ok(self.length.into()) }
    }

    #[inline(always)]
    fn put<const MSB: bool>(self, sink: &mut Sink<'_>) {
        sink.put_short::<MSB>(self.to_field(MSB).into(), self.length);
    }
}
