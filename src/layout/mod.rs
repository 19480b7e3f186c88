//! What the bits of a stream mean. Nothing here packs, does I/O or calls CUDA.
//!
//! A layout is in one of the formats, and each format has a folder: [`fixed`], [`codes`],
//! [`groups`], [`adaptive`] and [`compact`]. The reference, the CPU path, the GPU path and the file each match on [`Encoding`]
//! with no wildcard, so the compiler lists what a new format must fill in.

pub(crate) mod accuracy;
pub(crate) mod adaptive;
pub(crate) mod bits;
pub(crate) mod codes;
pub(crate) mod compact;
pub(crate) mod element;
pub(crate) mod extremes;
pub(crate) mod fields;
pub(crate) mod fixed;
pub(crate) mod format;
mod grammar;
pub(crate) mod groups;
pub(crate) mod index;
pub(crate) mod options;
pub(crate) mod order;
mod printing;
pub(crate) mod quantizer;
pub(crate) mod segments;
pub(crate) mod shape;

use std::ops::RangeInclusive;

use crate::float_mode::in_default_mode;
use crate::{ElementType, FieldKind, Order, Overflow, Result, Rounding};
use adaptive::Adaptive;
use codes::CodedField;
use compact::Compact;
use compact::tiling::Tiling;
use fields::field::{Field, takes_no_nan};
use groups::{GroupField, Groups};
use options::Options;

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
/// | `e4m3fnuz` | [`unsigned_zero_float`] | one with no minus zero either |
/// | `e8m0fnu` | [`power_of_two`](Self::power_of_two) | a power of two |
/// | `q9:0..1` | [`quantized`](Self::quantized) | 512 evenly spaced levels from 0 to 1 |
/// | `q9` | [`quantized_to_data`](Self::quantized_to_data) | the same over the data's range |
/// | `fix16:0.0001` | [`fixed`](Self::fixed) | signed multiples of a step |
/// | `ufix12:0.5@250` | [`unsigned_fixed`](Self::unsigned_fixed) | unsigned ones, from 250 |
/// | `q9:0..1+nan` | [`with_nan`](Self::with_nan) | one code stands for NaN |
/// | `u14,q18:0..1` | [`record`](Self::record) | several fields for each item |
/// | `i16/rice4` | [`with_rice`](Self::with_rice) | a field in a Rice code |
/// | `u32/eg0` | [`with_exp_golomb`](Self::with_exp_golomb) | in Exp-Golomb |
/// | `i32/se0` | [`with_signed_exp_golomb`] | the same, folded as in H.264 |
/// | `q9/huffman` | [`with_huffman`], [`with_prefix_code`] | in a prefix code |
/// | `group128:i3`, `mxfp4`, `nvfp4` | [`groups`](Self::groups) | values share a scale |
/// | `abs:0.01` | [`absolute_error`] | as few bits as keep each float within 0.01 |
/// | `rel:1e-3` | [`relative_error`] | the same, within 1e-3 of the data's range |
/// | `lossless` | [`lossless`](Self::lossless) | as few bits as keep each value exactly |
/// | `abs:0.01/compact`, `lossless/compact` | [`compact`](Self::compact) | fewer still, by using the array's shape |
///
/// [`with_signed_exp_golomb`]: Self::with_signed_exp_golomb
/// [`unsigned_zero_float`]: Self::unsigned_zero_float
/// [`with_huffman`]: Self::with_huffman
/// [`with_prefix_code`]: Self::with_prefix_code
/// [`absolute_error`]: Self::absolute_error
/// [`relative_error`]: Self::relative_error
///
/// The order, the rounding, the overflow option, the fill value and the shape are not part of the text.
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
    encoding: Encoding,
    options: Options,
}

/// A layout's format, and the parameters that the format needs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Encoding {
    /// The fields of each item, from first to last. A layout has 1 to 64.
    Fixed(Vec<Field>),
    Codes(CodedField),
    Adaptive(Adaptive),
    Compact(Compact),
    Groups(Groups),
}

impl Encoding {
    /// The bound and the fill, in the two formats that have them.
    fn adaptive(&self) -> Option<Adaptive> {
        let (Self::Adaptive(adaptive) | Self::Compact(Compact { adaptive, .. })) = self else {
            return None;
        };
        Some(*adaptive)
    }

    fn adaptive_mut(&mut self) -> Option<&mut Adaptive> {
        let (Self::Adaptive(adaptive) | Self::Compact(Compact { adaptive, .. })) = self else {
            return None;
        };
        Some(adaptive)
    }
}

/// The format that a layout is in.
///
/// ```
/// use warpbits::{Layout, LayoutKind};
///
/// assert_eq!("i16/rice4".parse::<Layout>()?.kind(), LayoutKind::Codes);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LayoutKind {
    /// Every item takes the same number of bits, as in `u9` or `u14,e5m3`.
    Fixed,
    /// Each value is written in a variable-length code, as in `i16/rice4`.
    Codes,
    /// Frames of values take as few bits as they need, as in `abs:0.01` or `lossless`.
    Adaptive,
    /// Groups of values share a scale, as in `group128:i3` or `mxfp4`.
    Groups,
    /// Boxes of an array are predicted along its axes, as in `abs:0.01/compact`.
    Compact,
}

