//! Parsing layouts and element types from text.

use std::str::FromStr;

use super::Encoding;
use super::codes::Code;
use super::fields::field::Field;
use super::fields::float_format::FloatFormat;
use super::fields::number::Scale;
use super::fixed::{FINITE_FORMATS, finite_float, unsigned_zero_float};
use super::groups::Groups;
use super::groups::scale::ScaleType;
use crate::float_mode::in_default_mode;
use crate::{ElementType, Error, Layout, Result};

impl FromStr for ElementType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|element| element.name() == text).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(ToString::to_string).collect();
            Error::invalid_layout(text, format!("an element type is one of {}", names.join(", ")))
        })
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        in_default_mode(|| {
            if text.contains(',') && text.split(',').any(str::is_empty) {
                let reason = "a comma goes between two fields, as in `u14,q18:0..1`";
                return Err(Error::invalid_layout(text, reason));
            }
            Self::record(text.split(',').map(parse_part).collect::<Result<Vec<_>>>()?)
        })
    }
}

/// Parses a field, and its code if it has one.
fn parse_part(text: &str) -> Result<Layout> {
    let (field, code) = split(text, '/');
    let layout = parse_field(field)?;
    if code == Some("compact") {
        return layout.compact();
    }
    let code = code.map(|code| Part(text).code(code)).transpose()?;
    code.into_iter().try_fold(layout, Layout::in_code)
}

/// Parses a single field, or an adaptive layout.
fn parse_field(text: &str) -> Result<Layout> {
    let (body, has_nan) = text.strip_suffix("+nan").map_or((text, false), |body| (body, true));
    let (name, rest) = body.split_at(body.find(|c: char| !c.is_alphabetic()).unwrap_or(body.len()));
    let part = Part(text);
    if text.contains(char::is_whitespace) {
        return Err(part.error("a layout has no spaces, as in `u14,q18:0..1`"));
    }
    if body.to_ascii_lowercase().contains("+nan") {
        return Err(part.error("`+nan` goes last, once and in lower case, as in `q9:0..1+nan`"));
    }
    let layout = match name {
        "u" => Layout::unsigned(part.bit_count(rest, "u9")?),
        "i" => Layout::signed(part.bit_count(rest, "i9")?),
        "bits" => Layout::single(part.bits(rest)?),
        "q" => Layout::single(part.levels(rest)?),
        "fix" => Layout::single(part.steps(rest, true, "fix16:0.0001")?),
        "ufix" => Layout::single(part.steps(rest, false, "ufix12:0.5@250")?),
        "e" => Layout::single(part.small_float(rest)?),
        "group" | "mxfp" | "nvfp" => Ok(Layout::of(Encoding::Groups(part.groups(name, body)?))),
        "abs" => Layout::absolute_error(part.bound(rest, "abs:0.01")?),
        "rel" => Layout::relative_error(part.bound(rest, "rel:1e-3")?),
        "lossless" if rest.is_empty() => Ok(Layout::lossless()),
        _ => {
            return Err(part.error(
                "a field looks like `u9`, `i9`, `bits9`, `bits9@14`, `e5m3`, `q9:0..1`, \
                 `fix16:0.0001` or `ufix12:0.5@250`, groups like `group128:i3` or `mxfp4`, and \
                 an adaptive layout like `abs:0.01`, `rel:1e-3` or `lossless`",
            ));
        }
    };
    let layout = if has_nan { layout.and_then(Layout::with_nan) } else { layout };
    // The message quotes the field as it was written.
    layout.map_err(|error| match error {
        Error::InvalidLayout { reason, .. } => part.error(reason),
        other => other,
    })
}

/// The whole text of one field, kept so that errors can quote it. Its methods parse what follows
/// the field's name.
struct Part<'a>(&'a str);

