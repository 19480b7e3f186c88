//! The fixed format: items of one or more fields, whose widths are known before any value is seen.

pub(crate) mod record;

use std::ops::RangeInclusive;

use super::Encoding;
use super::fields::field::Field;
use super::fields::float_format::FloatFormat;
use super::fields::number::Scale;
use crate::{Error, Layout, Result};
use record::MAX_FIELDS;

pub(super) const FINITE_FORMATS: &str = "the `fn` formats are `e4m3fn`, `e3m2fn`, `e2m3fn`, `e2m1fn`, \
     `e4m3fnuz`, `e5m2fnuz` and `e8m0fnu`";

/// The bits that one item of these fields takes.
pub(crate) fn item_bits(fields: &[Field]) -> u32 {
    fields.iter().map(|field| field.width()).sum()
}

impl Layout {
    /// A layout of one field, if that field is valid.
    pub(super) fn single(field: Field) -> Result<Self> {
        Ok(Self::of(Encoding::Fixed(vec![field.validate()?])))
    }

    /// A record of the fields of `parts`, up to 64 in all, written first to last. The parts must
    /// have the same order and options.
    ///
    /// A flat array holds a record's fields side by side. For several arrays or element types, see
    /// [`pack_records`](crate::pack_records).
    ///
    /// ```
    /// use warpbits::Layout;
    ///
    /// let layout = Layout::record([Layout::unsigned(14)?, Layout::quantized(18, 0.0..=1.0)?])?;
    /// assert_eq!((layout.to_string(), layout.bits_per_item()), ("u14,q18:0..1".into(), Some(32)));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn record(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        let mut parts: Vec<Self> = parts.into_iter().take(MAX_FIELDS + 1).collect();
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let mut singles = parts.iter().flat_map(Self::fields);
        if let (extra @ Some(_), _) | (extra, true) = (singles.nth(MAX_FIELDS), parts.is_empty()) {
            let extra = extra.map_or(String::new(), |extra| extra.without_code().to_string());
            return Err(Error::invalid_layout(
                extra,
                "a record has 1 to 64 fields, as in `u14,e5m3`",
            ));
        }
        let (mut fields, mut code) = (Vec::new(), None);
        for part in &parts {
            match &part.encoding {
                Encoding::Fixed(own) => fields.extend(own),
                Encoding::Codes(coded) => {
                    fields.push(coded.field);
                    code = code.or(Some(coded.code.clone()));
                }
                Encoding::Adaptive(_) | Encoding::Compact(_) => {
                    let reason =
                        "an adaptive layout stands alone: pack each column as an array of its own";
                    return Err(Error::invalid_layout(part, reason));
                }
                Encoding::Groups(_) => {
                    let reason = "groups stand alone: pack each column as an array of its own";
                    return Err(Error::invalid_layout(part, reason));
                }
            }
        }
        let options = parts[0].options;
        if let Some(part) = parts.iter().find(|part| part.options != options) {
            let reason =
                "a record has one order, rounding and overflow option: set them on the record";
            return Err(Error::invalid_layout(part, reason));
        }
        // If any part had a code, `in_code` returns the error that a record cannot have one.
        code.into_iter()
            .try_fold(Self { encoding: Encoding::Fixed(fields), options }, Self::in_code)
    }

    /// `uN`: an unsigned integer of 0 to 64 bits. Floats are rounded first.
    pub fn unsigned(width: u32) -> Result<Self> {
        Self::single(Field::number(width, false, Scale::Unit))
    }

    /// `iN`: a two's complement integer of 0 to 64 bits. Floats are rounded first.
    pub fn signed(width: u32) -> Result<Self> {
        Self::single(Field::number(width, true, Scale::Unit))
    }

    /// `bitsN`: the top `width` bits of the value's bit pattern. The rest unpack as zeros.
    pub fn bits(width: u32) -> Result<Self> {
        Self::single(Field::Bits { width, low_bit: None })
    }

    /// `bitsN@LO`: `width` bits of the pattern, from `low_bit` up. The rest unpack as zeros.
    pub fn bits_at(width: u32, low_bit: u32) -> Result<Self> {
        Self::single(Field::Bits { width, low_bit: Some(low_bit) })
    }

    /// `eXmY`: a float by IEEE rules, with 2 to 11 exponent and 0 to 52 mantissa bits.
    pub fn small_float(exponent_bits: u32, mantissa_bits: u32) -> Result<Self> {
        Self::single(Field::Float(FloatFormat::ieee(exponent_bits, mantissa_bits)))
    }

    /// `e4m3fn`, `e3m2fn`, `e2m3fn` or `e2m1fn`: a small float with no infinities. Only the first
    /// of them has NaN.
    pub fn finite_float(exponent_bits: u32, mantissa_bits: u32) -> Result<Self> {
        Self::single(finite_float(exponent_bits, mantissa_bits)?)
    }

    /// `e4m3fnuz` or `e5m2fnuz`: a small float with no infinities, whose one NaN takes the place
    /// of minus zero.
    pub fn unsigned_zero_float(exponent_bits: u32, mantissa_bits: u32) -> Result<Self> {
        Self::single(unsigned_zero_float(exponent_bits, mantissa_bits)?)
    }

    /// `e8m0fnu`: a power of two from 2^-127 to 2^127, or NaN, in 8 bits.
    pub fn power_of_two() -> Self {
        Self::of(Encoding::Fixed(vec![Field::Float(FloatFormat::POWERS_OF_TWO)]))
    }

    /// `qN:MIN..MAX`: `2^width` evenly spaced levels, both ends included. `width` is from 1 to 32.
    pub fn quantized(width: u32, range: RangeInclusive<f64>) -> Result<Self> {
        let (min, max) = range.into_inner();
        Self::single(Field::number(width, false, Scale::Levels { min, max }))
    }

    /// A bare `qN`, which cannot be used until it is given [a range](Self::with_range).
    pub fn quantized_to_data(width: u32) -> Result<Self> {
        Self::single(Field::number(width, false, Scale::Unfitted))
    }

    /// `fixN:STEP@ORIGIN`: `origin + code * step`, for a two's complement code.
    pub fn fixed(width: u32, step: f64, origin: f64) -> Result<Self> {
        Self::single(Field::number(width, true, Scale::Steps { step, origin }))
    }

    /// `ufixN:STEP@ORIGIN`: `origin + code * step`, for an unsigned code.
    pub fn unsigned_fixed(width: u32, step: f64, origin: f64) -> Result<Self> {
        Self::single(Field::number(width, false, Scale::Steps { step, origin }))
    }
}

pub(super) fn finite_float(exponent_bits: u32, mantissa_bits: u32) -> Result<Field> {
    FloatFormat::finite(exponent_bits, mantissa_bits).map(Field::Float).ok_or_else(|| {
        Error::invalid_layout(format!("e{exponent_bits}m{mantissa_bits}fn"), FINITE_FORMATS)
    })
}

pub(super) fn unsigned_zero_float(exponent_bits: u32, mantissa_bits: u32) -> Result<Field> {
    FloatFormat::unsigned_zero(exponent_bits, mantissa_bits).map(Field::Float).ok_or_else(|| {
        Error::invalid_layout(format!("e{exponent_bits}m{mantissa_bits}fnuz"), FINITE_FORMATS)
    })
}
