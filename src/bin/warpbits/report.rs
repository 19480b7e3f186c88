//! Figures, in the words in which several commands give them.

use warpbits::{ElementType, Layout, Overflow};

use crate::array::value::{Kind, kind};
use crate::array::{Row, shape_text};
use crate::stream::Coding;

/// As in `1 chunk` or `2 chunks`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As in `6 f32 values in the shape (2, 3)`.
pub fn array(row: &Row, item_shape: &[u64]) -> String {
    let shape = row.full_shape(item_shape);
    let values = counted(crate::array::product(&shape), &format!("{row} value"));
    if shape.len() == 1 { values } else { format!("{values} in the shape {}", shape_text(&shape)) }
}

/// As in `1126 bytes, 9.008 bits a value, 28.2% of the array's 4000 bytes`.
pub fn size(byte_len: u64, row: &Row, item_count: u64) -> String {
    let (bytes, unpacked) = (counted(byte_len, "byte"), item_count * row.byte_len() as u64);
    if item_count == 0 {
        return bytes;
    }
    let bits = figure(bits_per_value(byte_len * 8, row, item_count));
    let share = 100.0 * byte_len as f64 / unpacked as f64;
    format!(
        "{bytes}, {bits} bits a value, {share:.1}% of the array's {}",
        counted(unpacked, "byte")
    )
}

pub fn bits_per_value(bit_len: u64, row: &Row, item_count: u64) -> f64 {
    bit_len as f64 / (item_count as f64 * row.elements().len() as f64)
}

/// Four digits, with an exponent if it is far from 1.
pub fn figure(number: f64) -> String {
    exact(format!("{number:.3e}").parse().unwrap_or(number))
}

/// All its digits, with an exponent if it is far from 1.
pub fn exact(number: f64) -> String {
    if number == 0.0 || (1e-4..1e15).contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

/// How far a field may move a value.
#[derive(Clone, Copy)]
pub enum Bound {
    Absolute(f64),
    /// A share of the value, for all but the subnormal ones.
    Relative(f64),
    /// The field drops bits that can change a value by any amount.
    None,
}

impl Bound {
    pub fn of(field: &Layout, element: ElementType) -> Self {
        match (field.max_error(element), field.max_relative_error()) {
            (Some(0.0), _) => Self::Absolute(0.0),
            (_, Some(share)) => Self::Relative(share),
            (Some(error), _) => Self::Absolute(error),
            (None, None) => Self::of_bits(&field.clone().without_code(), element),
        }
    }

    /// Only the top bits of a pattern bound its value.
    fn of_bits(field: &Layout, element: ElementType) -> Self {
        let width = field.bits_per_item().unwrap_or(0);
        let dropped = element.bits().saturating_sub(width);
        let is_top = [Layout::bits(width), Layout::bits_at(width, dropped)]
            .into_iter()
            .any(|top| top.is_ok_and(|top| top.to_string() == field.to_string()));
        match kind(element) {
            _ if !is_top => Self::None,
            _ if dropped == 0 => Self::Absolute(0.0),
            Kind::Float { mantissa_bits } if dropped <= mantissa_bits => {
                // The worst value has the lowest mantissa that is kept, and then only ones.
                Self::Relative(1.0 / ((1u64 << (mantissa_bits - dropped)) + 1) as f64)
            }
            Kind::Float { .. } => Self::None,
            _ => Self::Absolute(f64::from(dropped).exp2() - 1.0),
        }
    }
}

/// The error bound of each field, or one if they all have the same.
pub fn bounds(coding: &Coding) -> String {
    let Some(layout) = coding.layout() else {
        let is_float = matches!(kind(coding.element()), Kind::Float { .. });
        return if is_float { "set by each width" } else { "exact" }.into();
    };
    let describe = |(field, &element): (Layout, _)| {
        let bound = match Bound::of(&field, element) {
            Bound::Absolute(0.0) => "exact".to_owned(),
            Bound::Absolute(error) => figure_above(error),
            Bound::Relative(share) => format!("{} of each normal value", figure_above(share)),
            Bound::None => "none, since high bits are dropped".to_owned(),
        };
        match field.range().filter(|_| field.overflow() != Overflow::Error) {
            Some(range) => {
                format!("{bound} within {}..{}", exact(*range.start()), exact(*range.end()))
            }
            None => bound,
        }
    };
    let mut bounds: Vec<_> = layout.fields().zip(coding.row.elements()).map(describe).collect();
    if bounds.iter().all(|bound| *bound == bounds[0]) {
        bounds.truncate(1);
    }
    bounds.join("; ")
}

/// As [`figure`], but never less than the number, so that a bound stays one.
fn figure_above(number: f64) -> String {
    let nearest = figure(number);
    if nearest.parse().is_ok_and(|nearest: f64| nearest >= number) {
        return nearest;
    }
    figure(number + 10f64.powf(number.log10().floor() - 3.0))
}
