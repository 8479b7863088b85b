//! The figures that sum up a network's activity. They come from each neuron's running sums, not from stored spikes.

use serde_json::json;

use super::engine::experiment::Experiment;
use super::engine::network::Network;
use super::engine::plasticity::{Incoming, Rule};
use super::engine::spike_stats::SpikeStats;
use super::engine::state::NetworkState;
use crate::model::{Metrics, Params, State};

/// Sums over the spikes of all trials but the control's.
pub struct Totals {
    pub spikes: u64,
    /// Two wrapping sums of a mix of the step and the neuron of every spike.
    hash: [u32; 2],
    /// The sum, over all spikes, of the synapses that each left by.
    pub synaptic_events: u64,
    /// The steps that were done at the latest spike.
    pub last_spike: u32,
    /// For each population as it is shown: all its spikes, and those after the settling time.
    by_population: Vec<[u64; 2]>,
    /// Whether each neuron has fired in any trial.
    has_fired: Vec<bool>,
    /// The coefficient of variation of the intervals, for each neuron and trial with enough spikes to have one.
    cv_isi: Vec<f64>,
}

impl Totals {
    pub fn new(experiment: &Experiment, state: &State) -> Self {
        let network = &experiment.network;
        let mut totals = Self {
            spikes: 0,
            hash: [0; 2],
            synaptic_events: 0,
            last_spike: 0,
            by_population: vec![[0; 2]; network.population_names.len()],
            has_fired: vec![false; network.neurons()],
            cv_isi: Vec::new(),
        };
        for trial in experiment.trials() {
            for (neuron, stats) in experiment.spike_stats(state, trial).iter().enumerate() {
                if stats.spikes > 0 {
                    totals.add(network, neuron, stats);
                }
            }
        }
        totals
    }

    fn add(&mut self, network: &Network, neuron: usize, stats: &SpikeStats) {
        self.spikes += u64::from(stats.spikes);
        self.hash = [0, 1].map(|word| self.hash[word].wrapping_add(stats.hash[word]));
        self.synaptic_events += u64::from(stats.spikes) * network.wiring.row(neuron).len() as u64;
        self.last_spike = self.last_spike.max(stats.last_spike);
        self.has_fired[neuron] = true;
        self.cv_isi.extend(stats.cv_isi());

        let of_population = &mut self.by_population[network.population_field[neuron] as usize];
        of_population[0] += u64::from(stats.spikes);
        of_population[1] += u64::from(stats.settled_spikes);
    }

    /// A hash of the step and the neuron of every spike so far, in hexadecimal.
    pub fn spike_hash(&self) -> String {
        format!("{:08x}{:08x}", self.hash[1], self.hash[0])
    }

    fn mean_cv_isi(&self) -> Option<f64> {
        (!self.cv_isi.is_empty()).then(|| self.cv_isi.iter().sum::<f64>() / self.cv_isi.len() as f64)
    }

    /// The mean rates in Hz after the settling time, of the whole network and by the name of each population.
    /// A run too short to have settled gives them over the whole run.
    fn mean_rates(&self, experiment: &Experiment, steps: u64, settle_steps: u32) -> (f64, Metrics) {
        let network = &experiment.network;
        let settled_steps = steps.saturating_sub(settle_steps.into());
        let has_settled = settled_steps > 0;
        let seconds = network.seconds(if has_settled { settled_steps } else { steps.max(1) });

        let spikes: Vec<u64> = self.by_population.iter().map(|counts| counts[usize::from(has_settled)]).collect();
        let mut neurons = vec![0usize; spikes.len()];
        for &population in network.population_field.iter() {
            neurons[population as usize] += experiment.trials().len();
        }

        let rate = |spikes: u64, neurons: usize| spikes as f64 / neurons as f64 / seconds;
        let by_population = (network.population_names.iter().enumerate())
            .map(|(index, name)| (name.clone(), json!(rate(spikes[index], neurons[index]))))
            .collect();
        (rate(spikes.iter().sum(), neurons.iter().sum()), by_population)
    }
}

/// How often each neuron has been clamped, in all trials and the control's.
pub fn clamps(experiment: &Experiment, state: &State) -> Vec<u64> {
    let mut clamps = vec![0; experiment.network.neurons()];
    for trial in experiment.all_trials() {
        for (sum, neuron) in clamps.iter_mut().zip(experiment.neurons(state, trial).iter()) {
            *sum += u64::from(neuron.clamps);
        }
    }
    clamps
}

/// The shares of the first trial's synapses with STDP that lie within a tenth of zero, and of their limit.
fn weak_and_strong_shares(incoming: &Incoming, rules: &[Rule], state: &State) -> [f64; 2] {
    let magnitudes = NetworkState::of(state).plastic_weights;
    let mut counts = [0usize; 2];
    for &[synapse, terminal] in &incoming.entries {
        let tenth = Rule::of_terminal(rules, terminal).stdp.max_weight / 10;
        counts[0] += usize::from(magnitudes[synapse as usize] < tenth);
        counts[1] += usize::from(magnitudes[synapse as usize] > 9 * tenth);
    }
    counts.map(|count| count as f64 / incoming.entries.len() as f64)
}

pub fn metrics(experiment: &Experiment, state: &State, params: &Params) -> Metrics {
    let network = &experiment.network;
    let (constants, coefficients) = experiment.constants_and_coefficients(params);
    let totals = Totals::new(experiment, state);
    let (rate, population_rates) = totals.mean_rates(experiment, state.step, constants.settle_steps);
    let mut metrics = Metrics::from_iter([
        ("rate_hz".into(), json!(rate)),
        ("cv_isi".into(), json!(totals.mean_cv_isi())),
        ("spikes".into(), json!(totals.spikes)),
        ("spike_hash".into(), json!(totals.spike_hash())),
        ("population_rates_hz".into(), population_rates.into()),
        ("synapses".into(), json!(network.wiring.synapses.len())),
        ("synaptic_events".into(), json!(u64::from(constants.delivers_spikes) * totals.synaptic_events)),
        ("clamps".into(), json!(clamps(experiment, state).iter().sum::<u64>())),
    ]);

    if !experiment.is_plain() {
        metrics.insert("trials".into(), json!(experiment.trials().len()));
        metrics.insert("active_neurons".into(), json!(totals.has_fired.iter().filter(|has_fired| **has_fired).count()));
    }
    if let Some(incoming) = &network.incoming {
        let [weak, strong] = weak_and_strong_shares(incoming, &coefficients.rules, state);
        metrics.insert("weak_share".into(), json!(weak));
        metrics.insert("strong_share".into(), json!(strong));
    }
    metrics
}