impl Part<'_> {
    fn bits(&self, text: &str) -> Result<Field> {
        let (width, low_bit) = split(text, '@');
        let low_bit = low_bit.map(|low_bit| self.bit_count(low_bit, "bits9@14")).transpose()?;
        Ok(Field::Bits { width: self.bit_count(width, "bits9")?, low_bit })
    }

    fn levels(&self, text: &str) -> Result<Field> {
        const EXAMPLE: &str = "q9:0..1";
        let (width, range) = split(text, ':');
        let width = self.bit_count(width, EXAMPLE)?;
        let Some(range) = range else { return Ok(Field::number(width, false, Scale::Unfitted)) };
        // Three dots are refused, since `0...5` could end at 5 or at 0.5.
        let ends = range.split_once("..").filter(|_| !range.contains("..."));
        let (min, max) = ends.ok_or_else(|| self.expected("a range", range, EXAMPLE))?;
        let (min, max) = (self.number(min, EXAMPLE)?, self.number(max, EXAMPLE)?);
        Ok(Field::number(width, false, Scale::Levels { min, max }))
    }

    fn steps(&self, text: &str, signed: bool, example: &str) -> Result<Field> {
        let (width, scale) = split(text, ':');
        let width = self.bit_count(width, example)?;
        let (step, origin) = split(scale.ok_or_else(|| self.expected("a step", "", example))?, '@');
        let step = self.number(step, example)?;
        let origin = origin.map_or(Ok(0.0), |origin| self.number(origin, "ufix12:0.5@250"))?;
        Ok(Field::number(width, signed, Scale::Steps { step, origin }))
    }

    fn small_float(&self, text: &str) -> Result<Field> {
        let (shape, suffix) = text.split_at(text.find("fn").unwrap_or(text.len()));
        let (exponent, mantissa) = split(shape, 'm');
        let exponent_bits = self.bit_count(exponent, "e5m3")?;
        let mantissa = mantissa.ok_or_else(|| self.expected("a mantissa", "", "e5m3"))?;
        let mantissa_bits = self.bit_count(mantissa, "e5m3")?;
        match suffix {
            "" => Ok(Field::Float(FloatFormat::ieee(exponent_bits, mantissa_bits))),
            "fn" => finite_float(exponent_bits, mantissa_bits),
            "fnuz" => unsigned_zero_float(exponent_bits, mantissa_bits),
            "fnu" if (exponent_bits, mantissa_bits) == (8, 0) => {
                Ok(Field::Float(FloatFormat::POWERS_OF_TWO))
            }
            _ => Err(self.error(FINITE_FORMATS)),
        }
    }

    /// Parses all of `text`, which starts with `name`.
    fn groups(&self, name: &str, text: &str) -> Result<Groups> {
        const NAMED: &str = "the named group layouts are `mxfp4`, `mxfp6`, `mxfp8` and `nvfp4`";
        match split(text, ':') {
            ("nvfp4", scale) => {
                let parse = |scale: &str| {
                    scale.parse().map_err(|_| self.expected("a number", scale, "nvfp4:0.001"))
                };
                Groups::nvfp4(scale.map(parse).transpose()?)
            }
            _ if name != "group" => Groups::microscaled(text).ok_or(NAMED),
            (_, None) => return Err(self.expected("`:` and a field", "", "group128:i3")),
            (head, Some(rest)) => {
                let (digits, (field, scale)) = (&head[name.len()..], split(rest, '@'));
                let len = self.bit_count(digits, "");
                let len = len.map_err(|_| self.expected("a length", digits, "group128:i3"))?;
                // Groups do not nest, and are refused here before the text is followed any deeper.
                if !field.starts_with(['i', 'u', 'e']) {
                    return Err(self.expected("`iN`, `uN` or a small float", field, "group128:i3"));
                }
                let scale = match scale {
                    None | Some("f32") => ScaleType::F32,
                    Some("f16") => ScaleType::F16,
                    Some("bf16") => ScaleType::Bf16,
                    Some("e8m0" | "e8m0fnu") => ScaleType::PowerOfTwo,
                    Some(other) => {
                        let types = "`f32`, `f16`, `bf16` or `e8m0`";
                        return Err(self.expected(types, other, "group32:u4@f16"));
                    }
                };
                Groups::new(len as usize, &parse_field(field)?, scale)
            }
        }
        .map_err(|reason| self.error(reason))
    }

    fn code(&self, text: &str) -> Result<Code> {
        let (name, order) =
            text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
        match name {
            "rice" => Ok(Code::Rice(self.bit_count(order, "i16/rice4")?)),
            "eg" => Ok(Code::ExpGolomb(self.bit_count(order, "u32/eg0")?)),
            "se" => Ok(Code::SignedExpGolomb(self.bit_count(order, "i32/se0")?)),
            "huffman" if order.is_empty() => Ok(Code::Prefix(None)),
            _ => {
                Err(self
                    .error("a code looks like `i16/rice4`, `u32/eg0`, `i32/se0` or `q9/huffman`, and a compact layout like `abs:0.01/compact`"))
            }
        }
    }

    fn bound(&self, text: &str, example: &str) -> Result<f64> {
        let bound = text.strip_prefix(':');
        self.number(bound.ok_or_else(|| self.expected("`:` and a bound", text, example))?, example)
    }

    fn bit_count(&self, digits: &str, example: &str) -> Result<u32> {
        let plain = digits.bytes().all(|byte| byte.is_ascii_digit());
        let count = digits.parse().ok().filter(|_| plain);
        count.ok_or_else(|| self.expected("a number of bits", digits, example))
    }

    fn number(&self, text: &str, example: &str) -> Result<f64> {
        text.parse().map_err(|_| self.expected("a number", text, example))
    }

    fn expected(&self, what: &str, found: &str, example: &str) -> Error {
        let place =
            if found.is_empty() { String::new() } else { format!(" in place of `{found}`") };
        self.error(format!("expected {what}{place}, as in `{example}`"))
    }

    fn error(&self, reason: impl Into<String>) -> Error {
        Error::invalid_layout(self.0, reason)
    }
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(before, after)| (before, Some(after)))
}
