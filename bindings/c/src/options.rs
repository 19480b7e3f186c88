//! The choices that go with a layout's text, and the numbers that stand for them in C.

use warpbits::{ElementType, Order, Overflow, Rounding};

use crate::arguments::Growable;

/// The type of an array's elements.
pub type warpbits_type = u32;
/// `uint8_t`
pub const WARPBITS_U8: warpbits_type = 1;
/// `uint16_t`
pub const WARPBITS_U16: warpbits_type = 2;
/// `uint32_t`
pub const WARPBITS_U32: warpbits_type = 3;
/// `uint64_t`
pub const WARPBITS_U64: warpbits_type = 4;
/// `int8_t`
pub const WARPBITS_I8: warpbits_type = 5;
/// `int16_t`
pub const WARPBITS_I16: warpbits_type = 6;
/// `int32_t`
pub const WARPBITS_I32: warpbits_type = 7;
/// `int64_t`
pub const WARPBITS_I64: warpbits_type = 8;
/// IEEE half precision, CUDA's `__half`
pub const WARPBITS_F16: warpbits_type = 9;
/// bfloat16, CUDA's `__nv_bfloat16`
pub const WARPBITS_BF16: warpbits_type = 10;
/// `float`
pub const WARPBITS_F32: warpbits_type = 11;
/// `double`
pub const WARPBITS_F64: warpbits_type = 12;

pub(crate) const TYPES: &[(warpbits_type, ElementType)] = &[
    (WARPBITS_U8, ElementType::U8),
    (WARPBITS_U16, ElementType::U16),
    (WARPBITS_U32, ElementType::U32),
    (WARPBITS_U64, ElementType::U64),
    (WARPBITS_I8, ElementType::I8),
    (WARPBITS_I16, ElementType::I16),
    (WARPBITS_I32, ElementType::I32),
    (WARPBITS_I64, ElementType::I64),
    (WARPBITS_F16, ElementType::F16),
    (WARPBITS_BF16, ElementType::Bf16),
    (WARPBITS_F32, ElementType::F32),
    (WARPBITS_F64, ElementType::F64),
];

/// The order in which a stream's bits fill its bytes.
pub type warpbits_order = u32;
/// The least significant bit comes first.
pub const WARPBITS_ORDER_LSB: warpbits_order = 0;
/// The most significant bit comes first.
pub const WARPBITS_ORDER_MSB: warpbits_order = 1;

pub(crate) const ORDERS: &[(warpbits_order, Order)] =
    &[(WARPBITS_ORDER_LSB, Order::Lsb), (WARPBITS_ORDER_MSB, Order::Msb)];

/// How a float is rounded to a field.
pub type warpbits_rounding = u32;
/// To the nearest, with ties to even.
pub const WARPBITS_ROUNDING_EVEN: warpbits_rounding = 0;
/// To the nearest, with ties upward.
pub const WARPBITS_ROUNDING_HALF_UP: warpbits_rounding = 1;
/// Downward.
pub const WARPBITS_ROUNDING_FLOOR: warpbits_rounding = 2;
/// Toward zero.
pub const WARPBITS_ROUNDING_TOWARD_ZERO: warpbits_rounding = 3;

pub(crate) const ROUNDINGS: &[(warpbits_rounding, Rounding)] = &[
    (WARPBITS_ROUNDING_EVEN, Rounding::Even),
    (WARPBITS_ROUNDING_HALF_UP, Rounding::HalfUp),
    (WARPBITS_ROUNDING_FLOOR, Rounding::Floor),
    (WARPBITS_ROUNDING_TOWARD_ZERO, Rounding::TowardZero),
];

/// What becomes of a value that does not fit its field.
pub type warpbits_overflow = u32;
/// The call fails, and names the value's index.
pub const WARPBITS_OVERFLOW_ERROR: warpbits_overflow = 0;
/// The nearest value that fits is written.
pub const WARPBITS_OVERFLOW_SATURATE: warpbits_overflow = 1;
/// The low bits are written.
pub const WARPBITS_OVERFLOW_WRAP: warpbits_overflow = 2;

pub(crate) const OVERFLOWS: &[(warpbits_overflow, Overflow)] = &[
    (WARPBITS_OVERFLOW_ERROR, Overflow::Error),
    (WARPBITS_OVERFLOW_SATURATE, Overflow::Saturate),
    (WARPBITS_OVERFLOW_WRAP, Overflow::Wrap),
];

/// What a layout has besides its text.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct warpbits_options {
    /// `sizeof(warpbits_options)`
    pub struct_size: usize,
    /// The order of the bits.
    pub order: warpbits_order,
    /// How floats are rounded.
    pub rounding: warpbits_rounding,
    /// What becomes of a value that does not fit.
    pub overflow: warpbits_overflow,
    /// Whether `fill` is given. If it is not, `fill` must be zero.
    pub has_fill: u32,
    /// The value that marks missing data. It is left out of a fitted range, and an adaptive layout
    /// keeps it exactly. So does a field with `+nan`, but only in a `.wb` file.
    pub fill: f64,
    /// For records whose fields differ in type, the type of each. Their values lie side by side in
    /// memory, with no padding.
    pub field_types: *const warpbits_type,
    /// The number of `field_types`.
    pub field_count: usize,
    /// For a `/huffman` layout, the length in bits of each symbol's canonical code.
    pub code_lengths: *const u8,
    /// The number of `code_lengths`.
    pub symbol_count: usize,
    /// For a `/compact` layout, the length of each axis of the arrays in its bare streams. A file takes
    /// the shape of its array instead.
    pub shape: *const u64,
    /// The number of axes.
    pub rank: usize,
}

// SAFETY: it starts with its size, ends with no padding, and holds only numbers and pointers.
unsafe impl Growable for warpbits_options {}
