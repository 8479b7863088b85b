//! The kinds of failure that a caller of the library can tell apart, and locking after a panic. Any layer may use this.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Why something failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A name, a value or a file's contents are wrong.
    BadInput,
    /// The backend cannot run this scene on this machine, or it failed while it did. Another may work.
    BackendUnavailable,
    /// The scene or the file needs more memory than there is, or is past a stated limit.
    TooLarge,
    /// The simulation has diverged. The message names the likely parameter.
    BlownUp,
    /// A file is missing, or could not be read or written.
    Io,
    /// The machine's watcher has stopped the call.
    Interrupted,
}

/// An error message that carries its kind through `anyhow`.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Classified {
    kind: ErrorKind,
    message: String,
}

/// A wrong call, such as an unknown name or a value out of range. The command line exits with 2.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct UsageError {
    kind: ErrorKind,
    message: String,
}

impl ErrorKind {
    /// An error of this kind that is the fault of a wrong call.
    pub(crate) fn usage_error(self, message: impl Into<String>) -> anyhow::Error {
        UsageError { kind: self, message: message.into() }.into()
    }

    /// An error of this kind.
    pub(crate) fn error(self, message: impl Into<String>) -> anyhow::Error {
        Classified { kind: self, message: message.into() }.into()
    }

    /// The kind of the outermost cause of `error` that has one.
    pub(crate) fn of(error: &anyhow::Error) -> Option<Self> {
        error.chain().find_map(|cause| {
            let classified = cause.downcast_ref::<Classified>().map(|error| error.kind);
            let of_usage = cause.downcast_ref::<UsageError>().map(|error| error.kind);
            classified.or(of_usage)
        })
    }
}

/// Locks `mutex`, ignoring poison: an earlier holder's panic is reported where it happened.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
