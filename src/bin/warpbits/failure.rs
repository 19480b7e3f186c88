//! Why a command stopped, and the exit status that says so.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use warpbits::Error;

use crate::output::note;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// The data, a file or the device is at fault.
    Data(String),
    /// The command line must change.
    Usage(String),
    /// The reader of the output has all that it wants.
    ClosedPipe,
}

impl Failure {
    pub fn data(message: impl Into<String>) -> Self {
        Self::Data(message.into())
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    pub fn writing(name: impl Display, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Data(format!("cannot write {name}: {error}")),
        }
    }

    /// The same failure, with the file that it concerns.
    pub fn in_file(self, name: impl Display) -> Self {
        match self {
            Self::Data(message) => Self::Data(format!("{name}: {message}")),
            Self::Usage(message) => Self::Usage(format!("{name}: {message}")),
            Self::ClosedPipe => Self::ClosedPipe,
        }
    }

    pub fn report(self) -> ExitCode {
        let (status, message) = match self {
            Self::Data(message) => (1, message),
            Self::Usage(message) => (2, message),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        };
        note(format_args!("error: {message}"));
        ExitCode::from(status)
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
