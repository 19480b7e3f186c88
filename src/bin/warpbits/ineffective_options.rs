//! Refusing options that would have no effect, so that no one comes to rely on their being ignored.
//!
//! The checks of a layout's options do not look at the element type. The type of a text array
//! depends on its values, and whether a command line is valid should not.

use warpbits::{FieldKind, Layout, Overflow, Rounding};

use crate::array::FileFormat;
use crate::failure::{Failure, Result};
use crate::options::ArrayOptions;

pub fn check_rounding(layout: &Layout, rounding: Rounding) -> Result<()> {
    if rounding == Rounding::default() || layout.fields().any(|field| is_number(&field)) {
        return Ok(());
    }
    let reason = if layout.fields().any(|field| is_small_float(&field)) {
        "a small float always rounds ties to even"
    } else if layout.grouping().is_some() {
        "groups always round ties to even"
    } else {
        "only u, i, q, fix and ufix fields take it"
    };
    Err(refusal(&format!("--rounding {rounding}"), layout, reason))
}

pub fn check_overflow(layout: &Layout, overflow: Overflow) -> Result<()> {
    if overflow == Overflow::default() || layout.fields().any(|field| is_number(&field)) {
        return Ok(());
    }
    let reason = match layout.fields().any(|field| is_small_float(&field)) {
        true if overflow == Overflow::Saturate => return Ok(()),
        true => "a small float can saturate, but not wrap",
        false if layout.grouping().is_some() => "each group's scale makes its values fit",
        false => "every value fits it",
    };
    Err(refusal(&format!("--overflow {overflow}"), layout, reason))
}

pub fn check_fill(layout: &Layout, fill: Option<f64>) -> Result<()> {
    let keeps_fill = layout.is_adaptive() || layout.has_nan();
    if fill.is_none() || keeps_fill || (layout.needs_range() && layout.grouping().is_none()) {
        return Ok(());
    }
    Err(refusal("--fill", layout, "only a field with +nan has a code for it, as in q9:0..1+nan"))
}

pub fn check_array(options: &ArrayOptions, format: FileFormat) -> Result<()> {
    check_key(options.key.as_deref(), format)?;
    match options.text_flags().first().filter(|_| !format.is_text()) {
        None => Ok(()),
        Some((flag, _)) => {
            Err(Failure::usage(format!("{flag} is for text, but the format is {}", format.name())))
        }
    }
}

pub fn check_key(key: Option<&str>, format: FileFormat) -> Result<()> {
    if key.is_none() || format.is_archive() {
        return Ok(());
    }
    let name = format.name();
    Err(Failure::usage(format!("--key is for .npz and .safetensors, but the format is {name}")))
}

fn refusal(option: &str, layout: &Layout, reason: &str) -> Failure {
    Failure::usage(format!("{option} has no effect on `{layout}`: {reason}"))
}

fn is_number(field: &Layout) -> bool {
    matches!(
        field.field_kind(),
        Some(FieldKind::Integer | FieldKind::Quantized | FieldKind::FixedPoint)
    )
}

fn is_small_float(field: &Layout) -> bool {
    field.field_kind() == Some(FieldKind::SmallFloat)
}
