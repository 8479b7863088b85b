//! What one step is believed to cost on a backend, and where that belief comes from.

/// Where an [`Estimate`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The run's own batches.
    Live,
    /// A probe, which is a short timing of an idle backend on a copy of the run.
    Probe,
    /// A probe that gave up within its first step, so the true cost is higher.
    LowerBound,
    /// This machine's saved profile.
    Profile,
    /// The saved profile, extrapolated far from anything that it has measured.
    Guess,
}

impl Source {
    /// The word that is shown beside an estimate.
    pub fn name(self) -> &'static str {
        match self {
            Self::Live => "measured",
            Self::Probe => "probed",
            Self::LowerBound => "at least",
            Self::Profile => "saved",
            Self::Guess => "guessed",
        }
    }
}

/// The cost of one step on one backend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The time that one step takes.
    pub seconds: f64,
    pub source: Source,
    /// When it was measured, in seconds on the run's clock. It is negative for an estimate from an earlier run.
    pub at: f64,
}

impl Estimate {
    pub fn is_guess(&self) -> bool {
        self.source == Source::Guess
    }
}
