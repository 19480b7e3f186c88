//! The reference for variable-length codes, which reads them one bit at a time.

use std::collections::HashMap;

use super::bits::{load, store};
use super::fields;
use crate::layout::codes::fold::Fold;
use crate::layout::codes::{Coded, Fault, MAX_RICE_ZEROS, Scheme, Symbols};
use crate::{Codeword, Input, Order, Output, Padding, Result, Segments};

pub(super) fn histogram(symbols: Symbols, patterns: &[u64]) -> Result<Vec<u64>> {
    let mut counts = vec![0; 1 << symbols.field.width()];
    for (index, &pattern) in (0..).zip(patterns) {
        counts[to_number(symbols, pattern).ok_or(Fault::DoesNotFit.at(index))? as usize] += 1;
    }
    Ok(counts)
}

/// Converts an element to its field and folds that, or returns `None` if the value does not fit.
fn to_number(Symbols { element, field, fold, options }: Symbols, pattern: u64) -> Option<u128> {
    let bits = fields::encode(field, element, options, pattern)?;
    let signed = fields::to_number(bits, field.width(), true);
    Some(match fold {
        Fold::None => bits.into(),
        Fold::Zigzag => 2 * signed.unsigned_abs() - u128::from(signed < 0),
        Fold::H264 => 2 * signed.unsigned_abs() - u128::from(signed > 0),
    })
}

/// Unfolds a number to the field's bits, or returns `None` if the field cannot hold it.
fn from_number(Symbols { field, fold, .. }: Symbols, number: u128) -> Option<u64> {
    let magnitude = number.div_ceil(2) as i128;
    let value = match fold {
        Fold::None => number as i128,
        Fold::Zigzag if number % 2 == 1 => -magnitude,
        Fold::H264 if number.is_multiple_of(2) => -magnitude,
        _ => magnitude,
    };
    let fits = fields::range(field.width(), fold != Fold::None).contains(&value);
    fits.then(|| fields::low_bits(value, field.width()))
}

/// The code for one number, ready to be written.
enum NumberCode {
    /// Some zeros, a one, and then a field.
    Unary {
        zeros: u64,
        suffix: u64,
        width: u32,
    },
    Codeword(Codeword),
}

impl NumberCode {
    fn new(scheme: Scheme<'_>, number: u128) -> Result<Self, Fault> {
        let unary = |zeros: u128, number: u128, width: u32| {
            Ok(Self::Unary { zeros: zeros as u64, suffix: (number % (1 << width)) as u64, width })
        };
        match scheme {
            Scheme::Rice(order) if number >> order > MAX_RICE_ZEROS.into() => Err(Fault::TooLong),
            Scheme::Rice(order) => unary(number >> order, number, order),
            Scheme::ExpGolomb(order) => {
                let raised = number + (1 << order);
                unary((raised.ilog2() - order).into(), raised, raised.ilog2())
            }
            Scheme::Prefix(code) => {
                let codeword =
                    code.codewords().get(number as usize).filter(|word| word.length != 0);
                codeword.copied().map(Self::Codeword).ok_or(Fault::NoCode)
            }
        }
    }

    /// Calls `put(field, width)` for each part of the code, in stream order.
    fn put(&self, put: &mut impl FnMut(u64, u32)) {
        match *self {
            Self::Unary { zeros, suffix, width } => {
                (0..zeros).step_by(64).for_each(|done| put(0, (zeros - done).min(64) as u32));
                put(1, 1);
                put(suffix, width);
            }
            Self::Codeword(Codeword { bits, length }) => {
                (0..length).rev().for_each(|bit| put((bits >> bit & 1).into(), 1));
            }
        }
    }
}

/// Lists the items and the padding of each segment. A call without segments counts as one segment
/// with no padding.
fn segment_list(
    segments: Option<&Segments>,
    count: usize,
) -> Vec<(std::ops::Range<usize>, Padding)> {
    segments.map_or(vec![(0..count, Padding::NONE)], |segments| {
        segments.ranges(count).map(|items| (items, segments.padding())).collect()
    })
}

fn padded(bit_offset: u64, padding: Padding) -> u64 {
    bit_offset.checked_next_multiple_of(padding.unit_bits().into()).unwrap_or(u64::MAX)
}

