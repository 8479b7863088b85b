//! The runner's side of timing a copy of the run: comparisons and surveys, and when they need the machine to themselves.

use super::advisor::Advisor;
use super::stopwatch::Timing;
use super::{Comparison, Plan, Runner, Survey};
use crate::select::{Backend, Estimate, Source};

impl Runner {
    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref()
    }

    pub fn survey(&self) -> Option<&Survey> {
        self.survey.as_ref()
    }

    /// Whether the run waits for a comparison or a survey.
    pub fn is_studying(&self) -> bool {
        self.wants_comparison
            || self.comparison().is_some_and(|comparison| !comparison.is_done())
            || self.survey().is_some_and(|survey| !survey.is_done())
    }

    pub(super) fn is_probing(&self) -> bool {
        self.advisor.as_ref().is_some_and(Advisor::holds_the_run)
    }

    /// Whether drawing now would disturb a timing.
    pub fn wants_quiet(&self) -> bool {
        let uses_cores = self.is_probing() || self.is_stepping() || self.turns.is_drawing() && self.is_playing();
        self.is_studying() || uses_cores && self.machine.has_software_adapter()
    }

    /// Whether a batch is being timed until [`Self::update`] sees its end, so that it should be called at once.
    pub fn is_in_a_hurry(&self) -> bool {
        let probed = self.advisor.as_ref().and_then(Advisor::timed_trial).map(|trial| &trial.engine);
        let surveyed = self.survey().and_then(Survey::trial).or(self.comparison().and_then(Comparison::trial));
        let mut engines =
            self.run().map(|run| &run.engine).into_iter().chain(probed).chain(surveyed.map(|trial| &trial.engine));
        engines.any(|engine| engine.timing() == Timing::RoundTrip && !engine.is_idle())
    }

    pub(super) fn update_studies(&mut self) {
        // What is still in flight would be timed with them.
        let Some(run) = self.run.as_mut().filter(|run| run.engine.is_idle() && !self.turns.is_drawing()) else {
            return;
        };
        if std::mem::take(&mut self.wants_comparison) {
            let goal = run.snapshot().comparison_goal();
            let comparison = Comparison::new(&self.machine, run.snapshot(), Backend::ALL, Plan::Reach(goal));
            self.comparison = Some(comparison.in_detail(self.playback.stepping).watched());
        }
        if let Some(comparison) = &mut self.comparison {
            let known = comparison.outcomes().len();
            comparison.poll();
            for outcome in &comparison.outcomes()[known..] {
                let Some(ms) = outcome.ms_per_step else { continue };
                run.timings.record_probe(outcome.backend, run.age(), ms);
                run.auto.estimates[outcome.backend as usize] =
                    Some(Estimate { seconds: ms / 1e3, source: Source::Probe, at: run.age() });
            }
        }
        if let Some(survey) = self.survey.as_mut().filter(|survey| !survey.is_done()) {
            survey.poll(&mut self.profile);
        }
    }
}
