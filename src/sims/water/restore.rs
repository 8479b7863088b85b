//! What the tank asks of a state from a checkpoint.

use anyhow::{Result, ensure};

use super::state::{self, WaterState};
use super::tank::Tank;
use crate::model::{Fingerprint, Restore, State};

impl Restore for Tank {
    fn fingerprints(&self) -> Vec<Fingerprint> {
        vec![self.fingerprint()]
    }

    /// Format 1 had only the particles and their clock.
    fn migrate(&self, state: &State) -> Option<State> {
        if state.arrays.contains_key(state::ANCHORS) {
            return None;
        }
        let mut migrated = self.pack_anchored(state::clock(state), state::particles(state));
        migrated.arrays.extend(state.arrays.clone());
        Some(State { time: state.time, ..migrated })
    }

    fn varies_in_length(&self, name: &str) -> bool {
        self.has_openings() && [state::PARTICLES, state::ANCHORS].contains(&name)
    }

    fn check_state(&self, state: &State) -> Result<()> {
        let WaterState { particles, anchors, .. } = WaterState::of(state);
        let fits = particles.len() == anchors.len() && particles.len() <= self.geometry.capacity as usize;
        ensure!(fits, "it has more particles than the scene has room for, or lacks some of their anchors");

        let is_numbered = if self.has_openings() {
            particles.is_sorted_by_key(|particle| particle.id)
        } else {
            particles.iter().zip(0..).all(|(particle, id)| particle.id == id)
        };
        ensure!(is_numbered, "its particles are not numbered in order");
        Ok(())
    }
}
