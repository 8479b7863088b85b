//! Each neuron's rate over the whole run, as a mean and a standard deviation across the trials, and its change from
//! the control.

use std::ops::Range;
use std::sync::OnceLock;

use crate::model::{Column, Rate, RateChange, State, Table};
use crate::sims::spiking::engine::experiment::Experiment;
use crate::sims::spiking::exports::neuron_column;

/// Each neuron's rate across these `trials`. The deviation is that of the trials themselves, so it is 0 for one.
pub fn rates(experiment: &Experiment, state: &State, trials: Range<usize>) -> Vec<Rate> {
    let network = &experiment.network;
    // The sums of the counts and of their squares are exact, so equal counts give no deviation at all.
    let mut sums = vec![[0u128; 2]; network.neurons()];
    for trial in trials.clone() {
        for (sums, stats) in sums.iter_mut().zip(experiment.spike_stats(state, trial).iter()) {
            if stats.spikes > 0 {
                sums[0] += u128::from(stats.spikes);
                sums[1] += u128::from(stats.spikes).pow(2);
            }
        }
    }

    let total_seconds = network.seconds(state.step.max(1) * trials.len() as u64);
    let rate = |[sum, square_sum]: [u128; 2]| Rate {
        mean: sum as f64 / total_seconds,
        deviation: ((trials.len() as u128 * square_sum - sum * sum) as f64).sqrt() / total_seconds,
    };
    sums.into_iter().map(rate).collect()
}

/// The rates of the control's trials, if there is a control.
pub fn control_rates(experiment: &Experiment, state: &State) -> Option<Vec<Rate>> {
    experiment.design.control.is_some().then(|| rates(experiment, state, experiment.control_trials()))
}

/// Each neuron's change from the control, if there is a control.
pub fn rate_changes(experiment: &Experiment, state: &State) -> Option<Vec<RateChange>> {
    experiment.design.control.as_ref()?;
    let mut sums = vec![[0i128; 2]; experiment.network.neurons()];
    for (trial, control) in experiment.trials().zip(experiment.control_trials()) {
        let stats = experiment.spike_stats(state, trial);
        let control_stats = experiment.spike_stats(state, control);
        for (neuron, sums) in sums.iter_mut().enumerate() {
            let difference = i128::from(stats[neuron].spikes) - i128::from(control_stats[neuron].spikes);
            sums[0] += difference;
            sums[1] += difference * difference;
        }
    }

    let trials = experiment.trials().len();
    let total_seconds = experiment.network.seconds(state.step.max(1) * trials as u64);
    let change = |[sum, square_sum]: [i128; 2]| RateChange {
        mean: sum as f64 / total_seconds,
        standard_error: ((trials as i128 * square_sum - sum * sum) as f64 / (trials - 1) as f64).sqrt() / total_seconds,
    };
    Some(sums.into_iter().map(change).collect())
}

/// A row for each neuron, with its rate, and then that in the control and the change from it.
pub fn rates_table<'a>(experiment: &'a Experiment, state: &'a State) -> Table<'a> {
    let computed = OnceLock::new();
    Table::new("rates.csv", experiment.network.neurons(), move |rows| {
        let (rates, control, changes) = computed.get_or_init(|| {
            let rates = rates(experiment, state, experiment.trials());
            (rates, control_rates(experiment, state), rate_changes(experiment, state))
        });
        let mut columns = vec![neuron_column("id", &experiment.network, rows.clone())];
        for (prefix, rates) in [("", Some(rates)), ("control_", control.as_ref())] {
            let Some(rates) = rates.map(|rates| &rates[rows.clone()]) else { continue };
            columns.push(Column::new(format!("{prefix}rate_hz"), "Hz", rates.iter().map(|rate| rate.mean)));
            columns.push(Column::new(format!("{prefix}sd_hz"), "Hz", rates.iter().map(|rate| rate.deviation)));
        }
        if let Some(changes) = changes.as_ref().map(|changes| &changes[rows]) {
            columns.push(Column::new("change_hz", "Hz", changes.iter().map(|change| change.mean)));
            columns.push(Column::new("change_se_hz", "Hz", changes.iter().map(|change| change.standard_error)));
        }
        columns
    })
}
