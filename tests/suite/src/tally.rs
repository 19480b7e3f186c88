//! Checks that enough of the random cases succeed. A back end agrees with the reference on a case
//! that both refuse, so a generator that made only invalid cases would otherwise pass while testing
//! nothing.

use std::collections::BTreeMap;

use super::case::{Case, Fields};

/// The cases of each format that succeeded, and those that were tried.
#[derive(Default)]
pub struct Tally(BTreeMap<&'static str, (u32, u32)>);

impl Tally {
    pub fn note(&mut self, format: &'static str, succeeded: bool) {
        let (successes, tries) = self.0.entry(format).or_default();
        *successes += u32::from(succeeded);
        *tries += 1;
    }

    /// Notes a case under the format of each of its parts that has values.
    pub fn note_case(&mut self, case: &Case, succeeded: bool) {
        for part in case.parts.iter().filter(|part| !part.is_empty()) {
            let format = match &part.fields {
                Fields::Widths(..) => "given widths",
                Fields::Layout(layout) if layout.prefix_code().is_some() => "prefix codes",
                Fields::Layout(layout) if layout.has_code() => "Golomb codes",
                Fields::Layout(layout) if !layout.is_adaptive() => "fixed widths",
                Fields::Layout(layout) if layout.max_error(part.element) == Some(0.0) => "lossless",
                Fields::Layout(_) => "bounded",
            };
            self.note(format, succeeded);
        }
    }

    /// Requires that each of `formats` was tried, and that over a third of its cases succeeded.
    #[track_caller]
    pub fn assert_enough_succeeded(&self, formats: &[&str]) {
        for format in formats {
            let (successes, tries) = self.0.get(format).copied().unwrap_or_default();
            assert!(3 * successes > tries, "{successes} of {tries} cases of {format} succeeded");
        }
    }
}
