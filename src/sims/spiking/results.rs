//! What can be read from a network's state.

use std::ops::Range;

use super::engine::spike_stats::SpikeStats;
use super::engine::state::NetworkState;
use super::params::EXPORT_WIRING;
use super::setup::NetworkSetup;
use super::{exports, metrics};
use crate::model::{Elements, Metrics, Params, Results, State, Table};

impl Results for NetworkSetup {
    fn element_count(&self, _: &State) -> usize {
        self.network.neurons()
    }

    fn elements(&self, state: &State, _: &Params, rows: Range<usize>) -> Elements {
        let network = &*self.network;
        let NetworkState { neurons, spike_stats, .. } = NetworkState::of(state);
        Elements::from_rows(rows.map(|index| {
            let [activity, voltage, rate] =
                network.field_scales.fields(neurons[index].potential, &spike_stats[index], state.step);
            (network.position(index).as_dvec3(), [activity, voltage, rate, network.population_field[index]])
        }))
    }

    fn series_row(&self, state: &State, params: &Params) -> Vec<f64> {
        let NetworkState { neurons, spike_stats, .. } = NetworkState::of(state);
        let has_just_fired = |stats: &&SpikeStats| stats.spikes > 0 && stats.last_spike == state.step as u32;
        let spikes = spike_stats.iter().filter(has_just_fired).count();
        let watched = self.network.constants(params).watched_neuron;
        self.network.series_row(state.step, spikes, neurons[watched as usize].potential)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        metrics::metrics(&self.network, state, params)
    }

    fn element_name(&self, index: usize) -> Option<&str> {
        self.network.labels.as_ref().map(|labels| labels.ids[index].as_str())
    }

    fn tables<'a>(&'a self, state: &'a State, params: &Params) -> Vec<Table<'a>> {
        let mut tables = Vec::new();
        if let Some(labels) = &self.network.labels {
            tables.push(exports::neuron_ids_table(labels));
        }
        if params.get(EXPORT_WIRING) {
            tables.push(exports::wiring_table(&self.network, state, params));
        }
        tables
    }

    fn event_count(&self, state: &State) -> u64 {
        metrics::total_spikes(NetworkState::of(state).spike_stats)
    }
}
