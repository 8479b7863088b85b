//! The check of a network's saved state, and the migration of one of format 1.

use anyhow::{Result, ensure};

use super::engine::experiment::is_array_of_later_trial;
use super::engine::fixed_point::ONE;
use super::engine::neuron::{MAX_CURRENT, MIN_POTENTIAL, Neuron};
use super::engine::plasticity::Terminal;
use super::engine::state::NetworkState;
use super::setup::NetworkSetup;
use crate::model::{Fingerprint, Restore, State};

impl Restore for NetworkSetup {
    fn fingerprints(&self) -> Vec<Fingerprint> {
        self.experiment.fingerprints()
    }

    /// In format 1 only `stdp` is plastic, and each of its neurons holds its trace in the word that is now for AdEx.
    /// Its one projection runs from the first population to the second, so its terminals are in the neurons' order.
    fn migrate(&self, state: &State) -> Option<State> {
        let arrays = NetworkState::of(state);
        if !self.network().base_constants.is_plastic() || arrays.terminals.is_some() {
            return None;
        }
        let terminal = |neuron: &Neuron| Terminal { trace: neuron.adaptation, ..Terminal::RESTED };
        let terminals: Vec<_> = arrays.neurons.iter().map(terminal).collect();
        let neurons: Vec<_> = arrays.neurons.iter().map(|&neuron| Neuron { adaptation: 0, ..neuron }).collect();
        Some(NetworkState { neurons: &neurons, terminals: Some(&terminals), ..arrays }.add_to(state.clone()))
    }

    fn varies_in_length(&self, name: &str) -> bool {
        is_array_of_later_trial(name)
    }

    fn check_state(&self, state: &State) -> Result<()> {
        for trial in self.experiment.all_trials() {
            let state = self.experiment.unpack_trial(state, trial)?;
            let NetworkState { neurons, terminals, .. } = NetworkState::of(&state);
            let is_reachable = |neuron: &Neuron| (MIN_POTENTIAL..=MAX_CURRENT).contains(&neuron.potential);
            ensure!(neurons.iter().all(is_reachable), "a neuron is in a state that cannot occur");
            let has_shares = |terminal: &Terminal| terminal.utilisation <= ONE && terminal.resources <= ONE;
            ensure!(terminals.unwrap_or_default().iter().all(has_shares), "a synapse is in a state that cannot occur");
        }
        Ok(())
    }
}
