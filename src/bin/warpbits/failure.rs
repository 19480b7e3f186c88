//! The utility's error type. It says why a command stopped, which decides the exit status.

use std::fmt::Display;
use std::io;

use warpbits::Error;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// The data, a file or the device is at fault.
    Data(String),
    /// The command line must change.
    Usage(String),
    /// The command was asked to look for a difference or a fault, and has printed one.
    Found,
    /// The output is a pipe whose reader has closed it. This is not an error: the reader has all
    /// that it wants.
    ClosedPipe,
}

impl Failure {
    pub fn data(message: impl Into<String>) -> Self {
        Self::Data(message.into())
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    /// Makes the failure for an error in writing the output called `name`.
    pub fn writing(name: impl Display, error: impl Into<Error>) -> Self {
        match error.into() {
            Error::Io { kind: io::ErrorKind::BrokenPipe, .. } => Self::ClosedPipe,
            error => Self::Data(format!("cannot write {name}: {error}")),
        }
    }

    /// Puts `place`, such as a file's name or a line's number, at the start of the message.
    pub fn within(self, place: impl Display) -> Self {
        match self {
            Self::Data(message) => Self::Data(format!("{place}: {message}")),
            Self::Usage(message) => Self::Usage(format!("{place}: {message}")),
            other => other,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::InvalidLayout { .. } | Error::UnsuitableElement { .. } => {
                Self::Usage(error.to_string())
            }
            _ => Self::Data(error.to_string()),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Data(error.to_string())
    }
}

/// Quotes some of an input for a message. The text is shortened, put in backticks, and has its
/// control characters escaped.
pub fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 40;
    let mut shown = String::from("`");
    for character in text.chars().take(MAX_CHARS) {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown + if text.chars().nth(MAX_CHARS).is_some() { "...`" } else { "`" }
}

/// Quotes the first few of `texts` for a message, and counts the rest.
pub fn quoted_list<'a>(mut texts: impl Iterator<Item = &'a str>) -> String {
    const MAX_LISTED: usize = 50;
    let listed = texts.by_ref().take(MAX_LISTED).map(quoted).collect::<Vec<_>>().join(", ");
    match texts.count() {
        0 => listed,
        count => format!("{listed} and {count} more"),
    }
}
