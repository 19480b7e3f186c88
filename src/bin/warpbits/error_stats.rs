//! [`ErrorStats`], which measures how far decoded values are from the original ones.

use crate::array::value::Value;
use crate::coding::Coding;
use crate::report::{counted, figure};

/// An original value, and what it decodes as.
#[derive(Clone, Copy)]
pub struct Pair {
    /// The value's position in the array, counting every field of every item.
    pub position: u64,
    pub original: Value,
    pub decoded: Value,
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
    /// Adds the next value, and returns its [error](Pair::error).
    pub fn add(&mut self, pair: Pair) -> Option<f64> {
        let error = pair.error();
        match error {
            None => self.unmeasured.add(pair),
            Some(0.0) => self.finite_count += u64::from(pair.decoded.to_f64().is_finite()),
            Some(error) => {
                self.finite_count += 1;
                self.add_squares(error.min(f64::MAX), pair, 1.0);
            }
        }
        error
    }

    pub fn add_mismatch(&mut self, pair: Pair) {
        self.mismatches.add(pair);
    }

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
        let largest = self.largest();
        if error > largest {
            self.square_sum = self.square_sum * (largest / error).powi(2) + weight;
            self.largest = Some((error, pair));
        } else {
            self.square_sum += weight * (error / largest).powi(2);
        }
    }

    pub fn largest(&self) -> f64 {
        self.largest.map_or(0.0, |(error, _)| error)
    }

    pub fn rms(&self) -> f64 {
        self.largest() * (self.square_sum / self.finite_count.max(1) as f64).sqrt()
    }

    /// The number of values that became or ceased to be NaN or infinite.
    pub fn unmeasured_count(&self) -> u64 {
        self.unmeasured.count
    }

    pub fn lines(&self, coding: &Coding) -> Vec<(&'static str, String)> {
        let place = self.largest.map(|(_, pair)| format!(", at {}", pair.describe(coding)));
        let largest = figure(self.largest()) + &place.unwrap_or_default();
        let mut lines = vec![("largest error", largest), ("RMS error", figure(self.rms()))];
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
