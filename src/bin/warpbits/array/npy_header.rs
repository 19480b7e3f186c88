//! Reading and writing the header of a `.npy` file, which is a Python dictionary with three keys.
//!
//! The npyz crate is not used for this, because its reader allocates whatever length a header
//! claims, and multiplies out the shape with no check for overflow.

use std::io::Read;

use warpbits::ElementType;

use super::stored::{Meaning, Stored};
use super::value::{Kind, kind};
use super::{Failure, Result, Row, quoted, shape_text};

pub const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: usize = 1 << 20;
const MAX_RANK: usize = 64;

/// Reads the header, and leaves `input` at the array's first byte.
pub fn read(input: &mut impl Read) -> Result<Stored> {
    let mut take = |len: usize| {
        let mut bytes = Vec::new();
        input.by_ref().take(len as u64).read_to_end(&mut bytes)?;
        let cut = || Failure::data("the file ends within its .npy header");
        if bytes.len() == len { Ok(bytes) } else { Err(cut()) }
    };
    let len_bytes = match take(MAGIC.len() + 2)?.strip_prefix(MAGIC) {
        Some([1, 0]) => 2,
        Some([2 | 3, 0]) => 4,
        Some([major, minor]) => {
            let message = format!(".npy version {major}.{minor} is not supported; 1 to 3 are");
            return Err(Failure::data(message));
        }
        _ => return Err(Failure::data("not a .npy file")),
    };
    let len = take(len_bytes)?.iter().rfold(0, |len, &byte| len << 8 | usize::from(byte));
    if len > MAX_HEADER_BYTES {
        let message = format!("a .npy header of {len} bytes is over the limit of 1 MiB");
        return Err(Failure::data(message));
    }
    parse(&String::from_utf8_lossy(&take(len)?), (MAGIC.len() + 2 + len_bytes + len) as u64)
}

fn parse(text: &str, data_start: u64) -> Result<Stored> {
    let (Descr { types, is_structured, has_padding }, is_fortran, shape) =
        Parser(text).dictionary().ok_or_else(|| {
            Failure::data(if text.contains("[(") {
                "each field of a structured array must be one number"
            } else {
                "the .npy header is malformed"
            })
        })?;
    if has_padding {
        return Err(Failure::data(
            "the structured array has padding between its fields; save it after \
                 numpy.lib.recfunctions.repack_fields",
        ));
    }
    if shape.len() > MAX_RANK {
        let message = format!("{} axes are over the limit of {MAX_RANK}", shape.len());
        return Err(Failure::data(message));
    }
    let (meaning, elements) = match (is_structured, without_byte_order(types[0])) {
        (false, "c8") => (Meaning::Complex, vec![ElementType::F32]),
        (false, "c16") => (Meaning::Complex, vec![ElementType::F64]),
        _ => {
            let is_boolean = types.iter().all(|name| is_boolean(name));
            let elements = types.iter().map(|name| element(name)).collect::<Result<_>>()?;
            (if is_boolean { Meaning::Booleans } else { Meaning::Numbers }, elements)
        }
    };
    let wide = types.iter().zip(&elements).filter(|&(_, &element)| element.byte_len() > 1);
    let mut orders = wide.map(|(name, _)| is_big_endian(name));
    let is_big_endian = orders.next().unwrap_or_default();
    if orders.any(|other| other != is_big_endian) {
        return Err(Failure::data("the fields of a structured array must have one byte order"));
    }
    // NumPy records only the size of bf16, which could as well be that of another type.
    let needs_dtype = elements.contains(&ElementType::Bf16);
    Ok(Stored {
        elements,
        needs_dtype,
        meaning,
        is_structured,
        is_big_endian,
        is_fortran,
        shape,
        data_start,
    })
}

/// Returns the element type for one of NumPy's names, such as `<f4`.
fn element(name: &str) -> Result<ElementType> {
    let mut elements = ElementType::ALL.iter().copied();
    let element = elements.find(|&element| type_code(element) == without_byte_order(name));
    element.or(is_boolean(name).then_some(ElementType::U8)).ok_or_else(|| {
        let message = "elements are not supported; integers, floats and bool are, and arrays of complex64 or complex128";
        Failure::data(format!("{} {message}", quoted(name)))
    })
}

fn without_byte_order(name: &str) -> &str {
    name.strip_prefix(['<', '>', '|', '=']).unwrap_or(name)
}

fn is_boolean(name: &str) -> bool {
    matches!(without_byte_order(name), "b1" | "?")
}

fn is_big_endian(name: &str) -> bool {
    name.starts_with('>') || (cfg!(target_endian = "big") && !name.starts_with('<'))
}

