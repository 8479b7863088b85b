//! Checks a saved state of an evolving field, and brings one of format 1 up to date.

use anyhow::{Result, ensure};

use super::clock::Clock;
use super::field::{EvolvingField, initial_values_fingerprint};
use super::state::EvolvingState;
use crate::model::{Fingerprint, Restore, State};

impl Restore for EvolvingField {
    fn fingerprints(&self) -> Vec<Fingerprint> {
        // With no file of initial values the hash is 0, which refuses a state that was saved with such a file.
        let initial_values = initial_values_fingerprint(self.scheme.initial_fingerprint().unwrap_or(0));
        vec![self.domain.fingerprint(), initial_values]
    }

    fn migrate(&self, state: &State) -> Option<State> {
        let arrays = EvolvingState::of(state);
        if self.scheme.reference_value().is_none() || arrays.remainders.is_some() {
            return None;
        }
        let remainders = Some(vec![0.0; self.domain.element_count()].into());
        Some(EvolvingState { remainders, ..arrays }.add_to(state.clone()))
    }

    fn check_state(&self, state: &State) -> Result<()> {
        Clock::of(state, self.schedule).check()?;
        if let Some(at_last_step) = EvolvingState::of(state).at_last_step {
            let expected = self.block_count() * self.stored_rows();
            ensure!(at_last_step.len() == expected, "its values at the last step are not whole");
        }
        Ok(())
    }
}
