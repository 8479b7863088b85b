//! What can be read from a network's state.

use std::ops::Range;

use super::engine::experiment::StepRecord;
use super::engine::spike_stats::SpikeStats;
use super::engine::state::NetworkState;
use super::experiment::rates_table;
use super::params::EXPORT_WIRING;
use super::setup::NetworkSetup;
use super::{exports, metrics};
use crate::model::{Elements, Metrics, Params, Results, State, Table};

impl Results for NetworkSetup {
    fn element_count(&self, _: &State) -> usize {
        self.network().neurons()
    }

    fn elements(&self, state: &State, _: &Params, rows: Range<usize>) -> Elements {
        let network = self.network();
        let NetworkState { neurons, spike_stats, .. } = NetworkState::of(state);
        Elements::from_rows(rows.map(|index| {
            let [activity, voltage, rate] =
                network.field_scales.fields(neurons[index].potential, &spike_stats[index], state.step);
            (network.position(index).as_dvec3(), [activity, voltage, rate, network.population_field[index]])
        }))
    }

    fn series_row(&self, state: &State, params: &Params) -> Vec<f64> {
        let experiment = &self.experiment;
        let has_just_fired = |stats: &&SpikeStats| stats.spikes > 0 && stats.last_spike == state.step as u32;
        let spikes_in = |trial| experiment.spike_stats(state, trial).iter().filter(has_just_fired).count() as u32;
        let spikes = if state.step == 0 { 0 } else { experiment.trials().map(spikes_in).sum() };

        let (constants, _) = experiment.constants_and_coefficients(params);
        let recorded = experiment.design.recordings.iter().map(|recording| recording.neuron);
        let neurons = NetworkState::of(state).neurons;
        let potential = |neuron: u32| neurons[neuron as usize].potential;
        let potentials: Vec<i32> = [constants.watched_neuron].into_iter().chain(recorded).map(potential).collect();
        experiment.series_row(state.step, StepRecord { spikes, potentials: &potentials })
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        metrics::metrics(&self.experiment, state, params)
    }

    fn element_name(&self, index: usize) -> Option<&str> {
        self.network().labels.as_ref().map(|labels| labels.ids[index].as_str())
    }

    fn tables<'a>(&'a self, state: &'a State, params: &Params) -> Vec<Table<'a>> {
        let mut tables = vec![rates_table(&self.experiment, state)];
        if let Some(labels) = &self.network().labels {
            tables.push(exports::neuron_ids_table(labels));
        }
        if params.get(EXPORT_WIRING) {
            tables.push(exports::wiring_table(&self.experiment, state, params));
        }
        tables
    }

    fn event_count(&self, state: &State) -> u64 {
        metrics::Totals::new(&self.experiment, state).spikes
    }
}
