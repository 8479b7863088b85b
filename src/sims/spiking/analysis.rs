//! What the panels say about a network: its charts, its live readings and its warnings.

use super::charts::Chart;
use super::metrics::{Totals, clamps};
use super::params::ETA;
use super::setup::NetworkSetup;
use crate::model::{
    Analysis, Experiments, Params, RateChange, Response, Series, State, Trace, Verdict, format_rough_count,
};

/// A network with no input that has been silent for this long will stay so. It is the longest delay.
const DEAD_AFTER_SECONDS: f64 = 0.1;
const MAX_NAMED_CHANGES: usize = 3;

impl NetworkSetup {
    /// The warning for a network that should keep itself firing, and has stopped.
    fn dying_out_warning(&self, state: &State, params: &Params) -> Option<String> {
        let network = self.network();
        let (_, coefficients) = self.experiment.constants_and_coefficients(params);
        let has_drive = coefficients.populations.iter().any(|population| population.needs_random_words());
        if !network.should_sustain_itself || has_drive || self.roles.iter().any(|role| role.is_stimulated) {
            return None;
        }
        let last_spike = network.seconds(Totals::new(&self.experiment, state).last_spike.into());
        (state.time - last_spike >= DEAD_AFTER_SECONDS).then(|| {
            format!("the activity died out at {last_spike} s; try another seed, more neurons, or some external input")
        })
    }

    /// Names the neurons that differ most from the control, if there is one. Stimulated neurons are left out.
    fn largest_changes(&self, state: &State) -> Option<String> {
        self.experiment.design.control.as_ref()?;
        let describe = |response: Response| {
            let (_, RateChange { mean, standard_error }) = response.control?;
            let error = if standard_error.is_nan() { String::new() } else { format!(" ± {standard_error:.1}") };
            (mean != 0.0).then(|| format!("{} ({mean:+.1}{error})", self.network().name_or_id(response.element)))
        };
        let listed = Vec::from_iter(self.responses(state).into_iter().take(MAX_NAMED_CHANGES).filter_map(describe));
        if listed.is_empty() {
            return Some("No neuron's rate differs from the control.".to_owned());
        }
        Some(format!("Largest changes from the control, in Hz: {}.", listed.join(", ")))
    }
}

impl Analysis for NetworkSetup {
    fn chart(&self, index: usize, state: &State, series: &Series, params: &Params) -> Vec<Trace> {
        let chart = Chart::ALL[index];
        vec![Trace { label: "", style: chart.style(), points: chart.points(&self.experiment, state, series, params) }]
    }

    fn readings(&self, state: &State, _: &Params, real_time_ratio: Option<f64>) -> Vec<String> {
        let totals = Totals::new(&self.experiment, state);
        let mut lines = vec![format!("Spike hash {} at {:.3} s", totals.spike_hash(), state.time)];
        if let Some(ratio) = real_time_ratio
            && state.step > 0
        {
            let events_per_second = ratio * totals.synaptic_events as f64 / state.time;
            lines.push(format!("{} synaptic events a second", format_rough_count(events_per_second)));
        }
        lines
    }

    fn verdict(&self, state: &State, params: &Params) -> Verdict {
        let mut verdict = Verdict { finding: self.largest_changes(state), ..Verdict::default() };
        let clamped = clamps(&self.experiment, state).into_iter().filter(|clamps| *clamps > 0).count();
        if clamped > 0 {
            verdict.warnings.push(format!(
                "{clamped} neurons have met the limit of -250 mV, or that of a current or a conductance, and lost input; \
                 lower the weights"
            ));
        }
        verdict.warnings.extend(self.dying_out_warning(state, params));
        verdict
    }

    fn automatic_value(&self, key: &str, _: &Params) -> Option<f64> {
        (key == ETA.key()).then_some(self.experiment.design.automatic_eta)
    }
}
