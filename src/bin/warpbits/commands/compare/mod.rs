//! `warpbits compare`, which tries several layouts on an array, so that a user can choose one.

mod candidates;
mod print;
mod sample;
mod trial;

use clap::{Args, ValueHint};
use warpbits::Layout;

use crate::array::Row;
use crate::array_input::{ArrayInput, OpenOptions};
use crate::failure::{Failure, Result};
use crate::ineffective_options;
use crate::input::Source;
use crate::options::ArrayOptions;
use crate::terminal::{self, note};
use sample::Sample;
use trial::Trial;

#[derive(Args)]
pub struct Arguments {
    /// The array: .npy, .npz, .safetensors, .csv, .tsv, .txt or raw little-endian binary; - for
    /// standard input
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: Source,

    /// A layout to try in place of those that suit the array; it can be given many times
    #[arg(long = "layout", value_name = "L")]
    layouts: Vec<Layout>,

    /// The largest error to allow; the default is 1e-2, 1e-3 and 1e-4 of the data's range in turn
    #[arg(long, value_name = "E", allow_hyphen_values = true, value_parser = parse_bound)]
    bound: Option<f64>,

    /// The element type: u8 to u64, i8 to i64, f16, bf16, f32 or f64; or one a field, as in u8,f32
    #[arg(long, value_name = "T")]
    dtype: Option<Row>,

    /// The value that marks missing data
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    fill: Option<f64>,

    /// Print a JSON object, for scripts
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    array: ArrayOptions,
}

fn parse_bound(text: &str) -> Result<f64, &'static str> {
    let bound = text.parse().ok().filter(|bound: &f64| bound.is_finite() && *bound > 0.0);
    bound.ok_or("a bound is a number above zero, as in 0.01")
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { layouts, fill, .. } = arguments;
    let field_count = layouts.first().map_or(1, |layout| layout.fields().len());
    if layouts.iter().any(|layout| layout.fields().len() != field_count) {
        return Err(Failure::usage("the layouts must all have the same number of fields"));
    }
    layouts.iter().try_for_each(|layout| ineffective_options::check_fill(layout, *fill))?;
    let (array, dtype) = (&arguments.array, arguments.dtype.as_ref());
    let options = OpenOptions { array, dtype, field_count, is_read_twice: true, is_main: true };
    let mut array = ArrayInput::open(&arguments.input, options)?;
    array.check_dtype(dtype).map_err(Failure::Usage)?;
    let sample = Sample::take(&mut array)?;
    terminal::end_progress();

    let trials = if layouts.is_empty() {
        try_candidates(&sample, arguments)?
    } else {
        layouts
            .iter()
            .map(|layout| (layout.to_string(), Trial::run(&sample, layout, *fill)))
            .collect()
    };
    let outcomes = Vec::from_iter(trials.iter().filter_map(|(layout, trial)| match trial {
        Ok(trial) => Some((layout.as_str(), trial)),
        Err(error) => {
            note(format_args!("`{layout}` cannot pack {}: {error}", sample.name()));
            None
        }
    }));
    if outcomes.is_empty() {
        return Err(Failure::data("no layout can pack the array").within(&array.name));
    }
    let print = if arguments.json { print::json } else { print::table };
    terminal::print(print(arguments, &sample, &outcomes))
}

/// Tries the layouts that suit the sample, and keeps those that can pack all of its values.
fn try_candidates(
    sample: &Sample,
    arguments: &Arguments,
) -> Result<Vec<(String, warpbits::Result<Trial>)>> {
    let layouts = candidates::list(sample, arguments.bound, arguments.fill)?;
    let trials = layouts.into_iter().map(|text| {
        let trial = text.parse().and_then(|layout| Trial::run(sample, &layout, arguments.fill));
        (text, trial)
    });
    let is_sound = |trial: &Trial| trial.errors.unmeasured_count() == 0;
    Ok(trials.filter(|(_, trial)| trial.as_ref().is_ok_and(is_sound)).collect())
}
