//! Printing the outcome of the trials, as a table or as JSON.

use std::path::Path;

use serde_json::{Value, json};

use super::Arguments;
use super::sample::Sample;
use super::trial::Trial;
use crate::report::{self, counted, exact, figure};

/// A layout as text, and how it did.
pub type Outcome<'a> = (&'a str, &'a Trial);

pub fn table(arguments: &Arguments, sample: &Sample, outcomes: &[Outcome<'_>]) -> String {
    let mut lines =
        vec![format!("{}: {}", arguments.input, report::array(&sample.row, &sample.shape))];
    if !sample.is_whole() {
        lines.push(format!(
            "The figures are for a sample of {} from all over the array. A width or a range that \
             suits it may not hold the rest.",
            counted(sample.item_count * sample.row.elements().len() as u64, "value")
        ));
    }
    lines.push(String::new());

    let titles = [
        "layout",
        "bits a value",
        "ratio",
        "largest error",
        "RMS error",
        "encode MB/s",
        "decode MB/s",
    ];
    let mut rows = vec![(titles.map(String::from), String::new())];
    rows.extend(outcomes.iter().map(|&(layout, trial)| {
        let cells = [
            layout.to_owned(),
            format!("{:.3}", trial.bits_per_value),
            format!("{:.2}", trial.ratio),
            figure(trial.errors.largest()),
            figure(trial.errors.rms()),
            format!("{:.0}", trial.encode_speed / 1e6),
            format!("{:.0}", trial.decode_speed / 1e6),
        ];
        let remark = match trial.errors.unmeasured_count() {
            0 if is_within_bound(arguments, trial) == Some(false) => "over the bound".into(),
            0 => String::new(),
            count => format!("changes {} to or from NaN or infinity", counted(count, "value")),
        };
        (cells, remark)
    }));
    let width =
        |column: usize| rows.iter().map(|(cells, _)| cells[column].len()).max().unwrap_or(0);
    for (cells, remark) in &rows {
        let figures =
            (1..cells.len()).map(|column| format!("  {:>1$}", cells[column], width(column)));
        let line = format!("{:<2$}{}  {remark}", cells[0], String::from_iter(figures), width(0));
        lines.push(line.trim_end().into());
    }
    lines.push(String::new());
    lines.extend(outcomes.iter().map(|(layout, _)| command(arguments, layout)));
    lines.join("\n")
}

pub fn json(arguments: &Arguments, sample: &Sample, outcomes: &[Outcome<'_>]) -> String {
    let layouts = outcomes.iter().map(|&(layout, trial)| {
        json!({
            "layout": layout,
            "bits_per_value": trial.bits_per_value,
            "ratio": trial.ratio,
            "max_error": trial.errors.largest(),
            "rms_error": trial.errors.rms(),
            "non_finite_changes": trial.errors.unmeasured_count(),
            "within_bound": is_within_bound(arguments, trial),
            "encode_bytes_per_second": trial.encode_speed.round(),
            "decode_bytes_per_second": trial.decode_speed.round(),
            "command": command(arguments, layout),
        })
    });
    let object = json!({
        "dtype": sample.row.to_string(),
        "shape": sample.shape,
        "items": sample.whole_count,
        "items_measured": sample.item_count,
        "layouts": Value::from_iter(layouts),
    });
    format!("{object:#}")
}

fn is_within_bound(arguments: &Arguments, Trial { errors, .. }: &Trial) -> Option<bool> {
    arguments.bound.map(|bound| errors.largest() <= bound && errors.unmeasured_count() == 0)
}

/// Returns the command that encodes the whole array in `layout`, quoted for a POSIX shell.
fn command(arguments: &Arguments, layout: &str) -> String {
    let path = arguments.input.path();
    // A name that starts with a hyphen would be taken for an option.
    let as_argument = |path: &Path| match path.to_string_lossy() {
        name if name.starts_with('-') => format!("./{name}"),
        name => name.into(),
    };
    let input = path.map_or("-".into(), as_argument);
    let output = as_argument(&path.unwrap_or(Path::new("out")).with_extension("wb"));
    let mut words = vec!["warpbits".into(), "encode".into(), input, "-o".into(), output];

    let mut flags = vec![("--layout", layout.to_owned())];
    flags.extend(arguments.dtype.as_ref().map(|dtype| ("--dtype", dtype.to_string())));
    flags.extend(arguments.fill.map(|fill| ("--fill", exact(fill))));
    for (flag, value) in flags.into_iter().chain(arguments.array.flags()) {
        if value.starts_with('-') && flag != "--fill" {
            words.push(format!("{flag}={value}"));
        } else {
            words.extend([flag.into(), value]);
        }
    }
    // An argument of this process cannot have had a NUL, which is all that quoting can fail on.
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
