//! The plots that are not against time: the spectrum, and the histograms of rates and of weights.

use super::engine::experiment::Experiment;
use super::engine::state::NetworkState;
use super::spectrum::spectrum;
use crate::model::{Params, Plot, PlotKind, Series, Span, State, TraceStyle};

const HISTOGRAM_BINS: usize = 30;
const MAX_HISTOGRAM_SAMPLES: usize = 100_000;

/// Pairs of a bin's middle and the percentage of values in it, for an even sample of `value(0..count)`.
/// The bins' range includes zero.
fn histogram(count: usize, value: impl Fn(usize) -> f64) -> Vec<[f64; 2]> {
    const MIN_RANGE: f64 = 1e-9;
    let stride = count.div_ceil(MAX_HISTOGRAM_SAMPLES).max(1);
    let values: Vec<f64> = (0..count).step_by(stride).map(value).collect();
    let low = values.iter().copied().fold(0.0, f64::min);
    let high = values.iter().copied().fold(0.0, f64::max);
    let width = (high - low).max(MIN_RANGE) / HISTOGRAM_BINS as f64;

    let mut percentages = [0.0; HISTOGRAM_BINS];
    for value in &values {
        let bin = (((value - low) / width) as usize).min(HISTOGRAM_BINS - 1);
        percentages[bin] += 100.0 / values.len() as f64;
    }
    percentages
        .into_iter()
        .enumerate()
        .map(|(bin, percentage)| [low + (bin as f64 + 0.5) * width, percentage])
        .collect()
}

/// A plot that is computed afresh from the state or the series, rather than drawn against time.
#[derive(Clone, Copy)]
pub enum Chart {
    Spectrum,
    Rates,
    Weights,
}

impl Chart {
    pub const ALL: [Self; 3] = [Self::Spectrum, Self::Rates, Self::Weights];

    pub fn plot(self) -> Plot {
        let (title, unit) = match self {
            Self::Spectrum => ("Spectrum of the rate", " Hz"),
            Self::Rates => ("Neurons by rate, %", " Hz"),
            Self::Weights => ("Synapses by weight, %", ""),
        };
        Plot { title, kind: PlotKind::Chart { index: self as usize, unit, shows_zero: true }, span: Span::Whole }
    }

    pub fn style(self) -> TraceStyle {
        if matches!(self, Self::Spectrum) { TraceStyle::Line } else { TraceStyle::Bars }
    }

    pub fn points(self, experiment: &Experiment, state: &State, series: &Series, params: &Params) -> Vec<[f64; 2]> {
        let network = &experiment.network;
        match self {
            Self::Spectrum => spectrum(series.rows(), network.step_seconds),
            Self::Rates => {
                let spike_stats = NetworkState::of(state).spike_stats;
                let seconds = network.seconds(state.step.max(1));
                histogram(spike_stats.len(), |neuron| f64::from(spike_stats[neuron].spikes) / seconds)
            }
            Self::Weights => histogram(network.wiring.synapses.len(), experiment.weight_fn(state, params)),
        }
    }
}
