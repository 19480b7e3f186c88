//! From an element type chosen at run time to code that is generic over it.

/// Evaluates `$body` with `$T` standing for `$element`'s type.
macro_rules! with_type {
    ($element:expr, $T:ident => $body:expr) => {
        with_type!($element, $T, $body, U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32,
            I64 i64, F16 warpbits::half::f16, Bf16 warpbits::half::bf16, F32 f32, F64 f64)
    };
    ($element:expr, $T:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $element {
            $(warpbits::ElementType::$variant => {
                type $T = $type;
                $body
            })*
            other => unreachable!("the utility is built with the library, and lacks {other}"),
        }
    };
}