/// Writes a code for each value, and returns the bit at which the stream ends.
pub(super) fn write(coded: Coded<'_>, values: &[u64], output: Output<'_>) -> Result<u64> {
    output.check_segments(values.len())?;
    let code = |(index, &value)| {
        let number = to_number(coded.symbols, value).ok_or(Fault::DoesNotFit);
        number
            .and_then(|number| NumberCode::new(coded.scheme, number))
            .map_err(|fault| fault.at(index))
    };
    let codes: Vec<NumberCode> = (0..).zip(values).map(code).collect::<Result<_>>()?;

    // Calls `visit(bit_offset, field, width)` for every field and every padding, and returns the
    // segments' offsets and the end. It runs once to measure, and once to write.
    let walk = |visit: &mut dyn FnMut(u64, u64, u32)| {
        let (mut offsets, mut end_bit) = (vec![output.bit_offset], output.bit_offset);
        for (items, padding) in segment_list(output.segments, values.len()) {
            let mut put = |field, width: u32| {
                visit(end_bit, field, width);
                end_bit = end_bit.saturating_add(width.into());
            };
            codes[items].iter().for_each(|code| code.put(&mut put));
            let width = (padded(end_bit, padding) - end_bit) as u32;
            let fill = if padding.ones() { u64::MAX } else { 0 };
            for done in (0..width).step_by(64) {
                visit(end_bit + u64::from(done), fill, (width - done).min(64));
            }
            end_bit = padded(end_bit, padding);
            offsets.push(end_bit);
        }
        (offsets, end_bit)
    };
    let (offsets, end_bit) = walk(&mut |_, _, _| ());
    output.check_end(end_bit)?;
    walk(&mut |bit_offset, field, width| {
        store(output.bytes, coded.order(), bit_offset, width, field)
    });
    store(output.bytes, coded.order(), end_bit, (end_bit.next_multiple_of(8) - end_bit) as u32, 0);
    output
        .segment_offsets
        .into_iter()
        .flatten()
        .zip(offsets)
        .for_each(|(slot, offset)| *slot = offset);
    Ok(end_bit)
}

/// One code that was read: where it lies, and the field's bits that it stands for.
pub(super) struct DecodedCode {
    pub bit_offset: u64,
    pub bit_count: u32,
    pub field: u64,
}

/// Reads `count` codes, and returns the bit at which they end. `keep(index, code)` stores a value,
/// or returns `None` if its element cannot hold it.
pub(super) fn read(
    coded: Coded<'_>,
    input: Input<'_>,
    count: usize,
    keep: &mut dyn FnMut(usize, DecodedCode) -> Option<()>,
) -> Result<u64> {
    input.check_segments(count)?;
    input.check_end(input.bit_offset.saturating_add(count as u64))?;
    let mut reader = Reader { input, order: coded.order(), symbols: HashMap::new() };
    if let Scheme::Prefix(code) = coded.scheme {
        let key = |symbol: usize| (code.codewords()[symbol].bits, code.codewords()[symbol].length);
        reader.symbols = code.symbols().map(|symbol| (key(symbol), symbol)).collect();
    }
    for (items, padding) in segment_list(input.segments, count) {
        for index in items {
            let (bit_offset, fail) =
                (reader.input.bit_offset, |fault: Fault| fault.at(index as u64));
            let field = from_number(coded.symbols, reader.number(coded.scheme).map_err(fail)?);
            let bit_count = (reader.input.bit_offset - bit_offset) as u32;
            let kept =
                field.and_then(|field| keep(index, DecodedCode { bit_offset, bit_count, field }));
            kept.ok_or(fail(Fault::DoesNotFit))?;
        }
        reader.input.bit_offset = padded(reader.input.bit_offset, padding);
    }
    input.check_end(reader.input.bit_offset)?;
    Ok(reader.input.bit_offset)
}

struct Reader<'a> {
    input: Input<'a>,
    order: Order,
    /// The symbols of a prefix code, keyed by the bits and the length of their codewords.
    symbols: HashMap<(u32, u32), usize>,
}

impl Reader<'_> {
    fn get(&mut self, width: u32) -> Result<u128, Fault> {
        let bit_offset = self.input.bit_offset;
        self.input.bit_offset += u64::from(width);
        self.input.check_end(self.input.bit_offset).map_err(|_| Fault::EndsInside)?;
        Ok(load(self.input.bytes, self.order, bit_offset, width).into())
    }

    /// Counts up to `limit` zeros, and also consumes the 1 bit that ends them.
    fn zeros(&mut self, limit: u64) -> Result<u128, Fault> {
        for zeros in 0..=limit {
            if self.get(1)? == 1 {
                return Ok(zeros.into());
            }
        }
        Err(Fault::Invalid)
    }

    fn number(&mut self, scheme: Scheme<'_>) -> Result<u128, Fault> {
        match scheme {
            Scheme::Rice(order) => Ok((self.zeros(MAX_RICE_ZEROS)? << order) + self.get(order)?),
            Scheme::ExpGolomb(order) => {
                let width = self.zeros((64 - order).into())? as u32 + order;
                Ok((1 << width) + self.get(width)? - (1 << order))
            }
            Scheme::Prefix(code) => {
                let mut bits = 0;
                for length in 1..=code.max_length() {
                    bits = bits << 1 | self.get(1)? as u32;
                    if let Some(&symbol) = self.symbols.get(&(bits, length)) {
                        return Ok(symbol as u128);
                    }
                }
                Err(Fault::Invalid)
            }
        }
    }
}
