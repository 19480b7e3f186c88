//! The groups format: consecutive values share a scale, and each keeps a short field.
//! `docs/groups.md` specifies it.

pub(crate) mod grouping;
pub(crate) mod scale;

use std::fmt;

use super::Encoding;
use super::fields::field::{Field, lacks_range};
use super::fields::float_format::{FloatFormat, Specials};
use super::fields::narrowing::Narrowing;
use super::fields::number::{Number, Scale};
use crate::{ElementType, Error, Grouping, Layout, Result};
use scale::ScaleType;

pub(crate) const MIN_GROUP_LEN: usize = 16;
pub(crate) const MAX_GROUP_LEN: usize = 1024;
/// The arithmetic is in `f32`, so a wider field would hold no more.
const MAX_FIELD_BITS: u32 = 24;

/// The layouts of the OCP microscaling specification, each with its field's exponent and mantissa
/// bits.
const MICROSCALED: [(&str, u32, u32); 3] = [("mxfp4", 2, 1), ("mxfp6", 2, 3), ("mxfp8", 4, 3)];

/// What each value of a group is stored as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum GroupField {
    Signed(u32),
    /// A number of steps above the group's minimum.
    Unsigned(u32),
    Float(FloatFormat),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Groups {
    pub len: usize,
    pub field: GroupField,
    pub scale: ScaleType,
    /// The scale of the whole array. It is 1 except in `nvfp4`, where `None` means that it is still
    /// to be found from the data.
    pub tensor_scale: Option<f32>,
}

/// `2^exponent`, for an exponent from -126 to 127.
pub(crate) const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

impl GroupField {
    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Signed(width) | Self::Unsigned(width) => width,
            Self::Float(format) => format.width(),
        }
    }

    /// The largest finite number that it holds.
    pub(crate) fn top(self) -> f32 {
        match self {
            Self::Signed(width) => ((1 << (width - 1)) - 1) as f32,
            Self::Unsigned(width) => ((1 << width) - 1) as f32,
            Self::Float(format) => {
                f64::from_bits(Narrowing::from_f64(format).decode(format.largest())) as f32
            }
        }
    }

    fn of(layout: &Layout) -> Option<Self> {
        let Encoding::Fixed(fields) = layout.encoding() else { return None };
        let field = match fields[..] {
            [Field::Number(Number { width, signed, scale: Scale::Unit, has_nan: false })] => {
                let field = if signed { Self::Signed(width) } else { Self::Unsigned(width) };
                (width > u32::from(signed)).then_some(field)?
            }
            [Field::Float(format)] => {
                let is_usual =
                    !matches!(format.specials, Specials::UnsignedZero | Specials::PowersOfTwo);
                (is_usual && format.exponent_bits <= 8).then_some(Self::Float(format))?
            }
            _ => return None,
        };
        (field.width() <= MAX_FIELD_BITS).then_some(field)
    }
}

impl Groups {
    /// The lowest and the highest scale of a whole `nvfp4` array. Within them, no group's scale or
    /// its reciprocal leaves the normal range of `f32`.
    const TENSOR_SCALES: [f32; 2] = [power_of_two(-120), power_of_two(115)];

