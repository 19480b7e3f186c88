//! Turns the crate's errors into the exceptions of `warpbits._errors`.

use std::io;

use pyo3::prelude::*;
use warpbits::{Error, ErrorKind};

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// An error that can be made and passed on without the GIL.
pub enum Failure {
    Named { class: &'static str, message: String, index: Option<u64> },
    Python(PyErr),
}

impl Failure {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Named { class: "InvalidArgumentError", message: message.into(), index: None }
    }

    pub fn unsuitable(message: impl Into<String>) -> Self {
        Self::Named { class: "UnsuitableElementError", message: message.into(), index: None }
    }

    /// Puts `place` before the message.
    pub fn at(mut self, place: impl std::fmt::Display) -> Self {
        if let Self::Named { message, .. } = &mut self {
            *message = format!("{place}: {message}");
        }
        self
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let class = match (error.kind(), &error) {
            (_, Error::Io { kind: io::ErrorKind::NotFound, .. }) => "MissingFileError",
            (_, Error::Io { kind: io::ErrorKind::PermissionDenied, .. }) => "ForbiddenFileError",
            (ErrorKind::InvalidArgument | ErrorKind::OutputTooSmall, _) => "InvalidArgumentError",
            (ErrorKind::UnsuitableElement, _) => "UnsuitableElementError",
            (ErrorKind::InvalidValue, _) => "InvalidValueError",
            (ErrorKind::InvalidData, _) => "InvalidDataError",
            (ErrorKind::Io, _) => "FileError",
            (ErrorKind::OutOfMemory, _) => "OutOfMemoryError",
            (ErrorKind::Gpu, _) => "GpuError",
            _ => "Error",
        };
        Self::Named { class, message: error.to_string(), index: error.index() }
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => error,
            Failure::Named { class, message, index } => Python::attach(|py| {
                let make = || {
                    let exception =
                        py.import("warpbits._errors")?.call_method1(class, (message,))?;
                    exception.setattr("index", index).map(|()| exception)
                };
                make().map_or_else(|error| error, Self::from_value)
            }),
        }
    }
}
