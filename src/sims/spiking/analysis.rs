//! What is said about a network's activity: its metrics, its spectrum and its histograms.

use std::f64::consts::TAU;

use realfft::RealFftPlanner;
use serde_json::json;

use super::engine::state::{Arrays, History};
use super::network::Network;
use crate::model::{Metrics, Params, Plot, PlotKind, Series, Setup, Span, State, Stroke, format_number};

/// The rate is averaged over bins of a millisecond, and the spectrum over segments of so many bins.
const BIN_SECONDS: f64 = 1e-3;
const SEGMENT_BINS: usize = 250;
const HISTOGRAM_BINS: usize = 30;
/// A histogram looks at no more than so many values.
const MOST_SAMPLES: usize = 100_000;

fn spike_hash(histories: &[History]) -> String {
    let sum = |word: usize| histories.iter().fold(0u32, |sum, history| sum.wrapping_add(history.hash[word]));
    format!("{:08x}{:08x}", sum(1), sum(0))
}

/// Spikes times the synapses that each one left by.
fn synaptic_events(network: &Network, histories: &[History]) -> u64 {
    histories
        .iter()
        .enumerate()
        .map(|(neuron, history)| u64::from(history.spikes) * network.wiring.row(neuron).len() as u64)
        .sum()
}

/// A run too short to have settled gives its rates over the whole run, and no CV.
pub fn metrics(network: &Network, state: &State, params: &Params) -> Metrics {
    let (Arrays { cells, histories, weights, .. }, constants) = (Arrays::of(state), network.tuned(params).0);
    let settled = state.step.saturating_sub(constants.settle_steps.into());
    let rate = |histories: &[&History]| {
        let counted: u64 = histories
            .iter()
            .map(|history| u64::from(if settled > 0 { history.measured } else { history.spikes }))
            .sum();
        counted as f64 / histories.len() as f64 / network.seconds(if settled > 0 { settled } else { state.step.max(1) })
    };
    let names = &network.outline().categories["population"];
    let mut members = vec![Vec::new(); names.len()];
    histories
        .iter()
        .zip(network.populations.iter())
        .for_each(|(history, &population)| members[population as usize].push(history));
    let by_group: Metrics = names.iter().cloned().zip(members.iter().map(|own| json!(rate(own)))).collect();
    let variations: Vec<f64> = histories.iter().filter_map(History::variation).collect();
    let cv = (!variations.is_empty()).then(|| variations.iter().sum::<f64>() / variations.len() as f64);
    let mut metrics = Metrics::from_iter([
        ("rate_hz".into(), json!(rate(&members.concat()))),
        ("cv_isi".into(), json!(cv)),
        ("spikes".into(), json!(histories.iter().map(|history| u64::from(history.spikes)).sum::<u64>())),
        ("spike_hash".into(), json!(spike_hash(histories))),
        ("population_rates_hz".into(), by_group.into()),
        ("synapses".into(), json!(network.wiring.words.len())),
        ("synaptic_events".into(), json!(u64::from(constants.delivers) * synaptic_events(network, histories))),
        ("clamps".into(), json!(cells.iter().map(|cell| u64::from(cell.clamps)).sum::<u64>())),
    ]);
    if constants.learns() {
        let tenth = constants.learning.heaviest / 10;
        let share = |is_counted: &dyn Fn(i32) -> bool| {
            weights.iter().filter(|weight| is_counted(**weight)).count() as f64 / weights.len() as f64
        };
        metrics.insert("weak_share".into(), json!(share(&|weight| weight < tenth)));
        metrics.insert("strong_share".into(), json!(share(&|weight| weight > 9 * tenth)));
    }
    metrics
}

pub fn readings(network: &Network, state: &State, real_time_ratio: Option<f64>) -> Vec<String> {
    let histories = Arrays::of(state).histories;
    let per_second = |ratio: f64| ratio * synaptic_events(network, histories) as f64 / state.time / 1e6;
    let events = real_time_ratio
        .filter(|_| state.step > 0)
        .map(|ratio| format!("{} million synaptic events a second", format_number(per_second(ratio))));
    [format!("Spike hash {} at {:.3} s", spike_hash(histories), state.time)].into_iter().chain(events).collect()
}

