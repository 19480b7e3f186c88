//! Parsing a cell as a number, in any of the spellings that programs and people use.

use std::borrow::Cow;

use warpbits::ElementType;

use super::super::value::Value;

#[derive(Clone, Copy)]
pub struct Number<'a> {
    is_negative: bool,
    magnitude: Magnitude<'a>,
}

#[derive(Clone, Copy)]
enum Magnitude<'a> {
    Nan,
    Infinite,
    Finite(Digits<'a>),
}

/// The parts of a finite number's text.
#[derive(Clone, Copy)]
pub struct Digits<'a> {
    /// All of the number but its sign.
    text: &'a str,
    pub whole: &'a str,
    /// The decimal mark, if there is one: a point or a comma.
    pub mark: Option<u8>,
    pub fraction: &'a str,
    /// The exponent with its sign, or empty if there is none.
    pub exponent: &'a str,
}

impl<'a> Number<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        let negated = cell.strip_prefix(['-', '\u{2212}']);
        let text = negated.or_else(|| cell.strip_prefix('+')).unwrap_or(cell);
        let magnitude = Digits::parse(text).map(Magnitude::Finite).or_else(|| parse_word(text))?;
        Some(Self { is_negative: negated.is_some(), magnitude })
    }

    pub fn digits(self) -> Option<Digits<'a>> {
        if let Magnitude::Finite(digits) = self.magnitude { Some(digits) } else { None }
    }

    /// Whether it is written as an integer.
    pub fn is_plain_integer(self) -> bool {
        self.digits().is_some_and(|digits| digits.whole.len() == digits.text.len())
    }

    /// Returns the exact value if it is an integer of up to 38 digits, even one written as `1.5e3`.
    pub fn integer(self) -> Option<i128> {
        let Digits { whole, fraction, exponent, .. } = self.digits()?;
        let exponent: i64 =
            if exponent.is_empty() { 0 } else { exponent.parse::<i32>().ok()?.into() };
        let digits = whole.bytes().chain(fraction.bytes()).map(|digit| i128::from(digit - b'0'));
        // The power of ten that the next digit stands for, plus one.
        let mut place = whole.len() as i64 + exponent;
        let mut number = 0i128;
        for digit in digits {
            match place {
                1.. => number = number.checked_mul(10)?.checked_add(digit)?,
                _ if digit != 0 => return None,
                _ => {}
            }
            place -= 1;
        }
        if place > 0 && number != 0 {
            number = number.checked_mul(10i128.checked_pow(place.try_into().ok()?)?)?;
        }
        Some(if self.is_negative { -number } else { number })
    }

    /// Converts the number to `element`, or returns `None` if it does not fit. An integer type must
    /// hold it exactly. A float type may round it, but not to infinity.
    pub fn to_value(self, element: ElementType) -> Option<Value> {
        if !element.is_float() {
            return Value::from_integer(element, self.integer()?);
        }
        let magnitude = match self.magnitude {
            Magnitude::Nan => return Some(Value::from_float(element, f64::NAN)),
            Magnitude::Infinite => f64::INFINITY,
            // Parsing as f64 and then narrowing would round twice.
            Magnitude::Finite(digits) if element == ElementType::F32 => {
                digits.standard().parse::<f32>().ok()?.into()
            }
            Magnitude::Finite(digits) => digits.standard().parse().ok()?,
        };
        let value =
            Value::from_float(element, if self.is_negative { -magnitude } else { magnitude });
        (value.to_f64().is_finite() == self.digits().is_some()).then_some(value)
    }
}

impl<'a> Digits<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (whole, rest) = split_digits(text);
        let mark = rest.bytes().next().filter(|byte| matches!(byte, b'.' | b','));
        let (fraction, rest) = if mark.is_some() { split_digits(&rest[1..]) } else { ("", rest) };
        // Fortran writes the exponent of a double with a D.
        let exponent =
            if rest.is_empty() { rest } else { rest.strip_prefix(['e', 'E', 'd', 'D'])? };
        let (power, junk) = split_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent));
        let has_digits = match mark {
            Some(b',') => !whole.is_empty() && !fraction.is_empty(),
            _ => !whole.is_empty() || !fraction.is_empty(),
        };
        (has_digits && junk.is_empty() && power.is_empty() == rest.is_empty()).then_some(Self {
            text,
            whole,
            mark,
            fraction,
            exponent,
        })
    }

    /// Returns the text in the form that Rust parses, with a point and an `e`.
    fn standard(self) -> Cow<'a, str> {
        if self.text.bytes().any(|byte| matches!(byte, b',' | b'd' | b'D')) {
            return self.text.replace(',', ".").replace(['d', 'D'], "e").into();
        }
        self.text.into()
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Parses a spelling of infinity, of NaN, or of a missing value, which becomes NaN.
fn parse_word(text: &str) -> Option<Magnitude<'static>> {
    // `Na` is as likely to be a column's heading as a missing value.
    if text == "Na" || text.len() > 32 {
        return None;
    }
    let word = text.to_ascii_lowercase();
    // Older Microsoft runtimes pad `1.#INF` with zeros, and C lets a payload follow NaN.
    let word = match word.split_once('(') {
        Some((name, payload)) if name.contains("nan") && payload.ends_with(')') => name,
        _ => word.trim_end_matches(|digit| digit == '0' && word.starts_with("1.#")),
    };
    match word {
        "inf" | "infinity" | ".inf" | "\u{221e}" | "1.#inf" => Some(Magnitude::Infinite),
        "nan" | ".nan" | "qnan" | "snan" | "nanq" | "nans" | "1.#qnan" | "1.#snan" | "1.#ind"
        | "na" | "n/a" | "<na>" | "#n/a" | "#na" | "#nv" | "null" | "none" => Some(Magnitude::Nan),
        _ => None,
    }
}
