//! Measuring how far the decoded values are from the original ones, and checking that the layout
//! accounts for the difference.

use warpbits::{Layout, Overflow, Rounding, Stream};

use crate::array::Buffer;
use crate::array::value::Value;
use crate::coding::Coding;
use crate::report::{counted, figure};
use crate::stream::{PackedPiece, Piece};
use crate::worker::Worker;
use warpbits::ErrorBound;
use warpbits::array::Device;

/// An original value, and what it decodes as.
#[derive(Clone, Copy)]
struct Pair {
    /// The value's position in the array, counting every field of every item.
    position: u64,
    original: Value,
    decoded: Value,
}

impl Pair {
    /// Returns the absolute error. It is `None` if one value is NaN or infinite, and the other is
    /// not the same.
    fn error(self) -> Option<f64> {
        let (original, decoded) = (self.original.to_f64(), self.decoded.to_f64());
        match self.original.integer().zip(self.decoded.integer()) {
            Some((original, decoded)) => Some(original.abs_diff(decoded) as f64),
            None if original == decoded || (original.is_nan() && decoded.is_nan()) => Some(0.0),
            None => Some((original - decoded).abs())
                .filter(|_| original.is_finite() && decoded.is_finite()),
        }
    }

    fn describe(self, coding: &Coding) -> String {
        let Self { position, original, decoded } = self;
        let (item, column) =
            (position / coding.field_count() as u64, position % coding.field_count() as u64);
        let place =
            if coding.field_count() > 1 { format!(" in field {column}") } else { String::new() };
        format!("index {item}{place}, where {original} decodes as {decoded}")
    }
}

/// A count of the values of some kind, and the first of them.
#[derive(Clone, Copy, Default)]
struct Tally {
    count: u64,
    first: Option<Pair>,
}

impl Tally {
    fn merge(&mut self, later: Self) {
        *self = Self { count: self.count + later.count, first: self.first.or(later.first) };
    }

    fn add(&mut self, pair: Pair) {
        self.merge(Self { count: 1, first: Some(pair) });
    }
}

/// The statistics of the errors in one piece, or in all the pieces so far.
#[derive(Default)]
pub struct ErrorStats {
    /// The number of values that are finite both before and after. The largest error and the RMS
    /// error are taken over these.
    finite_count: u64,
    largest: Option<(f64, Pair)>,
    /// The sum of the squared errors, divided by the square of the largest so that it neither
    /// overflows nor underflows.
    square_sum: f64,
    /// Values that became or ceased to be NaN or infinite.
    unmeasured: Tally,
    /// Values that are outside their bound, and are not what encoding the original gives either.
    mismatches: Tally,
}

impl ErrorStats {
    /// Adds the statistics of the piece that follows.
    pub fn merge(&mut self, later: Self) {
        self.finite_count += later.finite_count;
        self.unmeasured.merge(later.unmeasured);
        self.mismatches.merge(later.mismatches);
        if let Some((error, pair)) = later.largest {
            self.add_squares(error, pair, later.square_sum);
        }
    }

    /// Adds `weight` times the square of `error` to the sum, and rescales the sum if `error` is the
    /// largest so far. `error` must be above zero.
    fn add_squares(&mut self, error: f64, pair: Pair, weight: f64) {
        let largest = self.largest.map_or(0.0, |(largest, _)| largest);
        if error > largest {
            self.square_sum = self.square_sum * (largest / error).powi(2) + weight;
            self.largest = Some((error, pair));
        } else {
            self.square_sum += weight * (error / largest).powi(2);
        }
    }

