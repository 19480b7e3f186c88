//! A test case, which describes what to pack and unpack, and the trait through which a back end
//! runs one.

use std::fmt;

use warpbits::{Element, ElementType, Format, Layout, Order, Result, Segments};

/// Runs `$body` with `$T` as the element type that `$element` names.
#[macro_export]
macro_rules! with_element {
    ($element:expr, $T:ident => $body:expr) => {
        $crate::with_element!(@arms $element, $T, $body;
            U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64,
            F16 warpbits::half::f16, Bf16 warpbits::half::bf16, F32 f32, F64 f64)
    };
    (@arms $element:expr, $T:ident, $body:expr; $($variant:ident $type:ty),*) => {
        match $element {
            $(warpbits::ElementType::$variant => {
                type $T = $type;
                $body
            })*
            other => panic!("the suite has no {other}"),
        }
    };
}

/// One stream, made by one call for each part. Each call starts where the last ended.
#[derive(Clone, Debug, Default)]
pub struct Case {
    pub start_bit: u64,
    pub parts: Vec<Part>,
    /// How many elements into its allocation each array starts.
    pub skew: usize,
    /// Words that the output has beyond its need, or lacks.
    pub spare_words: isize,
    /// Bits that the stream lacks when it is read.
    pub missing_bits: u64,
    /// Whether a back end that has an index uses one.
    pub indexed: bool,
}

#[derive(Clone)]
pub struct Part {
    pub element: ElementType,
    pub fields: Fields,
    /// The elements' bit patterns.
    pub patterns: Vec<u64>,
    pub segments: Option<Segments>,
}

#[derive(Clone)]
pub enum Fields {
    Layout(Layout),
    Widths(Vec<u8>, Order),
}

/// What writing left beside the words, for each part.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Packed {
    pub end_bit: u64,
    /// Empty without segments.
    pub segment_offsets: Vec<Vec<u64>>,
    /// Empty without an index.
    pub indexes: Vec<Vec<u64>>,
}

pub trait Backend {
    /// Writes into `words[case.skew..][..word_len]`.
    fn pack(&self, case: &Case, words: &mut [u32], word_len: usize) -> Result<Packed>;

    /// Reads `bit_len` bits of `words[case.skew..]` into dirty arrays. Gives the end, and the
    /// patterns of each part. `indexes` is empty or has one for each part.
    fn unpack(
        &self,
        case: &Case,
        words: &[u32],
        bit_len: u64,
        indexes: &[Vec<u64>],
    ) -> Result<(u64, Vec<Vec<u64>>)>;

    /// The bits that a write is rounded up to.
    fn unit_bits(&self) -> u64;

    /// The items for each entry of an index, if it has them.
    fn index_stride(&self) -> Option<usize> {
        None
    }
}

impl Case {
    pub fn of(part: Part) -> Self {
        Self { parts: vec![part], ..Self::default() }
    }
}

impl Part {
    pub fn new<T: Element>(values: &[T], fields: Fields) -> Self {
        Self { element: T::TYPE, fields, patterns: to_patterns(values), segments: None }
    }

    pub fn len(&self) -> usize {
        self.patterns.len()
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn format(&self) -> Format<'_> {
        match &self.fields {
            Fields::Layout(layout) => layout.into(),
            Fields::Widths(widths, order) => Format::widths(widths, *order),
        }
    }

    /// Whether its values decide their own lengths.
    pub fn is_self_sized(&self) -> bool {
        matches!(&self.fields, Fields::Layout(layout) if layout.bits_per_item().is_none())
    }

    pub fn is_coded(&self) -> bool {
        matches!(&self.fields, Fields::Layout(layout) if layout.has_code())
    }

    /// The entries of its index, with an offset for every `stride` items.
    pub fn index_len(&self, stride: usize) -> usize {
        if let Fields::Layout(layout) = &self.fields
            && layout.band_len().is_some()
        {
            return warpbits::array::index_len(layout, self.len());
        }
        self.len().div_ceil(stride) + 1 + if self.is_coded() { self.len().div_ceil(256) } else { 0 }
    }

    pub fn order(&self) -> Order {
        match &self.fields {
            Fields::Layout(layout) => layout.order(),
            Fields::Widths(_, order) => *order,
        }
    }

    pub fn widths(&self) -> &[u8] {
        match &self.fields {
            Fields::Layout(_) => &[],
            Fields::Widths(widths, _) => widths,
        }
    }

    pub fn offset_count(&self) -> usize {
        self.segments.as_ref().map_or(0, |segments| segments.count(self.len()) + 1)
    }

    pub fn values<T: Element>(&self) -> Vec<T> {
        let value =
            |pattern: &u64| bytemuck::pod_read_unaligned(&pattern.to_le_bytes()[..size_of::<T>()]);
        self.patterns.iter().map(value).collect()
    }
}

pub fn layout(text: &str, order: Order) -> Fields {
    Fields::Layout(text.parse::<Layout>().unwrap().with_order(order))
}

pub fn to_patterns<T: Element>(values: &[T]) -> Vec<u64> {
    let pattern = |value| {
        let mut bytes = [0; 8];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(value));
        u64::from_le_bytes(bytes)
    };
    values.iter().map(pattern).collect()
}

/// An array inside a larger allocation, whose other bytes must stay as they are.
pub struct Guarded<T> {
    pub all: Vec<T>,
    pub range: std::ops::Range<usize>,
}

impl<T: Element> Guarded<T> {
    const DIRT: u8 = 0xa5;

    /// A dirty array of `len`, `skew` elements in.
    pub fn dirty(len: usize, skew: usize) -> Self {
        let mut all = vec![T::zeroed(); skew + len + 5];
        bytemuck::cast_slice_mut::<T, u8>(&mut all).fill(Self::DIRT);
        Self { all, range: skew..skew + len }
    }

    /// `values`, `skew` elements in. Nothing follows them, so that a sanitizer sees a read there.
    pub fn holding(values: &[T], skew: usize) -> Self {
        let all = [&vec![T::zeroed(); skew], values].concat();
        Self { range: skew..all.len(), all }
    }

    pub fn inner(&mut self) -> &mut [T] {
        &mut self.all[self.range.clone()]
    }

    pub fn into_patterns(self) -> Vec<u64> {
        for outside in [&self.all[..self.range.start], &self.all[self.range.end..]] {
            let bytes = bytemuck::cast_slice::<T, u8>(outside);
            assert!(bytes.iter().all(|&byte| byte == Self::DIRT), "a guard was overwritten");
        }
        to_patterns(&self.all[self.range])
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} x {} ", self.len(), self.element)?;
        match &self.fields {
            Fields::Layout(layout) => write!(formatter, "{layout:?}")?,
            Fields::Widths(widths, order) => {
                write!(formatter, "{order} widths {:?}", &widths[..widths.len().min(8)])?;
            }
        }
        let segments = format!("{:?}", self.segments);
        write!(formatter, " {:x?} {segments:.200}", &self.patterns[..self.len().min(4)])
    }
}