/// The population's rate in bins of [`BIN_SECONDS`], as far back from the last of `rows` as every step has a row.
fn binned_rates(rows: &[Vec<f64>], step_seconds: f64) -> Vec<f64> {
    let last_gap = rows.array_windows().rposition(|[before, after]| after[0] - before[0] > 1.5 * step_seconds);
    let unbroken = &rows[last_gap.map_or(0, |gap| gap + 1)..];
    let steps_per_bin = (BIN_SECONDS / step_seconds).round().max(1.0) as usize;
    let mean_rate = |bin: &[Vec<f64>]| bin.iter().map(|row| row[1]).sum::<f64>() / steps_per_bin as f64;
    unbroken.chunks_exact(steps_per_bin).map(mean_rate).collect()
}

/// Pairs of a frequency and the amplitude of the population's rate at it, both in Hz.
///
/// This is Welch's method: the power is averaged over Hann-windowed segments that overlap by half.
pub fn spectrum(rows: &[Vec<f64>], step_seconds: f64) -> Vec<[f64; 2]> {
    let rates = binned_rates(rows, step_seconds);
    let length = SEGMENT_BINS.min(rates.len()).max(2);
    // The window has a mean of 1, so that it keeps a sine's amplitude.
    let hann: Vec<f64> = (0..length).map(|bin| 1.0 - (TAU * bin as f64 / length as f64).cos()).collect();
    let fft = RealFftPlanner::new().plan_fft_forward(length);

    let segments: Vec<&[f64]> = rates.windows(length).step_by(length / 2).collect();
    let mut coefficients = fft.make_output_vec();
    let mut power_sums = vec![0.0; coefficients.len()];
    for segment in &segments {
        let mean = segment.iter().sum::<f64>() / length as f64;
        let mut windowed: Vec<f64> = segment.iter().zip(&hann).map(|(rate, weight)| weight * (rate - mean)).collect();
        fft.process(&mut windowed, &mut coefficients).expect("both buffers have the plan's lengths");
        for (sum, coefficient) in power_sums.iter_mut().zip(&coefficients) {
            *sum += (2.0 * coefficient / length as f64).norm_sqr();
        }
    }

    let frequency = |harmonic: usize| harmonic as f64 / (length as f64 * BIN_SECONDS);
    let amplitude = |harmonic: usize| (power_sums[harmonic] / segments.len() as f64).sqrt();
    (1..length / 2).map(|harmonic| [frequency(harmonic), amplitude(harmonic)]).collect()
}

/// The share of `values` in each bin, in percent.
fn histogram(values: &[f64]) -> Vec<[f64; 2]> {
    let [low, high] = values.iter().fold([0.0f64; 2], |[low, high], &value| [low.min(value), high.max(value)]);
    let (width, mut counts) = ((high - low).max(1e-9) / HISTOGRAM_BINS as f64, [0.0; HISTOGRAM_BINS]);
    values.iter().for_each(|value| {
        counts[(((value - low) / width) as usize).min(HISTOGRAM_BINS - 1)] += 100.0 / values.len() as f64
    });
    counts.into_iter().enumerate().map(|(bin, share)| [low + (bin as f64 + 0.5) * width, share]).collect()
}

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

    pub fn stroke(self) -> Stroke {
        if matches!(self, Self::Spectrum) { Stroke::Line } else { Stroke::Bars }
    }

    pub fn points(self, network: &Network, state: &State, series: &Series, params: &Params) -> Vec<[f64; 2]> {
        let sample = |count: usize| (0..count).step_by(count.div_ceil(MOST_SAMPLES).max(1));
        match self {
            Self::Spectrum => spectrum(series.rows(), network.step_seconds),
            Self::Rates => {
                let (histories, seconds) = (Arrays::of(state).histories, network.seconds(state.step.max(1)));
                histogram(
                    &sample(histories.len())
                        .map(|neuron| f64::from(histories[neuron].spikes) / seconds)
                        .collect::<Vec<_>>(),
                )
            }
            Self::Weights => histogram(
                &sample(network.wiring.words.len())
                    .map(super::exports::weights(network, state, params))
                    .collect::<Vec<_>>(),
            ),
        }
    }
}