    /// `groupN:FIELD@SCALE`. The error is the reason why there is no such layout.
    pub(super) fn new(len: usize, field: &Layout, scale: ScaleType) -> Result<Self, &'static str> {
        if !len.is_power_of_two() || !(MIN_GROUP_LEN..=MAX_GROUP_LEN).contains(&len) {
            return Err("a group's length is a power of two from 16 to 1,024, as in `group128:i3`");
        }
        let field = GroupField::of(field).ok_or(
            "a group's field is `i2` to `i24`, `u1` to `u24`, or an `eXmY` or `fn` float of up to \
             24 bits with up to 8 in its exponent, as in `group128:i3`",
        )?;
        if scale == ScaleType::PowerOfTwo && !matches!(field, GroupField::Float(_)) {
            return Err("`@e8m0` goes with a small float, as in `group32:e5m2@e8m0`");
        }
        Ok(Self { len, field, scale, tensor_scale: Some(1.0) })
    }

    /// `mxfp4`, `mxfp6` or `mxfp8`.
    pub(super) fn microscaled(name: &str) -> Option<Self> {
        let &(_, exponent_bits, mantissa_bits) = MICROSCALED.iter().find(|own| own.0 == name)?;
        let field = GroupField::Float(FloatFormat::finite(exponent_bits, mantissa_bits)?);
        Some(Self { len: 32, field, scale: ScaleType::PowerOfTwo, tensor_scale: Some(1.0) })
    }

    pub(super) fn nvfp4(tensor_scale: Option<f32>) -> Result<Self, &'static str> {
        let [lowest, highest] = Self::TENSOR_SCALES;
        if tensor_scale.is_some_and(|scale| !(lowest..=highest).contains(&scale)) {
            return Err("the array's scale is from 2^-120 to 2^115, as in `nvfp4:0.001`");
        }
        let e2m1fn = FloatFormat { exponent_bits: 2, mantissa_bits: 1, specials: Specials::None };
        Ok(Self { len: 16, field: GroupField::Float(e2m1fn), scale: ScaleType::E4m3, tensor_scale })
    }

    /// Gives a bare `nvfp4` the scale with which the largest magnitude takes the top code, 6, under
    /// the top group scale, 448.
    pub(super) fn with_range(self, min: f64, max: f64) -> Result<Self> {
        let ([lowest, highest], largest) = (Self::TENSOR_SCALES, min.abs().max(max.abs()) as f32);
        if self.tensor_scale.is_some() {
            return Ok(self);
        } else if !(min <= max && (max - min).is_finite()) {
            return Err(Error::invalid_layout(self, "the range must be finite, lower end first"));
        }
        let scale = if largest == 0.0 { 1.0 } else { (largest / 2688.0).clamp(lowest, highest) };
        Ok(Self { tensor_scale: Some(scale), ..self })
    }

    /// Fails unless the layout is ready for use on elements of this type.
    pub(crate) fn for_element(self, element: ElementType) -> Result<Self> {
        if !matches!(element, ElementType::F16 | ElementType::Bf16 | ElementType::F32) {
            let reason = "groups take f32, f16 and bf16; convert them".into();
            return Err(Error::UnsuitableElement { field: self.to_string(), element, reason });
        }
        let remedy = "give its scale, as in `nvfp4:0.001`";
        let tensor_scale = self.tensor_scale.ok_or_else(|| lacks_range(self, remedy))?;
        // Under a larger scale, a value could round up to more than an f16 holds.
        if element == ElementType::F16 && tensor_scale > power_of_two(19) {
            let reason = "they need a scale of at most 2^19".into();
            return Err(Error::UnsuitableElement { field: self.to_string(), element, reason });
        }
        Ok(self)
    }

    pub(crate) fn has_minimum(self) -> bool {
        matches!(self.field, GroupField::Unsigned(_))
    }

    /// The largest magnitude that can be packed. Up to it, a scale fits its type, and neither its
    /// reciprocal nor a decoded value leaves the normal range of `f32`.
    pub(crate) fn limit(self) -> f32 {
        const LARGEST_F16: f32 = 65504.0;
        let top_power = f32::from_bits(self.field.top().to_bits() >> 23 << 23);
        match self.scale {
            ScaleType::PowerOfTwo => f32::MAX,
            ScaleType::F16 if self.has_minimum() => LARGEST_F16 / 2.0,
            ScaleType::F16 => (LARGEST_F16 * top_power).min(power_of_two(125)),
            ScaleType::F32 | ScaleType::Bf16 | ScaleType::E4m3 => power_of_two(125),
        }
    }

    pub(crate) fn grouping(self) -> Grouping {
        Grouping {
            group_len: self.len,
            field_width: self.field.width(),
            scale_element: self.scale.element(),
            has_minimum: self.has_minimum(),
        }
    }
}

impl Layout {
    /// `groupN:FIELD`: each `group_len` consecutive values share an `f32` scale, and are stored as
    /// `field`. That is `iN`, `uN` or a small float. The other group layouts are parsed from text.
    ///
    /// ```
    /// use warpbits::Layout;
    ///
    /// let layout = Layout::groups(16, &Layout::signed(3)?)?;
    /// let stream = warpbits::pack(&[0.9f32, -6.0, 2.2], &layout)?;
    /// assert_eq!(warpbits::unpack::<f32>(&stream, &layout, 3)?, [0.0, -6.0, 2.0]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn groups(group_len: usize, field: &Self) -> Result<Self> {
        let groups = Groups::new(group_len, field, ScaleType::F32)
            .map_err(|reason| Error::invalid_layout(format!("group{group_len}:{field}"), reason))?;
        Ok(Self { encoding: Encoding::Groups(groups), options: field.options })
    }

    /// How a group layout's stream is divided into codes and scales. It is `None` for any other.
    pub fn grouping(&self) -> Option<Grouping> {
        let Encoding::Groups(groups) = self.encoding else { return None };
        Some(groups.grouping())
    }
}

impl fmt::Display for Groups {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = MICROSCALED.iter().map(|&(name, ..)| name);
        if let Some(name) = names.find(|name| Self::microscaled(name) == Some(*self)) {
            return formatter.write_str(name);
        }
        let suffix = match (self.scale, self.tensor_scale) {
            (ScaleType::E4m3, None) => return formatter.write_str("nvfp4"),
            (ScaleType::E4m3, Some(scale @ 1e-5..1e7)) => {
                return write!(formatter, "nvfp4:{scale}");
            }
            (ScaleType::E4m3, Some(scale)) => return write!(formatter, "nvfp4:{scale:e}"),
            (ScaleType::F32, _) => "",
            (ScaleType::F16, _) => "@f16",
            (ScaleType::Bf16, _) => "@bf16",
            (ScaleType::PowerOfTwo, _) => "@e8m0",
        };
        write!(formatter, "group{}:", self.len)?;
        match self.field {
            GroupField::Signed(width) => write!(formatter, "i{width}{suffix}"),
            GroupField::Unsigned(width) => write!(formatter, "u{width}{suffix}"),
            GroupField::Float(format) => write!(formatter, "{format}{suffix}"),
        }
    }
}
