//! The comparison or the size sweep that the user has asked for. The run waits while either is underway.

use crate::auto_tuner::AutoTuner;
use crate::benchmark::{Benchmark, Comparison, SizeSweep};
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
}

impl ActiveBenchmark {
    pub fn comparison(&self) -> Option<&Comparison> {
        if let Self::Comparison(comparison) = self { Some(comparison) } else { None }
    }

    pub fn size_sweep(&self) -> Option<&SizeSweep> {
        if let Self::SizeSweep(sweep) = self { Some(sweep) } else { None }
    }

    pub fn close_comparison(&mut self) {
        if matches!(self, Self::ComparisonRequested | Self::Comparison(_)) {
            *self = Self::None;
        }
    }

    pub fn close_size_sweep(&mut self) {
        if matches!(self, Self::SizeSweep(_)) {
            *self = Self::None;
        }
    }

    pub fn is_underway(&self) -> bool {
        match self {
            Self::None => false,
            Self::ComparisonRequested => true,
            Self::Comparison(comparison) => !comparison.is_done(),
            Self::SizeSweep(sweep) => !sweep.is_done(),
        }
    }

    /// The copy of a run that is being timed.
    pub fn timed_run(&self) -> Option<&Run> {
        let benchmark = match self {
            Self::None | Self::ComparisonRequested => None,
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
        match self {
            Self::None | Self::ComparisonRequested => {}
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
            Self::None | Self::ComparisonRequested => crate::run::sleep_briefly(),
            Self::Comparison(comparison) => comparison.sleep(),
            Self::SizeSweep(sweep) => sweep.sleep(),
        }
    }
}
