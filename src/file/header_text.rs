//! The header as it is stored: lines of `key=value`.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::str::FromStr;

use super::Header;
use crate::float_mode::in_default_mode;
use crate::{ElementType, Error, Layout, Overflow, PrefixCode, Result, Rounding};

/// The keys that a reader must understand, though not all must be present. Any other key is
/// refused, unless it starts with a dot, which marks it as safe to ignore.
const KNOWN_KEYS: [&str; 6] = ["layout", "order", "elements", "shape", "chunk", "fill"];

impl Header {
    pub(super) fn to_text(&self) -> String {
        in_default_mode(|| {
            let mut text = String::new();
            let mut line = |key: &str, value: &dyn Display| {
                writeln!(text, "{key}={value}").expect("a string takes any text");
            };
            let layout = self.layout();
            line("layout", layout);
            line("order", &layout.order());
            line("elements", &join(self.elements()));
            if let Some(shape) = self.shape() {
                line("shape", &join(shape));
            }
            line("chunk", &self.chunk_len());
            if let Some(fill) = self.fill {
                line("fill", &format_args!("{fill:e}"));
            }
            if let Some(fill) = layout.fill() {
                line(".fill", &format_args!("{fill:e}"));
            }
            if layout.rounding() != Rounding::default() {
                line(".rounding", &layout.rounding());
            }
            if layout.overflow() != Overflow::default() {
                line(".overflow", &layout.overflow());
            }
            if self.is_boolean() {
                line(".meaning", &"bool");
            }
            if self.is_complex() {
                line(".meaning", &"complex");
            }
            text
        })
    }

    /// Parses a header. If the layout ends in `/huffman`, it calls `read_code` to read the code
    /// table that follows the header.
    pub(super) fn from_text(
        bytes: &[u8],
        read_code: impl FnOnce() -> Result<PrefixCode>,
    ) -> Result<Self> {
        in_default_mode(|| {
            let entries = Entries::parse(bytes)?;
            let mut layout = parse_name::<Layout>("layout", entries.required("layout")?)?
                .with_order(parse_name("bit order", entries.required("order")?)?)
                .with_rounding(entries.optional(".rounding"))
                .with_overflow(entries.optional(".overflow"));
            if let Some(Ok(fill)) = entries.0.get(".fill").map(|fill| fill.parse()) {
                layout = layout.clone().with_fill(fill).unwrap_or(layout);
            }
            let elements = entries.required("elements")?.split(',');
            let elements: Vec<ElementType> =
                elements.map(|name| parse_name("element type", name)).collect::<Result<_>>()?;

            if layout.needs_prefix_code() {
                layout = layout.with_prefix_code(read_code()?).map_err(invalid)?;
            }
            let mut header = Self::new(layout, &elements).map_err(invalid)?;
            if header.elements() != elements {
                return Err(invalid("it needs an element type for each field"));
            }
            if let Some(shape) = entries.0.get("shape") {
                let extents = shape.split(',').filter(|_| !shape.is_empty());
                let shape = extents.map(|extent| whole_number("shape", extent));
                header = header.with_shape(&shape.collect::<Result<Vec<_>>>()?).map_err(invalid)?;
            }
            let chunk_len = whole_number("chunk", entries.required("chunk")?)?;
            header = header.with_chunk_len(chunk_len).map_err(invalid)?;
            if let Some(fill) = entries.0.get("fill") {
                let fill = fill.parse().map_err(|_| invalid("`fill` is not a number"))?;
                header = header.with_fill(fill).map_err(invalid)?;
            }
            Ok(match entries.0.get(".meaning").copied() {
                Some("bool") => header.clone().with_booleans().unwrap_or(header),
                Some("complex") => header.clone().with_complex().unwrap_or(header),
                _ => header,
            })
        })
    }
}

/// The lines of a header, as a map from key to value.
struct Entries<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Entries<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self> {
        // Accepting only printable ASCII also makes the text safe to quote in a message.
        let is_printable = bytes.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n'));
        let text = str::from_utf8(bytes).ok().filter(|text| is_printable && text.ends_with('\n'));
        let mut entries = BTreeMap::new();
        for line in text.ok_or_else(|| invalid("it is not lines of printable ASCII"))?.lines() {
            let (key, value) = line.split_once('=').ok_or_else(|| invalid("a line has no `=`"))?;
            if !key.starts_with('.') && !KNOWN_KEYS.contains(&key) {
                return Err(newer("header key", key));
            }
            if entries.insert(key, value).is_some() {
                return Err(invalid(format!("it has `{}` twice", shortened(key))));
            }
        }
        Ok(Self(entries))
    }

    fn required(&self, key: &str) -> Result<&'a str> {
        self.0.get(key).copied().ok_or_else(|| invalid(format!("it has no `{key}`")))
    }

    /// Returns the value of `key`, or the default if it is absent or not understood.
    fn optional<T: FromStr + Default>(&self, key: &str) -> T {
        self.0.get(key).and_then(|value| value.parse().ok()).unwrap_or_default()
    }
}

/// Parses the name of a layout, an order or a type. The header has passed its checksum, so a name
/// that does not parse must come from a later release.
fn parse_name<T: FromStr>(what: &str, text: &str) -> Result<T> {
    text.parse().map_err(|_| newer(what, text))
}

fn whole_number<N: FromStr>(key: &str, digits: &str) -> Result<N> {
    let number = digits.parse().ok().filter(|_| !digits.starts_with('+'));
    number.ok_or_else(|| invalid(format!("`{key}` cannot hold `{}`", shortened(digits))))
}

fn newer(what: &str, name: &str) -> Error {
    Error::NewerFile { feature: format!("the {what} `{}`", shortened(name)) }
}

fn invalid(reason: impl Display) -> Error {
    Error::InvalidFile { reason: format!("the header is invalid: {reason}") }
}

/// Cuts `text` to a length that suits a message. It must be ASCII, so that any cut is valid.
fn shortened(text: &str) -> &str {
    &text[..text.len().min(100)]
}

fn join(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}
