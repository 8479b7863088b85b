//! The figures that sum up a network's activity. They come from each neuron's running sums, not from stored spikes.

use serde_json::json;

use super::engine::network::Network;
use super::engine::spike_stats::SpikeStats;
use super::engine::state::NetworkState;
use crate::model::{Metrics, Params, State};

pub fn total_spikes(spike_stats: &[SpikeStats]) -> u64 {
    spike_stats.iter().map(|stats| u64::from(stats.spikes)).sum()
}

/// A hash of the step and the neuron of every spike so far, in hexadecimal.
pub fn spike_hash(spike_stats: &[SpikeStats]) -> String {
    let sum = |word: usize| spike_stats.iter().fold(0u32, |sum, stats| sum.wrapping_add(stats.hash[word]));
    format!("{:08x}{:08x}", sum(1), sum(0))
}

/// The sum, over all spikes, of the synapses that each left by.
pub fn synaptic_events(network: &Network, spike_stats: &[SpikeStats]) -> u64 {
    spike_stats
        .iter()
        .enumerate()
        .map(|(neuron, stats)| u64::from(stats.spikes) * network.wiring.row(neuron).len() as u64)
        .sum()
}

/// The mean coefficient of variation of the inter-spike intervals, over the neurons with enough spikes to have one.
fn mean_cv_isi(spike_stats: &[SpikeStats]) -> Option<f64> {
    let values: Vec<f64> = spike_stats.iter().filter_map(SpikeStats::cv_isi).collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The mean rates in Hz after the settling time, of the whole network and by the name of each population.
/// A run too short to have settled gives them over the whole run.
fn mean_rates(network: &Network, state: &State, settle_steps: u32) -> (f64, Metrics) {
    let settled_steps = state.step.saturating_sub(settle_steps.into());
    let has_settled = settled_steps > 0;
    let seconds = network.seconds(if has_settled { settled_steps } else { state.step.max(1) });

    let mut spikes = vec![0u64; network.population_names.len()];
    let mut neurons = vec![0usize; network.population_names.len()];
    for (stats, &population) in NetworkState::of(state).spike_stats.iter().zip(network.population_field.iter()) {
        spikes[population as usize] += u64::from(if has_settled { stats.settled_spikes } else { stats.spikes });
        neurons[population as usize] += 1;
    }

    let rate = |spikes: u64, neurons: usize| spikes as f64 / neurons as f64 / seconds;
    let by_population = (network.population_names.iter().enumerate())
        .map(|(index, name)| (name.clone(), json!(rate(spikes[index], neurons[index]))))
        .collect();
    (rate(spikes.iter().sum(), neurons.iter().sum()), by_population)
}

pub fn metrics(network: &Network, state: &State, params: &Params) -> Metrics {
    let NetworkState { neurons, spike_stats, plastic_weights, .. } = NetworkState::of(state);
    let constants = network.constants(params);
    let (rate, population_rates) = mean_rates(network, state, constants.settle_steps);
    let delivered_events = u64::from(constants.delivers_spikes) * synaptic_events(network, spike_stats);
    let mut metrics = Metrics::from_iter([
        ("rate_hz".into(), json!(rate)),
        ("cv_isi".into(), json!(mean_cv_isi(spike_stats))),
        ("spikes".into(), json!(total_spikes(spike_stats))),
        ("spike_hash".into(), json!(spike_hash(spike_stats))),
        ("population_rates_hz".into(), population_rates.into()),
        ("synapses".into(), json!(network.wiring.synapses.len())),
        ("synaptic_events".into(), json!(delivered_events)),
        ("clamps".into(), json!(neurons.iter().map(|neuron| u64::from(neuron.clamps)).sum::<u64>())),
    ]);

    if constants.is_plastic() {
        let tenth = constants.stdp.max_weight / 10;
        let weak = plastic_weights.iter().filter(|&&weight| weight < tenth).count();
        let strong = plastic_weights.iter().filter(|&&weight| weight > 9 * tenth).count();
        metrics.insert("weak_share".into(), json!(weak as f64 / plastic_weights.len() as f64));
        metrics.insert("strong_share".into(), json!(strong as f64 / plastic_weights.len() as f64));
    }
    metrics
}
