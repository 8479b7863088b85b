//! The backends, and the policies that choose among them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Where a simulation is stepped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// One CPU thread.
    Serial,
    /// All CPU threads. It gives the same bits as serial.
    Parallel,
    /// The best adapter, which may be software.
    Gpu,
}

/// A value for each backend, in the order of [`Backend::ALL`]. Index it with `backend as usize`.
pub type PerBackend<T> = [T; Backend::ALL.len()];

impl Backend {
    /// Every backend, in the order of declaration.
    pub(crate) const ALL: [Self; 3] = [Self::Serial, Self::Parallel, Self::Gpu];

    /// The two CPU backends, and the GPU if `has_gpu`.
    pub(crate) fn with_gpu_if(has_gpu: bool) -> &'static [Self] {
        if has_gpu { &Self::ALL } else { &[Self::Serial, Self::Parallel] }
    }

    /// The name in flags, files, logs and JSON.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Serial => "serial",
            Self::Parallel => "parallel",
            Self::Gpu => "gpu",
        }
    }

    /// The name on a button or in a sentence.
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Serial => "Serial",
            Self::Parallel => "Parallel",
            Self::Gpu => "GPU",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Backend {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "serial" | "cpu" => Ok(Self::Serial),
            "parallel" => Ok(Self::Parallel),
            "gpu" => Ok(Self::Gpu),
            _ => Err(format!("unknown backend \"{text}\"; use serial, parallel or gpu")),
        }
    }
}

/// How the backend is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// The user named a backend.
    Fixed(Backend),
    /// It is this backend's turn in a rotation.
    #[doc(hidden)]
    Turn(Backend),
    /// The user's thresholds decide.
    Rules,
    /// This machine's measurements decide.
    #[default]
    Auto,
}

impl Policy {
    /// The name in flags, files, logs and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed(backend) | Self::Turn(backend) => backend.name(),
            Self::Rules => "rules",
            Self::Auto => "auto",
        }
    }

    /// The backend that this policy insists on.
    pub fn forced(self) -> Option<Backend> {
        match self {
            Self::Fixed(backend) | Self::Turn(backend) => Some(backend),
            Self::Rules | Self::Auto => None,
        }
    }
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "rules" => Ok(Self::Rules),
            "auto" => Ok(Self::Auto),
            _ => text
                .parse()
                .map(Self::Fixed)
                .map_err(|_| format!("unknown backend \"{text}\"; use serial, parallel, gpu, rules or auto")),
        }
    }
}
