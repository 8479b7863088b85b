//! Holding a simulation against published and exact results.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{Batch, Goal, Params, Series, Setup, State, Task};
use crate::gpu::Gpu;
use crate::select::Backend;

/// Short enough that no submission of a validation case runs long, even on a software adapter.
const STEPS_PER_BATCH: u64 = 30;

/// One measured figure and the range in which it passes.
#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    pub backend: Backend,
    pub measured: f64,
    pub allowed: RangeInclusive<f64>,
    /// The ideal value, within `allowed`.
    pub expected: f64,
    pub source: &'static str,
}

impl Check {
    /// An error that should be zero and may reach `tolerance`.
    pub fn error(name: &str, backend: Backend, measured: f64, tolerance: f64, source: &'static str) -> Self {
        Self { name: name.to_owned(), backend, measured, allowed: -tolerance..=tolerance, expected: 0.0, source }
    }

    /// A figure that should lie in `allowed`.
    pub fn within(
        name: &str,
        backend: Backend,
        measured: f64,
        allowed: RangeInclusive<f64>,
        source: &'static str,
    ) -> Self {
        Self {
            name: name.to_owned(),
            backend,
            measured,
            expected: allowed.start().midpoint(*allowed.end()),
            allowed,
            source,
        }
    }

    /// Whether two states are equal bit for bit.
    pub fn same_bits(backend: Backend, serial: &State, other: &State) -> Self {
        let words = serial.arrays.values().flatten().zip(other.arrays.values().flatten());
        let differing = words.filter(|(a, b)| a != b).count()
            + serial.words().abs_diff(other.words())
            + usize::from(serial.step != other.step);
        Self::error("words that differ from serial", backend, differing as f64, 0.0, "the serial backend")
    }

    pub fn tolerance(&self) -> f64 {
        self.allowed.end() - self.expected
    }

    pub fn passed(&self) -> bool {
        self.allowed.contains(&self.measured)
    }
}

/// The largest in size. It is NaN if any is, or if there is none, so that its check fails.
pub fn largest_error(errors: impl Iterator<Item = f64>) -> f64 {
    errors.map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN)
}

/// A named set of checks.
pub struct Case {
    pub name: &'static str,
    pub run: fn(&Lab) -> Result<Vec<Check>>,
    /// Whether it uses [`Lab::input`].
    pub takes_input: bool,
}

impl Case {
    /// One that takes no input file.
    pub const fn new(name: &'static str, run: fn(&Lab) -> Result<Vec<Check>>) -> Self {
        Self { name, run, takes_input: false }
    }
}

/// What a case runs on. Its methods block.
#[derive(Clone, Copy)]
pub struct Lab<'a> {
    pub gpu: Option<&'a Gpu>,
    /// The backends whose physics is checked. Agreement with serial is checked on all that exist.
    pub backends: &'a [Backend],
    /// A file for the cases that take one, in place of their built-in input.
    pub input: Option<&'a Path>,
    /// A folder of other people's measurements, which the project does not ship.
    pub data: Option<&'a Path>,
}

impl Lab<'_> {
    /// Whether the GPU exists and can step `setup`.
    pub fn has_gpu_for(&self, setup: &dyn Setup) -> bool {
        self.gpu.is_some_and(|gpu| setup.gpu_obstacle(gpu).is_none())
    }

    /// The checks of each backend whose physics is asked for.
    pub fn on_each(&self, checks: impl Fn(Backend) -> Result<Vec<Check>>) -> Result<Vec<Check>> {
        Ok(self.backends.iter().map(|&backend| checks(backend)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Steps `setup` from `state` to `goal`.
    pub fn run(
        &self,
        setup: &Arc<dyn Setup>,
        params: &Params,
        state: &State,
        backend: Backend,
        goal: Goal,
    ) -> Result<(State, Series)> {
        let mut stepper = match backend {
            Backend::Gpu => {
                let gpu = self.gpu.context("there is no GPU adapter")?;
                if let Some(obstacle) = setup.gpu_obstacle(gpu) {
                    bail!("the GPU cannot run this case: {obstacle}");
                }
                gpu.guarded(|| Arc::clone(setup).gpu_stepper(gpu, state, params))?
            }
            _ => Arc::clone(setup).cpu_stepper(backend, state, params),
        };
        while let Some(part) = stepper.prepare(&Task::default()) {
            part.wait()?;
        }
        let (mut step, mut time, mut series) = (state.step, state.time, Series::default());
        while !goal.is_reached(step, time) {
            let steps =
                goal.steps.map_or(u64::MAX, |last| last - step).min(STEPS_PER_BATCH).min(stepper.largest_batch(false));
            let batch = Batch { stop_time: goal.stop_time(), ..Batch::of(step, steps) };
            let report = stepper.advance(&batch, &Task::default()).wait()?;
            if let Some(fault) = report.fault {
                bail!("{fault}");
            }
            (step, time) = (report.step, report.time);
            series.extend(report.rows);
            if report.is_solved {
                break;
            }
        }
        Ok((stepper.state().wait()?, series))
    }
}

#[cfg(test)]
impl Lab<'_> {
    pub const CPU: Lab<'static> = Lab { gpu: None, backends: &[Backend::Parallel], input: None, data: None };

    /// A lab that checks the physics on `gpu`.
    pub fn on(gpu: &Gpu) -> Lab<'_> {
        Lab { gpu: Some(gpu), backends: &[Backend::Gpu], input: None, data: None }
    }

    /// Runs a case, and fails the test on any miss.
    pub fn assert_passes(&self, case: fn(&Lab) -> Result<Vec<Check>>) {
        let checks = case(self).unwrap();
        assert!(!checks.is_empty());
        assert!(checks.iter().all(Check::passed), "{:?}: {checks:#?}", self.input);
    }
}