    pub fn lines(&self, coding: &Coding) -> Vec<(&'static str, String)> {
        let (largest, rms) = self.largest.map_or(("0".into(), 0.0), |(error, pair)| {
            let rms = error * (self.square_sum / self.finite_count as f64).sqrt();
            (format!("{}, at {}", figure(error), pair.describe(coding)), rms)
        });
        let mut lines = vec![("largest error", largest), ("RMS error", figure(rms))];
        lines.extend(self.unmeasured.first.map(|pair| {
            let values = counted(self.unmeasured.count, "value");
            ("not finite", format!("{values} changed, the first at {}", pair.describe(coding)))
        }));
        lines
    }

    pub fn first_mismatch(&self, coding: &Coding) -> Option<String> {
        let (values, first) =
            (counted(self.mismatches.count, "value"), self.mismatches.first?.describe(coding));
        Some(format!("the layout does not account for the error in {values}, the first at {first}"))
    }
}

/// Compares decoded values with the original ones.
///
/// A value passes if it is within its field's bound, or is what encoding the original gives. The
/// second test covers fields that have no bound, and values that were saturated or wrapped.
pub struct Comparator<'a> {
    coding: &'a Coding,
    /// The coding in which to encode the original for the second test.
    reencoding: Coding,
    bounds: Vec<f64>,
}

impl<'a> Comparator<'a> {
    /// Works out each field's bound. A bare stream does not record its options, so it is allowed
    /// the error of rounding down, and values may have been saturated.
    pub fn new(coding: &'a Coding, is_bare: bool) -> Self {
        let bound = |(field, &element): (Layout, _)| {
            let field = if is_bare { field.with_rounding(Rounding::Floor) } else { field };
            if let ErrorBound::Absolute(bound) = field.error_bound(element) { bound } else { 0.0 }
        };
        let bounds = coding.layout().map_or(vec![0.0], |layout| {
            layout.fields().zip(coding.row.elements()).map(bound).collect()
        });
        let plain = coding.header.as_ref().and_then(|header| {
            let layout = header.layout().clone().without_code();
            let layout = if is_bare { layout.with_overflow(Overflow::Saturate) } else { layout };
            Coding::of_layout(layout, &coding.row, header.fill()).ok()
        });
        Self { coding, reencoding: plain.unwrap_or_else(|| coding.clone()), bounds }
    }

    /// Compares the rows of one piece.
    pub fn measure(&self, piece: &Piece, original: &Buffer, decoded: &Buffer) -> ErrorStats {
        let (row, mut errors) = (&self.coding.row, ErrorStats::default());
        let first = piece.items.start * self.bounds.len() as u64;
        let mut reencoded: Option<Vec<Value>> = None;
        let values = row.values(original).zip(row.values(decoded)).zip(self.bounds.iter().cycle());
        for (position, ((original_value, decoded), &bound)) in values.enumerate() {
            let pair =
                Pair { position: first + position as u64, original: original_value, decoded };
            let error = pair.error();
            match error {
                None => errors.unmeasured.add(pair),
                Some(0.0) => errors.finite_count += u64::from(decoded.to_f64().is_finite()),
                Some(error) => {
                    errors.finite_count += 1;
                    errors.add_squares(error.min(f64::MAX), pair, 1.0);
                }
            }
            if error.is_none_or(|error| error > bound) {
                let reencoded = reencoded
                    .get_or_insert_with(|| self.round_trip(piece, original).unwrap_or_default());
                if reencoded.get(position) != Some(&decoded) {
                    errors.mismatches.add(pair);
                }
            }
        }
        errors
    }

    /// Encodes and decodes the original rows. Returns `None` if they cannot be encoded at all.
    fn round_trip(&self, piece: &Piece, original: &Buffer) -> Option<Vec<Value>> {
        let mut worker = Worker::new(Device::Cpu, &self.reencoding).ok()?;
        worker.rows = original.clone();
        worker.fill_to_nan().ok()?;
        let (stream, _) = worker.append(&Stream::default(), piece).ok()?;
        worker.unpack(&PackedPiece::bare(piece.clone(), stream, 0, 0)).ok()?;
        Some(self.coding.row.values(&worker.rows).collect())
    }
}
