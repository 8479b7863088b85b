//! One figure held against a published, exact or independent value.

use std::ops::RangeInclusive;

use crate::model::State;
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
    /// Where the expected value comes from.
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

    /// The check that two states are equal bit for bit.
    pub fn same_bits(backend: Backend, serial: &State, other: &State) -> Self {
        let words = serial.arrays.values().flatten().zip(other.arrays.values().flatten());
        let differing = words.filter(|(a, b)| a != b).count()
            + serial.words().abs_diff(other.words())
            + usize::from(serial.step != other.step);
        Self::error("words that differ from serial", backend, differing as f64, 0.0, "the serial backend")
    }

    /// How far above the expected value a figure still passes.
    pub fn tolerance(&self) -> f64 {
        self.allowed.end() - self.expected
    }

    pub fn passed(&self) -> bool {
        self.allowed.contains(&self.measured)
    }
}

/// The largest magnitude among `errors`. It is NaN if any is, or if there is none, so that its check fails.
pub fn largest_error(errors: impl Iterator<Item = f64>) -> f64 {
    errors.map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN)
}
