//! What the bits mean: order, fields, segments and the grammar. No I/O and no CUDA.

mod accuracy;
pub(crate) mod adaptive;
pub(crate) mod code;
pub(crate) mod conversion;
pub(crate) mod element;
pub(crate) mod extremes;
pub(crate) mod field;
pub(crate) mod float_format;
pub(crate) mod format;
mod grammar;
pub(crate) mod grid;
pub(crate) mod index;
pub(crate) mod masks;
pub(crate) mod narrowing;
pub(crate) mod number;
pub(crate) mod options;
pub(crate) mod order;
pub(crate) mod quantizer;
pub(crate) mod record;
pub(crate) mod segments;

use std::ops::RangeInclusive;

use crate::float_mode::in_default_mode;
use crate::{ElementType, Error, Order, Overflow, Result, Rounding};
use code::Code;
use conversion::Conversion;
use field::Field;
use float_format::FloatFormat;
use number::Scale;
use record::MAX_FIELDS;

/// How each item becomes bits: one or more fields, and the stream's bit order.
///
/// | text | constructor | field |
/// | --- | --- | --- |
/// | `u9` | [`unsigned`](Self::unsigned) | an unsigned integer |
/// | `i9` | [`signed`](Self::signed) | a two's complement integer |
/// | `bits9` | [`bits`](Self::bits) | the top bits of the value's bit pattern |
/// | `bits9@14` | [`bits_at`](Self::bits_at) | bits of the pattern from bit 14 up |
/// | `e5m3` | [`small_float`](Self::small_float) | a sign, 5 exponent and 3 mantissa bits |
/// | `e4m3fn` | [`finite_float`](Self::finite_float) | a small float with no infinities |
/// | `q9:0..1` | [`quantized`](Self::quantized) | 512 even levels from 0 to 1 |
/// | `q9` | [`quantized_to_data`](Self::quantized_to_data) | the same over the data's range |
/// | `fix16:0.0001` | [`fixed`](Self::fixed) | signed multiples of a step |
/// | `ufix12:0.5@250` | [`unsigned_fixed`](Self::unsigned_fixed) | unsigned ones, from 250 |
/// | `q9:0..1+nan` | [`with_nan`](Self::with_nan) | one code stands for NaN |
/// | `u14,q18:0..1` | [`record`](Self::record) | several fields for each item |
/// | `i16/rice4` | [`with_rice`](Self::with_rice) | a field in a Rice code |
/// | `u32/eg0` | [`with_exp_golomb`](Self::with_exp_golomb) | in Exp-Golomb |
/// | `i32/se0` | [`with_signed_exp_golomb`](Self::with_signed_exp_golomb) | the same, folded as in H.264 |
/// | `q9/huffman` | [`with_huffman`](Self::with_huffman), [`with_prefix_code`](Self::with_prefix_code) | in a prefix code |
/// | `abs:0.01` | [`absolute_error`](Self::absolute_error) | as few bits as keep each float within 0.01 |
/// | `rel:1e-3` | [`relative_error`](Self::relative_error) | the same, within 1e-3 of the data's range |
/// | `lossless` | [`lossless`](Self::lossless) | as few bits as keep each value exactly |
///
/// The order, the rounding, the overflow option and the fill value are not part of the text.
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
    /// Never empty.
    fields: Vec<Field>,
    /// Only a lone field has one.
    code: Option<Code>,
    order: Order,
    rounding: Rounding,
    overflow: Overflow,
    /// Only an adaptive layout has one, and it is finite.
    fill: Option<f64>,
}

impl Layout {
    fn single(field: Field) -> Result<Self> {
        Self::of_fields(vec![field.validate()?])
    }

    fn of_fields(fields: Vec<Field>) -> Result<Self> {
        if !(1..=MAX_FIELDS).contains(&fields.len()) {
            let part = fields.get(MAX_FIELDS).map_or(String::new(), Field::to_string);
            return Err(Error::invalid_layout(
                part,
                "a record has 1 to 64 fields, as in `u14,e5m3`",
            ));
        }
        if let [_, _, ..] = fields[..]
            && let Some(field) = fields.iter().find(|field| matches!(field, Field::Adaptive(_)))
        {
            let reason = "an adaptive layout stands alone: pack each column as an array of its own";
            return Err(Error::invalid_layout(field, reason));
        }
        Ok(Self::with_defaults(fields))
    }

    fn with_defaults(fields: Vec<Field>) -> Self {
        let (order, rounding, overflow) = Default::default();
        Self { fields, code: None, order, rounding, overflow, fill: None }
    }