/// Returns NumPy's `descr` for little-endian rows. That is one type, such as `'<f4'`, or for
/// several types a structured array with the fields `f0`, `f1` and so on.
pub fn descr(row: &Row, meaning: Meaning) -> String {
    let name = |element: ElementType| match meaning {
        Meaning::Booleans => "'|b1'".into(),
        Meaning::Complex => format!("'<c{}'", 2 * element.byte_len()),
        Meaning::Numbers if element.byte_len() == 1 => format!("'|{}'", type_code(element)),
        Meaning::Numbers => format!("'<{}'", type_code(element)),
    };
    if let Some(element) = row.uniform() {
        return name(element);
    }
    let field = |(column, &element)| format!("('f{column}', {})", name(element));
    format!("[{}]", row.elements().iter().enumerate().map(field).collect::<Vec<_>>().join(", "))
}

/// Builds the header of an array in C order, as NumPy writes it. It is padded to at least
/// `min_len`, a multiple of 64, so that a flat array's header can overwrite an earlier one exactly.
pub fn to_bytes(descr: &str, shape: &[u64], min_len: usize) -> Vec<u8> {
    const PREFIX_BYTES: usize = 10;
    let extents = shape_text(shape);
    let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {extents}, }}");
    // NumPy leaves room for the first extent to grow, and always pads with at least one space.
    let room = shape.first().map_or(0, |first| 21 - first.to_string().len());
    let len =
        (PREFIX_BYTES + text.len() + room + 2).next_multiple_of(64).max(min_len) - PREFIX_BYTES;
    let text = format!("{text:0$}\n", len - 1);
    [MAGIC, &[1, 0], &(len as u16).to_le_bytes(), text.as_bytes()].concat()
}

fn type_code(element: ElementType) -> String {
    let letter = match kind(element) {
        // This is how NumPy saves the bfloat16 of the package ml_dtypes.
        _ if element == ElementType::Bf16 => 'V',
        Kind::Unsigned => 'u',
        Kind::Signed => 'i',
        Kind::Float { .. } => 'f',
    };
    format!("{letter}{}", element.byte_len())
}

/// The parsed `descr`: NumPy's name for the type of each field. There is always at least one.
struct Descr<'a> {
    types: Vec<&'a str>,
    is_structured: bool,
    /// Whether there are unused bytes between the fields, or after them.
    has_padding: bool,
}

/// A parser for the dictionary. It holds the text that is left to parse.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn dictionary(mut self) -> Option<(Descr<'a>, bool, Vec<u64>)> {
        let (mut descr, mut fortran_order, mut shape) = (None, None, None);
        self.list("{", "}", |text| {
            let key = text.string()?;
            text.take(":")?;
            match key {
                "descr" => descr = Some(text.descr()?),
                "fortran_order" => fortran_order = Some(text.boolean()?),
                "shape" => shape = Some(text.list("(", ")", Self::integer)?),
                _ => return None,
            }
            Some(())
        })?;
        self.0.trim().is_empty().then_some((descr?, fortran_order?, shape?))
    }

    /// Parses one type, or a list of pairs of a field's name and its type.
    fn descr(&mut self) -> Option<Descr<'a>> {
        if !self.0.trim_start().starts_with('[') {
            return Some(Descr {
                types: vec![self.string()?],
                is_structured: false,
                has_padding: false,
            });
        }
        let mut has_padding = false;
        let types = self.list("[", "]", |text| {
            let [field, name] = text.list("(", ")", Self::titled_string)?[..] else { return None };
            has_padding |= field.is_empty();
            Some(name)
        })?;
        (!types.is_empty()).then_some(Descr { types, is_structured: true, has_padding })
    }

    /// Parses a string, or the pair of a field's title and its name, of which it returns the name.
    fn titled_string(&mut self) -> Option<&'a str> {
        self.string().or_else(|| self.list("(", ")", Self::string)?.pop())
    }

    /// Parses a list of items between `open` and `close`. They are separated by commas, and a
    /// trailing comma is allowed.
    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        self.take(open)?;
        let mut items = Vec::new();
        while self.take(close).is_none() {
            items.push(item(self)?);
            if self.take(",").is_none() {
                self.take(close)?;
                break;
            }
        }
        Some(items)
    }

    fn string(&mut self) -> Option<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.take(quote).is_some())?;
        let string;
        (string, self.0) = self.0.split_once(quote)?;
        Some(string)
    }

    fn boolean(&mut self) -> Option<bool> {
        self.take("True").map(|()| true).or_else(|| self.take("False").map(|()| false))
    }

    fn integer(&mut self) -> Option<u64> {
        let text = self.0.trim_start();
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        // Python 2 writes an `L` after a long integer.
        self.0 = rest.strip_prefix('L').unwrap_or(rest);
        digits.parse().ok()
    }

    fn take(&mut self, token: &str) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(token)?;
        Some(())
    }
}
