//! The library's one type of error.

use crate::error::ErrorKind;

/// A failure, whose `Display` names the cause.
#[derive(Debug, thiserror::Error)]
#[error("{cause:#}")]
pub struct Error {
    kind: ErrorKind,
    cause: anyhow::Error,
}

impl Error {
    /// Why it failed, for a caller that handles some failures and not others.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, cause: kind.error(message) }
    }

    pub(super) fn bad_input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::BadInput, message)
    }

    /// An error from reading or building what the caller named. Unless it says otherwise, that input is at fault.
    pub(super) fn from_input(cause: anyhow::Error) -> Self {
        Self::of_kind_or(ErrorKind::BadInput, cause)
    }

    /// An error from starting or stepping a backend. Unless it says otherwise, that backend is at fault.
    pub(super) fn from_backend(cause: anyhow::Error) -> Self {
        Self::of_kind_or(ErrorKind::BackendUnavailable, cause)
    }

    /// An error from writing or reading back results. Unless it says otherwise, the file is at fault.
    pub(super) fn from_file(cause: anyhow::Error) -> Self {
        Self::of_kind_or(ErrorKind::Io, cause)
    }

    fn of_kind_or(default: ErrorKind, cause: anyhow::Error) -> Self {
        Self { kind: ErrorKind::of(&cause).unwrap_or(default), cause }
    }
}

/// Fails unless every one of `values` is finite. The error names the array, and the place among its rows of `width`.
pub(super) fn check_finite(name: &str, values: &[f64], width: usize) -> Result<(), Error> {
    let Some(index) = values.iter().position(|value| !value.is_finite()) else { return Ok(()) };
    let place = if width == 1 { index.to_string() } else { format!("{}, {}", index / width, index % width) };
    Err(Error::bad_input(format!("{name}[{place}] is {}, but every value must be finite", values[index])))
}

/// Fails unless the array `name` has the `expected` length, which is one value for each `item`.
pub(super) fn check_length(name: &str, length: usize, expected: usize, item: &str) -> Result<(), Error> {
    if length == expected {
        return Ok(());
    }
    Err(Error::bad_input(format!("{name} has length {length}, but needs {expected}: one for each {item}")))
}
