//! What the tank asks of a state from a checkpoint.

use anyhow::{Result, ensure};

use super::state;
use super::tank::Tank;
use crate::model::{Fingerprint, Restore, State};

impl Restore for Tank {
    fn fingerprints(&self) -> Vec<Fingerprint> {
        vec![self.fingerprint()]
    }

    fn check_state(&self, state: &State) -> Result<()> {
        let is_numbered = state::particles(state).iter().zip(0..).all(|(particle, id)| particle.id == id);
        ensure!(is_numbered, "its particles are not numbered in order");
        Ok(())
    }
}
