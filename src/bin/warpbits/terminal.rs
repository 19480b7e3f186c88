//! Output for a person to read: results on standard output, and notes and progress on standard
//! error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::failure::{Failure, Result};

/// How long work must take before a progress bar appears.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

static PROGRESS: Mutex<Option<(ProgressBar, Instant)>> = Mutex::new(None);

/// Prints a line of results.
pub fn print(line: impl Display) -> Result<()> {
    end_progress();
    writeln!(io::stdout(), "{}", escape_controls(line)).map_err(stdout_failure)
}

pub fn stdout_failure(error: io::Error) -> Failure {
    Failure::writing("standard output", error)
}

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(line: impl Display) {
    let write = || drop(writeln!(io::stderr(), "{}", escape_controls(line)));
    match &*progress() {
        Some((bar, _)) => bar.suspend(write),
        None => write(),
    }
}

/// Starts a progress bar for `byte_len` bytes, or a running count if the length is unknown. It does
/// nothing unless standard error is a terminal.
pub fn start_progress(activity: &'static str, byte_len: Option<u64>) {
    end_progress();
    if !io::stderr().is_terminal() {
        return;
    }
    let template = match byte_len {
        Some(_) => "{msg} {wide_bar} {percent:>3}%  {binary_bytes_per_sec}  {eta} left",
        None => "{msg} {spinner} {binary_bytes}  {binary_bytes_per_sec}",
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let bar = ProgressBar::with_draw_target(byte_len, ProgressDrawTarget::hidden());
    *progress() = Some((bar.with_style(style).with_message(activity), Instant::now()));
}

pub fn set_progress(byte_offset: u64) {
    if let Some((bar, start)) = &*progress() {
        if bar.is_hidden() && start.elapsed() > PROGRESS_DELAY {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.set_position(byte_offset);
    }
}

pub fn end_progress() {
    if let Some((bar, _)) = progress().take() {
        bar.finish_and_clear();
    }
}

fn progress() -> MutexGuard<'static, Option<(ProgressBar, Instant)>> {
    PROGRESS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Escapes any character that a terminal would act on, such as an escape sequence in a file's name.
fn escape_controls(line: impl Display) -> String {
    let mut shown = String::new();
    for character in line.to_string().chars() {
        let turns_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if turns_text || (character.is_control() && !matches!(character, '\n' | '\t')) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
