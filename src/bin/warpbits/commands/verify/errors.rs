//! How far decoded values lie from the original ones, and whether the layout accounts for it.

use warpbits::{Layout, Overflow, Rounding, Stream};

use crate::array::Buffer;
use crate::array::value::Value;
use crate::coding::Coding;
use crate::report::{counted, figure};
use crate::stream::{Batch, Block};
use crate::worker::Worker;
use warpbits::ErrorBound;
use warpbits::array::Device;

#[derive(Clone, Copy)]
struct Pair {
    /// Counts values, and so each field of a record.
    position: u64,
    original: Value,
    decoded: Value,
}

impl Pair {
    /// `None` if one is NaN or infinite, and the other is not the same.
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

/// Values of some kind, and the first of them.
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

#[derive(Default)]
pub struct Errors {
    /// The values that the next two are over: those that were and are finite.
    finite_count: u64,
    largest: Option<(f64, Pair)>,
    /// In units of the largest's square, so that it neither overflows nor vanishes.
    square_sum: f64,
    /// Values that became or ceased to be NaN or infinite.
    unmeasured: Tally,
    /// Values that encoding the original does not give.
    strays: Tally,
}

impl Errors {
    /// Adds those of the batch that follows.
    pub fn merge(&mut self, later: Self) {
        self.finite_count += later.finite_count;
        self.unmeasured.merge(later.unmeasured);
        self.strays.merge(later.strays);
        if let Some((error, pair)) = later.largest {
            self.add_squares(error, pair, later.square_sum);
        }
    }

    /// Adds `weight` times the square of `error`, which is above zero.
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

    pub fn first_stray(&self, coding: &Coding) -> Option<String> {
        let (values, first) =
            (counted(self.strays.count, "value"), self.strays.first?.describe(coding));
        Some(format!("the layout does not account for the error in {values}, the first at {first}"))
    }
}

/// A value passes if it is within its field's bound, or is what encoding the original gives. The
/// second covers fields with no bound, and values that were saturated or wrapped.
pub struct Judge<'a> {
    coding: &'a Coding,
    /// The one to encode the original in.
    repeat: Coding,
    bounds: Vec<f64>,
}

impl<'a> Judge<'a> {
    /// A bare stream does not say which options made it, so it gets the benefit of the doubt.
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
        Self { coding, repeat: plain.unwrap_or_else(|| coding.clone()), bounds }
    }

    pub fn measure(&self, batch: &Batch, original: &Buffer, decoded: &Buffer) -> Errors {
        let (row, mut errors) = (&self.coding.row, Errors::default());
        let first = batch.items.start * self.bounds.len() as u64;
        let mut repeated: Option<Vec<Value>> = None;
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
                let repeated = repeated
                    .get_or_insert_with(|| self.round_trip(batch, original).unwrap_or_default());
                if repeated.get(position) != Some(&decoded) {
                    errors.strays.add(pair);
                }
            }
        }
        errors
    }

    /// `None` if the original cannot be encoded at all.
    fn round_trip(&self, batch: &Batch, original: &Buffer) -> Option<Vec<Value>> {
        let mut worker = Worker::new(Device::Cpu, &self.repeat).ok()?;
        worker.rows = original.clone();
        worker.fill_to_nan().ok()?;
        let (stream, _) = worker.append(&Stream::default(), batch).ok()?;
        worker.unpack(&Block::bare(batch.clone(), stream, 0, 0)).ok()?;
        Some(self.coding.row.values(&worker.rows).collect())
    }
}
