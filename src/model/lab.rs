//! Holding a simulation against published and exact results.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;

use super::State;
use crate::gpu::Gpu;
use crate::select::Backend;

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

/// What a case runs on.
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
    /// The parallel backend is compared with serial on so many threads, however many cores there are.
    pub const COMPARED_THREADS: usize = 3;
    pub const CPU: Lab<'static> = Lab { gpu: None, backends: &[Backend::Parallel], input: None, data: None };

    /// The checks of each backend whose physics is asked for.
    pub fn on_each(&self, checks: impl Fn(Backend) -> Result<Vec<Check>>) -> Result<Vec<Check>> {
        Ok(self.backends.iter().map(|&backend| checks(backend)).collect::<Result<Vec<_>>>()?.concat())
    }
}

#[cfg(test)]
impl Lab<'_> {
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
