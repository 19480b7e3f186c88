//! The types that arrays hold before packing and after unpacking.

use std::fmt;

use half::{bf16, f16};

use super::bits::low_mask;
use super::fields::float_format::FloatFormat;
use super::fields::narrowing::from_f64;

/// A number type that can be packed: the 8- to 64-bit integers, [`f16`](struct@f16), [`bf16`],
/// `f32` and `f64`.
///
/// ```
/// use warpbits::{Element, ElementType};
///
/// assert_eq!((f32::TYPE, f32::TYPE.bits()), ("f32".parse::<ElementType>()?, 32));
/// # Ok::<(), warpbits::Error>(())
/// ```
pub trait Element: sealed::Sealed + Send + Sync + fmt::Debug {
    /// This type as a run-time value.
    const TYPE: ElementType;
}

/// An element's *pattern*: its raw bits, zero-extended to 64.
#[inline]
pub(crate) fn pattern<T: Element>(value: T) -> u64 {
    bytemuck::cast::<T, T::Pattern>(value).into()
}

/// The bit pattern of the element at the start of `bytes`, which need not be aligned.
#[inline]
pub(crate) fn read_pattern(element: ElementType, bytes: &[u8]) -> u64 {
    fn read<P: sealed::Pattern>(bytes: &[u8]) -> u64 {
        bytemuck::pod_read_unaligned::<P>(&bytes[..size_of::<P>()]).into()
    }
    match element.bits() {
        8 => read::<u8>(bytes),
        16 => read::<u16>(bytes),
        32 => read::<u32>(bytes),
        _ => read::<u64>(bytes),
    }
}

/// Stores the low bits of `pattern` as the element at the start of `bytes`.
#[inline]
pub(crate) fn write_pattern(element: ElementType, bytes: &mut [u8], pattern: u64) {
    fn write<P: sealed::Pattern>(bytes: &mut [u8], pattern: u64) {
        bytes[..size_of::<P>()].copy_from_slice(bytemuck::bytes_of(&P::truncate(pattern)));
    }
    match element.bits() {
        8 => write::<u8>(bytes, pattern),
        16 => write::<u16>(bytes, pattern),
        32 => write::<u32>(bytes, pattern),
        _ => write::<u64>(bytes, pattern),
    }
}

pub(crate) mod sealed {
    pub trait Sealed: bytemuck::Pod {
        /// The unsigned integer of the same size. Back ends work on bit patterns alone.
        type Pattern: Pattern;
    }

    pub trait Pattern: bytemuck::Pod + Into<u64> {
        /// The low bits of `bits`.
        fn truncate(bits: u64) -> Self;
    }
}

macro_rules! patterns {
    ($($pattern:ty)*) => {$(
        impl sealed::Pattern for $pattern {
            #[inline]
            fn truncate(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}
patterns!(u8 u16 u32 u64);

/// How an element's bits are read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Unsigned,
    Signed,
    Float,
}

macro_rules! elements {
    ($($variant:ident $element:ident $pattern:ident $class:ident,)*) => {
        /// An [`Element`] type chosen at run time. It parses from and prints as its Rust name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ElementType {
            $(#[doc = concat!("`", stringify!($element), "`")] $variant,)*
        }

        impl ElementType {
            /// Every element type.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The size of one element in bits.
            pub const fn bits(self) -> u32 {
                match self {
                    $(Self::$variant => $pattern::BITS,)*
                }
            }

            pub(crate) const fn class(self) -> Class {
                match self {
                    $(Self::$variant => Class::$class,)*
                }
            }

            pub(super) const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($element),)*
                }
            }
        }

        $(
            impl sealed::Sealed for $element {
                type Pattern = $pattern;
            }

            impl Element for $element {
                const TYPE: ElementType = ElementType::$variant;
            }
        )*
    };
}

elements! {
    U8 u8 u8 Unsigned,
    U16 u16 u16 Unsigned,
    U32 u32 u32 Unsigned,
    U64 u64 u64 Unsigned,
    I8 i8 u8 Signed,
    I16 i16 u16 Signed,
    I32 i32 u32 Signed,
    I64 i64 u64 Signed,
    F16 f16 u16 Float,
    Bf16 bf16 u16 Float,
    F32 f32 u32 Float,
    F64 f64 u64 Float,
}

impl ElementType {
    /// The size of one element in bytes.
    pub const fn byte_len(self) -> usize {
        self.bits() as usize / 8
    }

    /// Whether it is `f16`, `bf16`, `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self.class(), Class::Float)
    }

    pub(crate) const fn float_format(self) -> Option<FloatFormat> {
        match self {
            Self::F16 => Some(FloatFormat::ieee(5, 10)),
            Self::Bf16 => Some(FloatFormat::ieee(8, 7)),
            Self::F32 => Some(FloatFormat::F32),
            Self::F64 => Some(FloatFormat::F64),
            _ => None,
        }
    }

    /// Converts `value` to this type, and returns its bit pattern. A float is rounded to nearest,
    /// and an integer must equal `value` exactly. Returns `None` if that gives no finite element.
    pub(crate) fn pattern_of(self, value: f64) -> Option<u64> {
        if let Some(format) = self.float_format() {
            return from_f64(format, value);
        }
        let lowest = if self.class() == Class::Signed { -1 << (self.bits() - 1) } else { 0 };
        let fits = (lowest..lowest + (1 << self.bits())).contains(&(value as i128));
        (fits && value.fract() == 0.0).then(|| value as i128 as u64 & low_mask(self.bits()))
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
