//! The comparison, size sweep or explanation that the user has asked for. The run waits while one is underway.

use crate::auto_tuner::AutoTuner;
use crate::benchmark::{Benchmark, Comparison, Explainer, SizeSweep, SweepPurpose};
use crate::run::{Run, Stepping};
use crate::select::Backend;

/// There is one at most. It stays once it is done, until the user closes it.
#[derive(Default)]
pub(super) enum ActiveBenchmark {
    #[default]
    None,
    /// A comparison will start once the run's present state has arrived.
    ComparisonRequested,
    Comparison(Box<Comparison>),
    SizeSweep(Box<SizeSweep>),
    /// An explanation will start once the run's present state has arrived.
    ExplanationRequested,
    Explanation(Box<Explainer>),
}

impl ActiveBenchmark {
    pub fn comparison(&self) -> Option<&Comparison> {
        if let Self::Comparison(comparison) = self { Some(comparison) } else { None }
    }

    pub fn size_sweep(&self) -> Option<&SizeSweep> {
        if let Self::SizeSweep(sweep) = self { Some(sweep) } else { None }
    }

    pub fn explainer(&self) -> Option<&Explainer> {
        if let Self::Explanation(explainer) = self { Some(explainer) } else { None }
    }

    /// Closes what is about the running scene, which has been replaced. Most size sweeps are of the machine, and stay.
    pub fn close_if_of_scene(&mut self) {
        if self.size_sweep().is_none_or(|sweep| sweep.purpose() == SweepPurpose::Crossover) {
            *self = Self::None;
        }
    }

    pub fn is_underway(&self) -> bool {
        match self {
            Self::None => false,
            Self::ComparisonRequested | Self::ExplanationRequested => true,
            Self::Explanation(explainer) => !explainer.is_done(),
            Self::Comparison(comparison) => !comparison.is_done(),
            Self::SizeSweep(sweep) => !sweep.is_done(),
        }
    }

    /// Whether the wall clock is timing work on the GPU until [`Self::poll`] sees its end.
    pub fn needs_prompt_polls(&self) -> bool {
        let is_round_trip = self.timed_run().is_some_and(|run| run.is_timed_by_round_trip() && !run.is_idle());
        is_round_trip
            || self.explainer().is_some_and(Explainer::is_timing_overheads)
            || self.size_sweep().is_some_and(SizeSweep::is_timing_overheads)
    }

    /// The copy of a run that is being timed.
    fn timed_run(&self) -> Option<&Run> {
        let benchmark = match self {
            Self::None | Self::ComparisonRequested | Self::ExplanationRequested => None,
            Self::Explanation(explainer) => explainer.benchmark(),
            Self::Comparison(comparison) => comparison.benchmark(),
            Self::SizeSweep(sweep) => sweep.benchmark(),
        };
        benchmark.map(Benchmark::run)
    }

    /// Moves the timing along, and tells `tuner` what it finds. `run` must be idle, or its batches would be timed too.
    pub fn poll(&mut self, run: &mut Run, tuner: &mut AutoTuner, stepping: Stepping) {
        if matches!(self, Self::ComparisonRequested) {
            let start = run.snapshot();
            let goal = start.comparison_goal();
            let comparison = Comparison::new(run.machine(), start, &Backend::ALL, goal);
            *self = Self::Comparison(Box::new(comparison.in_detail(stepping).watched()));
        }
        if matches!(self, Self::ExplanationRequested) {
            let explainer = Explainer::new(run.machine(), run.snapshot(), stepping, Explainer::DEFAULT_BUDGET);
            *self = Self::Explanation(Box::new(explainer.watched()));
        }
        match self {
            Self::None | Self::ComparisonRequested | Self::ExplanationRequested => {}
            Self::Explanation(explainer) => explainer.poll(),
            Self::Comparison(comparison) => {
                let known = comparison.results().len();
                comparison.poll();
                for result in &comparison.results()[known..] {
                    if let Some(ms_per_step) = result.ms_per_step {
                        tuner.record_comparison(run, result.backend, ms_per_step);
                    }
                }
            }
            Self::SizeSweep(sweep) => sweep.poll(tuner.profile_mut()),
        }
    }

    /// Sleeps until [`Self::poll`] may have something new.
    pub fn sleep(&self) {
        match self {
            Self::None | Self::ComparisonRequested | Self::ExplanationRequested => crate::run::sleep_briefly(),
            Self::Explanation(explainer) => explainer.sleep(),
            Self::Comparison(comparison) => comparison.sleep(),
            Self::SizeSweep(sweep) => sweep.sleep(),
        }
    }
}
