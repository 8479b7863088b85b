//! Overwriting the neurons' potentials, in every trial.

use anyhow::Result;

use super::engine::neuron::{MAX_CURRENT, MIN_POTENTIAL, Neuron};
use super::engine::state::NetworkState;
use super::setup::NetworkSetup;
use crate::model::{FieldWriter, Params, State, Written, format_number, usage};

impl FieldWriter for NetworkSetup {
    fn writable(&self) -> Vec<&'static str> {
        vec!["voltage"]
    }

    fn write(&self, state: &State, _: &Params, name: &str, values: &[f64]) -> Result<Written> {
        let scale = f64::from(self.network().field_scales.potential_scale);
        let [low, high] = [MIN_POTENTIAL, MAX_CURRENT].map(|limit| scale * f64::from(limit));
        if let Some(index) = values.iter().position(|value| !(low..=high).contains(value)) {
            let [low, high] = [low, high].map(format_number);
            let value = values[index];
            return Err(usage(format!("{name} must lie from {low} to {high}, but is {value} at index {index}")));
        }

        let experiment = &self.experiment;
        let with_potential = |(neuron, value): (&Neuron, &f64)| Neuron { potential: (value / scale) as i32, ..*neuron };
        let mut trials = Vec::new();
        for trial in experiment.all_trials() {
            let unpacked = experiment.unpack_trial(state, trial)?;
            let arrays = NetworkState::of(&unpacked);
            let neurons: Vec<Neuron> = arrays.neurons.iter().zip(values).map(with_potential).collect();
            let written = NetworkState { neurons: &neurons, ..arrays }.add_to(State::new(state.step, state.time));
            trials.push(experiment.pack_trial(trial, written));
        }
        Ok(experiment.join_trials(state.step, trials).into())
    }
}