impl Layout {
    /// A layout with the default options.
    fn of(encoding: Encoding) -> Self {
        Self { encoding, options: Options::default() }
    }

    /// The format that it is in.
    pub fn kind(&self) -> LayoutKind {
        match self.encoding {
            Encoding::Fixed(_) => LayoutKind::Fixed,
            Encoding::Codes(_) => LayoutKind::Codes,
            Encoding::Adaptive(_) => LayoutKind::Adaptive,
            Encoding::Compact(_) => LayoutKind::Compact,
            Encoding::Groups(_) => LayoutKind::Groups,
        }
    }

    /// Each field of a record as a layout of its own, with this one's order and options. Any other
    /// layout gives only itself.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Self> {
        (0..self.field_count()).map(|position| match &self.encoding {
            Encoding::Fixed(fields) => {
                Self { encoding: Encoding::Fixed(vec![fields[position]]), ..*self }
            }
            Encoding::Codes(_)
            | Encoding::Adaptive(_)
            | Encoding::Compact(_)
            | Encoding::Groups(_) => self.clone(),
        })
    }

    /// What the bits of the layout's one field stand for. It is `None` for an adaptive or a group
    /// layout, and for a record of several, so ask each of its [fields](Self::fields).
    ///
    /// ```
    /// use warpbits::{FieldKind, Layout};
    ///
    /// let layout: Layout = "fix16:0.01+nan".parse()?;
    /// assert_eq!(layout.field_kind(), Some(FieldKind::FixedPoint));
    /// assert!(layout.is_signed() && layout.has_nan());
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn field_kind(&self) -> Option<FieldKind> {
        self.only_field().map(Field::kind)
    }

    /// Whether it has one field, which is in two's complement: `iN`, `fixN` or groups of `iN`.
    pub fn is_signed(&self) -> bool {
        self.only_field().is_some_and(Field::is_signed)
            || matches!(
                self.encoding,
                Encoding::Groups(Groups { field: GroupField::Signed(_), .. })
            )
    }

    /// Whether any of its fields has [`+nan`](Self::with_nan).
    pub fn has_nan(&self) -> bool {
        self.field_list().iter().any(|field| field.has_nan())
    }

    /// `+nan`: reserves the top unsigned or the lowest signed code of each field for NaN.
    pub fn with_nan(self) -> Result<Self> {
        if self.field_list().is_empty() {
            return Err(takes_no_nan(self));
        }
        self.map_fields(Field::with_nan)
    }

    /// Whether it must be given [the data's range](Self::with_range) before use, because it is
    /// `rel:E` or a bare `nvfp4`, or has a bare `qN`.
    pub fn needs_range(&self) -> bool {
        match &self.encoding {
            Encoding::Fixed(_) | Encoding::Codes(_) => {
                self.field_list().iter().any(|field| field.needs_range())
            }
            Encoding::Adaptive(adaptive) | Encoding::Compact(Compact { adaptive, .. }) => {
                adaptive.bound.needs_range()
            }
            Encoding::Groups(groups) => groups.tensor_scale.is_none(),
        }
    }

    /// Gives `rel:E`, a bare `nvfp4` and each bare `qN` the [data's range](crate::data_range), and leaves other
    /// fields alone.
    ///
    /// `rel:E` becomes `abs:`, or `lossless` if the range is a single point or `None`. For `qN`,
    /// the range of constant data is widened upward, so that the constant comes back exactly. Data
    /// with no finite value, whose range is `None`, gets `0..1`.
    pub fn with_range(mut self, range: Option<RangeInclusive<f64>>) -> Result<Self> {
        in_default_mode(|| {
            let (min, max) = range.map_or((0.0, 0.0), RangeInclusive::into_inner);
            match self.encoding {
                Encoding::Fixed(_) | Encoding::Codes(_) => {
                    self.map_fields(|field| field.with_range(min, max))
                }
                Encoding::Adaptive(ref mut adaptive)
                | Encoding::Compact(Compact { ref mut adaptive, .. }) => {
                    adaptive.bound = adaptive.bound.with_range(min, max)?;
                    Ok(self)
                }
                Encoding::Groups(groups) => {
                    Ok(Self { encoding: Encoding::Groups(groups.with_range(min, max)?), ..self })
                }
            }
        })
    }

    /// The same layout, packed with another rounding.
    #[must_use]
    pub fn with_rounding(self, rounding: Rounding) -> Self {
        Self { options: Options { rounding, ..self.options }, ..self }
    }

    /// The rounding: [`Rounding::Even`] unless changed.
    pub fn rounding(&self) -> Rounding {
        self.options.rounding
    }

    /// The same layout, packed with another overflow option.
    #[must_use]
    pub fn with_overflow(self, overflow: Overflow) -> Self {
        Self { options: Options { overflow, ..self.options }, ..self }
    }

    /// The overflow option: [`Overflow::Error`] unless changed.
    pub fn overflow(&self) -> Overflow {
        self.options.overflow
    }

    /// The same layout in another bit order.
    #[must_use]
    pub fn with_order(self, order: Order) -> Self {
        Self { options: Options { order, ..self.options }, ..self }
    }

    /// The bit order: [`Order::Lsb`] unless changed.
    pub fn order(&self) -> Order {
        self.options.order
    }

    /// The bits that each item takes, if all take the same. For groups, see
    /// [`grouping`](Self::grouping).
    pub fn bits_per_item(&self) -> Option<u32> {
        match &self.encoding {
            Encoding::Fixed(fields) => Some(fixed::item_bits(fields)),
            Encoding::Codes(_)
            | Encoding::Adaptive(_)
            | Encoding::Compact(_)
            | Encoding::Groups(_) => None,
        }
    }

    /// The number of entries in the index of `item_count` items.
    pub(crate) fn index_len(&self, item_count: usize) -> usize {
        match self.encoding {
            Encoding::Fixed(_) | Encoding::Adaptive(_) | Encoding::Compact(_) => {
                self.index_entry(item_count) + 1
            }
            Encoding::Codes(_) => index::code_index_len(item_count),
            Encoding::Groups(_) => 0,
        }
    }

    /// The entry of an index that has the offset at which the first `item_count` items end.
    pub(crate) fn index_entry(&self, item_count: usize) -> usize {
        self.tiling()
            .map_or(index::index_len(item_count) - 1, |tiling| tiling.max_tile_count(item_count))
    }

    /// The most bits that `item_count` items can take, whatever their values.
    ///
    /// Only an adaptive layout's bound depends on `element`. It is the size of the elements, plus
    /// 16 bits for each 1,024 of them or part of that, plus 24 bits. A compact layout instead adds up to
    /// 48 bits for each tile, or 56 if its elements are bytes. An output also needs room for
    /// its start offset and for [segments' padding](crate::Segments::max_padding_bits).
    pub fn max_bits(&self, element: ElementType, item_count: usize) -> u64 {
        let for_each_item = |bits: u64| bits.saturating_mul(item_count as u64);
        match &self.encoding {
            Encoding::Fixed(fields) => for_each_item(fixed::item_bits(fields).into()),
            Encoding::Codes(coded) => for_each_item(coded.max_bits()),
            Encoding::Adaptive(_) => adaptive::max_bits(element, item_count),
            Encoding::Compact(compact) => {
                compact.tiling().unwrap_or(Tiling::FLAT).max_bits(element, item_count)
            }
            Encoding::Groups(groups) => groups.grouping().bit_len(item_count as u64),
        }
    }

    pub(crate) fn encoding(&self) -> &Encoding {
        &self.encoding
    }

    pub(crate) fn options(&self) -> Options {
        self.options
    }

    /// The number of values in each item.
    pub(crate) fn field_count(&self) -> usize {
        self.field_list().len().max(1)
    }

    /// The fields, from first to last. An adaptive or a group layout has none.
    pub(crate) fn field_list(&self) -> &[Field] {
        match &self.encoding {
            Encoding::Fixed(fields) => fields,
            Encoding::Codes(coded) => std::slice::from_ref(&coded.field),
            Encoding::Adaptive(_) | Encoding::Compact(_) | Encoding::Groups(_) => &[],
        }
    }

    /// The field, if there is exactly one.
    pub(crate) fn only_field(&self) -> Option<Field> {
        let &[field] = self.field_list() else { return None };
        Some(field)
    }

    /// Fails unless the layout is ready for use, and suits elements of this type in every field.
    pub(crate) fn check_element(&self, element: ElementType) -> Result<()> {
        match &self.encoding {
            Encoding::Fixed(fields) => {
                fields.iter().try_for_each(|field| field.check_element(element))
            }
            Encoding::Codes(coded) => coded.for_element(element, self.options).map(drop),
            Encoding::Adaptive(adaptive) => adaptive.for_element(element).map(drop),
            Encoding::Compact(compact) => compact.for_element(element).map(drop),
            Encoding::Groups(groups) => groups.for_element(element).map(drop),
        }
    }

    fn map_fields(mut self, change: impl Fn(Field) -> Result<Field>) -> Result<Self> {
        let fields = match &mut self.encoding {
            Encoding::Fixed(fields) => &mut fields[..],
            Encoding::Codes(coded) => std::slice::from_mut(&mut coded.field),
            Encoding::Adaptive(_) | Encoding::Compact(_) | Encoding::Groups(_) => &mut [],
        };
        for field in fields {
            *field = change(*field)?;
        }
        Ok(self)
    }
}
