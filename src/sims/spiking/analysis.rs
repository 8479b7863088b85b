//! What the panels say about a network: its charts, its live readings and its warnings.

use super::charts::Chart;
use super::engine::state::NetworkState;
use super::metrics::{spike_hash, synaptic_events};
use super::setup::NetworkSetup;
use crate::model::{Analysis, Params, Series, State, Trace, Verdict, format_number};

impl Analysis for NetworkSetup {
    fn chart(&self, index: usize, state: &State, series: &Series, params: &Params) -> Vec<Trace> {
        let chart = Chart::ALL[index];
        vec![Trace { label: "", style: chart.style(), points: chart.points(&self.network, state, series, params) }]
    }

    fn readings(&self, state: &State, _: &Params, real_time_ratio: Option<f64>) -> Vec<String> {
        let spike_stats = NetworkState::of(state).spike_stats;
        let mut lines = vec![format!("Spike hash {} at {:.3} s", spike_hash(spike_stats), state.time)];
        if let Some(ratio) = real_time_ratio
            && state.step > 0
        {
            let millions_per_second = ratio * synaptic_events(&self.network, spike_stats) as f64 / state.time / 1e6;
            lines.push(format!("{} million synaptic events a second", format_number(millions_per_second)));
        }
        lines
    }

    fn verdict(&self, state: &State, _: &Params) -> Verdict {
        let mut verdict = Verdict::default();
        let clamped = NetworkState::of(state).neurons.iter().filter(|neuron| neuron.clamps > 0).count();
        if clamped > 0 {
            verdict.warnings.push(format!(
                "{clamped} neurons have met the limit of -250 mV or of 268 mV a step, and lost input; lower the weights"
            ));
        }
        verdict
    }
}