    fn map_fields(self, change: impl Fn(Field) -> Result<Field>) -> Result<Self> {
        Ok(Self { fields: self.fields.iter().copied().map(change).collect::<Result<_>>()?, ..self })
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
        let parts: Vec<Self> = parts.into_iter().take(MAX_FIELDS + 1).collect();
        let record = Self::of_fields(parts.iter().flat_map(|part| part.fields.clone()).collect())?;
        let options = |part: &Self| (part.order, part.rounding, part.overflow);
        if let Some(part) = parts.iter().find(|part| options(part) != options(&parts[0])) {
            let reason =
                "a record has one order, rounding and overflow option: set them on the record";
            return Err(Error::invalid_layout(part, reason));
        }
        let code = parts.iter().find_map(|part| part.code.clone());
        let record = Self { fields: record.fields, code: None, ..parts[0] };
        code.into_iter().try_fold(record, Self::in_code)
    }

    /// Each field as a layout of its own, with this one's order and options.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Self> {
        self.fields.iter().map(|&field| Self {
            fields: vec![field],
            code: self.code.clone(),
            ..*self
        })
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

    /// `e4m3fn`, `e3m2fn`, `e2m3fn` or `e2m1fn`. None has infinities, and only the first has NaN.
    pub fn finite_float(exponent_bits: u32, mantissa_bits: u32) -> Result<Self> {
        Self::single(grammar::finite_float(exponent_bits, mantissa_bits)?)
    }

    /// `qN:MIN..MAX`: `2^width` even levels, both ends included. `width` is from 1 to 32.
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

    /// `+nan`: reserves the top unsigned or the lowest signed code of each field for NaN.
    pub fn with_nan(self) -> Result<Self> {
        self.map_fields(Field::with_nan)
    }

    /// Whether it is `rel:E`, or has a bare `qN`.
    pub fn needs_range(&self) -> bool {
        self.fields.iter().any(|field| field.needs_range())
    }

    /// Gives `rel:E` and each bare `qN` the [data's range](crate::data_range), and leaves other
    /// fields alone.
    ///
    /// `rel:E` becomes `abs:`, or `lossless` if the range is a point or there is none. For `qN` the
    /// range of constant data is widened upward, so that the constant comes back exactly, and data
    /// with no finite value gets `0..1`.
    pub fn with_range(self, range: Option<RangeInclusive<f64>>) -> Result<Self> {
        in_default_mode(|| {
            let (min, max) = range.map_or((0.0, 0.0), RangeInclusive::into_inner);
            self.map_fields(|field| field.with_range(min, max))
        })
    }

    /// The same layout, packed with another rounding.
    #[must_use]
    pub fn with_rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// The rounding: [`Rounding::Even`] unless changed.
    pub fn rounding(&self) -> Rounding {
        self.rounding
    }

    /// The same layout, packed with another overflow option.
    #[must_use]
    pub fn with_overflow(self, overflow: Overflow) -> Self {
        Self { overflow, ..self }
    }

    /// The overflow option: [`Overflow::Error`] unless changed.
    pub fn overflow(&self) -> Overflow {
        self.overflow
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
        (!self.is_adaptive() && self.code.is_none()).then(|| self.item_bits())
    }

    /// The most bits that `item_count` items can take, whatever their values.
    ///
    /// Only an adaptive layout depends on `element`: it takes the elements' own bits, 16 more for
    /// each 1,024 of them or part of that, and 24. An output also needs room for its start offset
    /// and for [segments' padding](crate::Segments::max_padding_bits).
    pub fn max_bits(&self, element: ElementType, item_count: usize) -> u64 {
        let item_bits = match &self.code {
            _ if self.is_adaptive() => return adaptive::max_bits(element, item_count),
            Some(code) => code.max_bits(self.fields[0]),
            None => self.item_bits().into(),
        };
        (item_count as u64).saturating_mul(item_bits)
    }

    /// The bits of the fields at their own widths.
    pub(crate) fn item_bits(&self) -> u32 {
        self.fields.iter().map(|field| field.width()).sum()
    }

    /// `field` must suit `element`.
    pub(crate) fn conversion(&self, field: Field, element: ElementType) -> Conversion {
        Conversion::new(field, element, self.rounding, self.overflow)
    }

    /// The field, unless this is a record of several.
    pub(crate) fn only_field(&self) -> Option<Field> {
        self.fields.first().copied().filter(|_| self.fields.len() == 1)
    }
}
