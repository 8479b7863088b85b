//! Which backends take part in a race, and how they are held against each other.

use anyhow::Result;

use super::error::usage;
use crate::select::{Backend, PerBackend};

const MIN_LANES: usize = 2;

/// The lanes of a race, and its mode. The default gives every backend a lane and the same compute time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RaceSettings {
    has_lane: PerBackend<bool>,
    /// Whether the lanes are kept at the same step, rather than given the same compute time.
    pub same_step: bool,
}

impl Default for RaceSettings {
    fn default() -> Self {
        Self { has_lane: [true; _], same_step: false }
    }
}

impl RaceSettings {
    /// A race between `backends`, of which at least two must differ.
    pub fn between(backends: &[Backend]) -> Result<Self> {
        let settings = Self { has_lane: Backend::ALL.map(|backend| backends.contains(&backend)), same_step: false };
        if settings.lanes().count() < MIN_LANES {
            return Err(usage("a race needs at least two different lanes out of serial, parallel and gpu"));
        }
        Ok(settings)
    }

    pub fn has_lane(self, backend: Backend) -> bool {
        self.has_lane[backend as usize]
    }

    /// The backends that have a lane, in the order of [`Backend::ALL`].
    pub fn lanes(self) -> impl Iterator<Item = Backend> {
        Backend::ALL.into_iter().filter(move |backend| self.has_lane(*backend))
    }

    /// These settings with the lane of `backend` added or removed. `None` if that would leave only one.
    pub fn with_lane_toggled(mut self, backend: Backend) -> Option<Self> {
        self.has_lane[backend as usize] ^= true;
        (self.lanes().count() >= MIN_LANES).then_some(self)
    }
}
