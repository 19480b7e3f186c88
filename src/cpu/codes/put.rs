//! Making and writing the code for one number. This path handles codes of any length.

use crate::Codeword;
use crate::cpu::shared::bits::sink::{SHORT_BITS, Sink};
use crate::layout::codes::{Fault, MAX_RICE_ZEROS};

/// The code for one number.
pub(crate) trait Code: Copy {
    /// The fault to report for a code that is not encodable.
    const FAULT: Fault;

    /// Whether the code can be written. It cannot if it is too long, or if its symbol has no
    /// codeword.
    fn is_encodable(self) -> bool;
    fn bit_count(self) -> u64;

    /// Writes the code, which must be encodable. `MSB` must match the sink's order.
    fn put<const MSB: bool>(self, sink: &mut Sink<'_>);
}

/// A Rice or Exp-Golomb code: some zeros, a one, and a field.
#[derive(Clone, Copy)]
pub(crate) struct Unary {
    zeros: u64,
    suffix: u64,
    width: u32,
}

impl Unary {
    /// The Rice code for `number`. `order` must be under 64.
    #[inline(always)]
    pub(crate) fn rice(number: u64, order: u32) -> Self {
        Self { zeros: number >> order, suffix: number & !(u64::MAX << order), width: order }
    }

    /// The Exp-Golomb code for `number`, which must be at most 2^64. `order` must be under 64.
    #[inline(always)]
    pub(crate) fn exp_golomb(number: u128, order: u32) -> Self {
        let (raised, carry) = (number as u64).overflowing_add(1 << order);
        if carry || number > u64::MAX.into() {
            return Self { zeros: (64 - order).into(), suffix: raised, width: 64 };
        }
        let width = (raised | 1).ilog2();
        Self { zeros: (width - order).into(), suffix: raised ^ 1 << width, width }
    }
}

impl Code for Unary {
    const FAULT: Fault = Fault::TooLong;

    #[inline(always)]
    fn is_encodable(self) -> bool {
        self.zeros <= MAX_RICE_ZEROS
    }

    #[inline(always)]
    fn bit_count(self) -> u64 {
        self.zeros.wrapping_add(1 + u64::from(self.width))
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
    const FAULT: Fault = Fault::NoCode;

    #[inline(always)]
    fn is_encodable(self) -> bool {
        self.length != 0
    }

    #[inline(always)]
    fn bit_count(self) -> u64 {
        self.length.into()
    }

    #[inline(always)]
    fn put<const MSB: bool>(self, sink: &mut Sink<'_>) {
        sink.put_short::<MSB>(self.to_field(MSB).into(), self.length);
    }
}
