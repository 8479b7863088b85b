//! Why a run has stopped, and how that is worded.

use std::fmt::Display;

use anyhow::Error;

use crate::error::ErrorKind;

/// Why a run cannot go on as it was. Its owner then sends it back to its last checkpoint.
pub enum StepError {
    /// The physics had diverged by the end of `step`. The `fault` names the likely parameter.
    BlownUp {
        fault: &'static str,
        step: u64,
    },
    BackendFailed(Error),
}

impl StepError {
    /// The error to show, for a run that has stopped at the checkpoint of `step`.
    pub fn stopped_at(&self, step: u64) -> Error {
        match self {
            Self::BlownUp { step: found, .. } => ErrorKind::BlownUp.error(format!(
                "{self}. That was found at step {found}, and the run went back to the last good state that it had \
                 kept, step {step}"
            )),
            Self::BackendFailed(_) => ErrorKind::BackendUnavailable
                .error(format!("{self}. The run stopped at its last good state, step {step}")),
        }
    }
}

impl Display for StepError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::BlownUp { fault, .. } => fault.fmt(formatter),
            Self::BackendFailed(error) => write!(formatter, "{error:#}"),
        }
    }
}
