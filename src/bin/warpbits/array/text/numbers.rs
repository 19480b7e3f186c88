//! What a text file's numbers show as a whole: the element type that holds them, and whether their
//! commas are ambiguous.

use warpbits::ElementType;

use super::cells::{Cells, Separator};
use super::heading::Heading;
use super::number::{Digits, Number};
use super::{Failure, FileFormat, Request, Result, fault_in_cell, quoted};

/// A cell that is kept as an example of something, so that a message can point to it.
#[derive(Clone)]
struct Example {
    line: u64,
    column: usize,
    quoted: String,
}

impl Example {
    fn fault(&self, reason: &str) -> Failure {
        fault_in_cell(self.line, self.column, format!("{} {reason}", self.quoted))
    }
}

/// What has been seen so far. Each example is the first cell of its kind.
#[derive(Default)]
pub struct Numbers {
    pub has_float: bool,
    has_negative: bool,
    past_i64: Option<Example>,
    past_64_bits: Option<Example>,
    /// An integer of up to 64 bits that f64 would round.
    past_f64: Option<Example>,
    point: Option<Example>,
    comma: Option<Example>,
    /// Whether some number has a comma that cannot be a thousands separator.
    has_decimal_comma: bool,
    /// Whether some line, such as `1, -2`, cannot be one number with a decimal comma.
    has_certain_pair: bool,
    /// Whether some line, such as `1,05`, is unlikely to be two integers.
    has_unlikely_pair: bool,
    /// A line that could be either two integers or one number. An unlikely pair is preferred.
    first_pair: Option<Example>,
}

impl Numbers {
    pub fn add_cell(&mut self, cell: &str, line: u64, column: usize) -> Result<()> {
        let seen = || Example { line, column, quoted: quoted(cell) };
        self.add_number(Number::parse(cell).ok_or_else(|| seen().fault("is not a number"))?, seen);
        Ok(())
    }

    fn add_number(&mut self, number: Number<'_>, seen: impl Fn() -> Example) {
        let note = |first: &mut Option<Example>| _ = first.get_or_insert_with(&seen);
        if number.is_plain_integer() {
            let integer = number.integer().unwrap_or(i128::MAX);
            self.has_negative |= integer < 0;
            if integer < i64::MIN.into() || integer > u64::MAX.into() {
                return note(&mut self.past_64_bits);
            }
            if integer > i64::MAX.into() {
                note(&mut self.past_i64);
            }
            if integer.unsigned_abs() > 1 << f64::MANTISSA_DIGITS
                && integer as f64 as i128 != integer
            {
                note(&mut self.past_f64);
            }
            return;
        }
        self.has_float = true;
        match number.digits() {
            Some(Digits { mark: Some(b'.'), .. }) => note(&mut self.point),
            Some(Digits { mark: Some(_), whole, fraction, exponent, .. }) => {
                note(&mut self.comma);
                let could_group =
                    whole.len() <= 3 && !whole.starts_with('0') && fraction.len() == 3;
                self.has_decimal_comma |= !could_group || !exponent.is_empty();
            }
            _ => {}
        }
    }

    /// Notes whether a comma-separated row could instead be one number with a decimal comma.
    pub fn add_row(&mut self, cells: &Cells, number: u64) {
        if cells.separator != Separator::Comma || self.has_certain_pair {
            return;
        }
        let line = cells.text();
        match Number::parse(line).and_then(Number::digits) {
            Some(Digits { mark: Some(b','), fraction, .. }) => {
                let seen = || Example { line: number, column: 0, quoted: quoted(line) };
                let is_unlikely =
                    line.starts_with("-0,") || (fraction.starts_with('0') && fraction != "0");
                if self.first_pair.is_none() || (is_unlikely && !self.has_unlikely_pair) {
                    self.first_pair = Some(seen());
                }
                self.has_unlikely_pair |= is_unlikely;
            }
            _ => self.has_certain_pair = true,
        }
    }

    /// Refuses a file whose commas could mean two things.
    pub fn check_commas(
        &self,
        separator: Separator,
        heading: &Heading,
        request: Request<'_>,
    ) -> Result<()> {
        if let (Some(point), Some(comma)) = (&self.point, &self.comma) {
            let Example { line, quoted, .. } = point;
            return Err(comma.fault(&format!(
                "has a comma, but {quoted} on line {line} has a point; numbers take one decimal \
                 mark, and none between thousands"
            )));
        }
        let is_told = |format| request.is_format_given && request.format == format;
        // Files that use a decimal comma typically separate their cells with semicolons.
        let is_decimal = self.has_decimal_comma || separator == Separator::Semicolon;
        if let Some(comma) =
            self.comma.as_ref().filter(|_| !is_decimal && !is_told(FileFormat::Tsv))
        {
            return Err(comma.fault(
                "may have a decimal comma, or one between thousands; add --format tsv for the \
                 first, and take it out for the second",
            ));
        }
        let wants_two =
            request.field_count == 2 || heading.chosen.iter().flatten().any(|&at| at > 0);
        let is_doubtful = match &heading.names {
            _ if self.has_certain_pair || wants_two || is_told(FileFormat::Csv) => false,
            Some(names) => names.iter().filter(|name| !name.is_empty()).count() < 2,
            None => self.has_unlikely_pair || request.format != FileFormat::Csv,
        };
        match self.first_pair.as_ref().filter(|_| is_doubtful) {
            Some(Example { line, quoted, .. }) => Err(Failure::data(format!(
                "line {line}: {quoted} may be two integers, or one number with a decimal comma; add \
                 --format csv for the first, or --format tsv for the second"
            ))),
            None => Ok(()),
        }
    }

    /// Chooses the element type: one that holds every number, and holds every integer of up to 64
    /// bits exactly.
    pub fn element(&self) -> Result<ElementType> {
        let refuse = |example: &Example, reason| {
            let hint = "give --dtype f64 to round it, or a record's type for each column";
            Err(example.fault(&format!("{reason}; {hint}")))
        };
        match (self.has_float, &self.past_f64, &self.past_64_bits, &self.past_i64) {
            (true, Some(integer), ..) => refuse(integer, "is not exact in f64, which others need"),
            (true, ..) => Ok(ElementType::F64),
            (_, _, Some(integer), _) => refuse(integer, "does not fit 64 bits"),
            (.., Some(integer)) if self.has_negative => {
                refuse(integer, "does not fit i64, which the negative numbers need")
            }
            (.., Some(_)) => Ok(ElementType::U64),
            (.., None) => Ok(ElementType::I64),
        }
    }
}
