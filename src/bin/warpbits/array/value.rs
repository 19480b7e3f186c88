//! [`Value`], a single number whose element type is chosen at run time.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use warpbits::ElementType::{self, Bf16, F16, F32, F64, I8, I16, I32, I64};
use warpbits::half::{bf16, f16};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float { mantissa_bits: u32 },
}

pub fn kind(element: ElementType) -> Kind {
    match element {
        I8 | I16 | I32 | I64 => Kind::Signed,
        F16 => Kind::Float { mantissa_bits: 10 },
        Bf16 => Kind::Float { mantissa_bits: 7 },
        F32 => Kind::Float { mantissa_bits: 23 },
        F64 => Kind::Float { mantissa_bits: 52 },
        _ => Kind::Unsigned,
    }
}

/// A number of any element type. Two are equal if their types and bit patterns are. It prints with
/// the fewest digits that read back as the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    element: ElementType,
    pattern: u64,
}

impl Value {
    /// Reads a value from `cell`, which is the bytes of one element in the host's byte order.
    pub fn read(element: ElementType, cell: &[u8]) -> Self {
        let pattern = match *cell {
            [a] => a.into(),
            [a, b] => u16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
            _ => bytemuck::pod_read_unaligned(cell),
        };
        Self { element, pattern }
    }

    pub fn write(self, cell: &mut [u8]) {
        cell.copy_from_slice(&self.pattern.to_le_bytes()[..cell.len()]);
        if cfg!(target_endian = "big") {
            cell.reverse();
        }
    }

    /// Converts a number to the integer type `element`, or returns `None` if it does not fit.
    pub fn from_integer(element: ElementType, number: i128) -> Option<Self> {
        let value = Self { element, pattern: number as u64 & u64::MAX >> (64 - element.bits()) };
        (value.integer() == Some(number)).then_some(value)
    }

    /// Rounds a number to the float type `element`. For an integer type the result is zero.
    pub fn from_float(element: ElementType, number: f64) -> Self {
        let pattern = match element {
            F16 => f16::from_f32(rounded_to_odd(number)).to_bits().into(),
            Bf16 => bf16::from_f32(rounded_to_odd(number)).to_bits().into(),
            F32 => (number as f32).to_bits().into(),
            F64 => number.to_bits(),
            _ => 0,
        };
        Self { element, pattern }
    }

    /// Returns the exact value, if the type is an integer type.
    pub fn integer(self) -> Option<i128> {
        let spare_bits = 64 - self.element.bits();
        match kind(self.element) {
            Kind::Unsigned => Some(self.pattern.into()),
            Kind::Signed => Some(((self.pattern << spare_bits) as i64 >> spare_bits).into()),
            Kind::Float { .. } => None,
        }
    }

    /// Converts to f64, which is exact except for integers of more than 53 bits.
    pub fn to_f64(self) -> f64 {
        match self.element {
            F16 => f16::from_bits(self.pattern as u16).into(),
            Bf16 => bf16::from_bits(self.pattern as u16).into(),
            F32 => f32::from_bits(self.pattern as u32).into(),
            F64 => f64::from_bits(self.pattern),
            _ => self.integer().unwrap_or_default() as f64,
        }
    }

    /// Returns the number with the fewest decimal digits that rounds to this 16-bit float.
    fn shortest_decimal(self) -> f64 {
        // The search is slow, so each pattern's result is kept. Zero means that there is none yet.
        static FOUND: [AtomicU64; 2 << 16] = [const { AtomicU64::new(0) }; 2 << 16];
        let found = &FOUND[usize::from(self.element == Bf16) << 16 | self.pattern as usize];
        let (number, known) = (self.to_f64(), found.load(Ordering::Relaxed));
        if known != 0 || self.pattern == 0 {
            return f64::from_bits(known);
        }
        let shortest = (0..5)
            .filter_map(|decimals| format!("{number:.decimals$e}").parse().ok())
            .find(|&short| Self::from_float(self.element, short) == self)
            .unwrap_or(number);
        found.store(shortest.to_bits(), Ordering::Relaxed);
        shortest
    }
}

/// Narrows to f32 by rounding to odd: an inexact result gets an odd last bit. Rounding that again
/// to fewer bits gives the same result as rounding `number` once.
fn rounded_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number || !nearest.is_finite() || nearest.to_bits() % 2 == 1 {
        return nearest;
    }
    if f64::from(nearest) < number { nearest.next_up() } else { nearest.next_down() }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(integer) = self.integer() {
            return integer.fmt(formatter);
        }
        // `Debug` keeps the point in `1.0`, and uses an exponent in place of many zeros.
        let number = self.to_f64();
        match self.element {
            _ if number.is_nan() => "nan".fmt(formatter),
            F32 => fmt::Debug::fmt(&(number as f32), formatter),
            F64 => fmt::Debug::fmt(&number, formatter),
            _ => fmt::Debug::fmt(&self.shortest_decimal(), formatter),
        }
    }
}
