//! Keeping every submission far below the time after which a driver resets the device, about two seconds on Windows.
//!
//! Each command has a *reference time*: what it takes on one known GPU, an NVIDIA H200. Multiplied by this device's
//! *slowdown*, that is the command's expected time, and [`Work`](super::Work) ends a submission before those add up to
//! too much. A run measures the slowdown with every batch. Until then the device is taken for the slowest of its class.

use std::cell::Cell;

use super::{AdapterClass, Gpu};

/// The time that a submission is expected to take at most. It leaves room for an estimate that is ten times too low.
const MAX_EXPECTED_NANOS: f64 = 0.2e9;
/// The time that a submission may take on the slowest device of its class, in the worst case of all its commands.
const MAX_WORST_CASE_NANOS: f64 = 1e9;
/// Metal counts a device as lost once 4,096 command buffers wait to be submitted, and wgpu makes up to three for a pass.
const MAX_PASSES: u32 = 256;

thread_local! {
    static MEASURED_SLOWDOWN: Cell<Option<f64>> = const { Cell::new(None) };
}

/// How long something takes on the reference GPU.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReferenceTime {
    pub typical_nanos: f64,
    /// The bound for work that can grow all at once, as spikes can, so that no measurement foretells it. Otherwise 0.
    pub worst_case_nanos: f64,
}

impl ReferenceTime {
    pub const fn nanos(typical_nanos: f64) -> Self {
        Self { typical_nanos, worst_case_nanos: 0.0 }
    }

    pub fn times(self, factor: f64) -> Self {
        Self { typical_nanos: factor * self.typical_nanos, worst_case_nanos: factor * self.worst_case_nanos }
    }

    /// Whether the worst case alone is too much for one submission on the slowest device of `class`.
    pub fn can_stall(self, class: AdapterClass) -> bool {
        self.worst_case_nanos * max_slowdown(class) > MAX_WORST_CASE_NANOS
    }
}

/// How many times slower than the reference the slowest device of `class` is, by the ratio of memory bandwidths: 3,940 GB/s
/// against the 48 of a GeForce GT 1030, and the 20 of a laptop with one channel of DDR4.
fn max_slowdown(class: AdapterClass) -> f64 {
    match class {
        AdapterClass::Discrete => 80.0,
        AdapterClass::Integrated | AdapterClass::Software => 200.0,
    }
}

/// Runs `record`. Work that it begins on this thread is divided for a device with this `slowdown`, if that is known.
pub fn with_slowdown<T>(slowdown: Option<f64>, record: impl FnOnce() -> T) -> T {
    let outer = MEASURED_SLOWDOWN.replace(slowdown);
    let value = record();
    MEASURED_SLOWDOWN.set(outer);
    value
}

impl Gpu {
    /// How many times its reference time the work that this thread records is expected to take.
    pub fn slowdown(&self) -> f64 {
        Budget::new(self.class()).slowdown
    }
}

/// How full the submission that is being recorded is.
pub(super) struct Budget {
    slowdown: f64,
    max_slowdown: f64,
    /// The sum of the loads so far.
    spent: f64,
    passes: u32,
}

impl Budget {
    pub fn new(class: AdapterClass) -> Self {
        let max_slowdown = max_slowdown(class);
        Self { slowdown: MEASURED_SLOWDOWN.get().unwrap_or(max_slowdown), max_slowdown, spent: 0.0, passes: 0 }
    }

    /// How many submissions a command of this `time` fills.
    fn load(&self, time: ReferenceTime) -> f64 {
        let expected = time.typical_nanos * self.slowdown / MAX_EXPECTED_NANOS;
        let worst_case = time.worst_case_nanos * self.max_slowdown / MAX_WORST_CASE_NANOS;
        expected.max(worst_case)
    }

    /// The number of equal parts that a command must be cut into, so that each fits in a submission.
    pub fn parts_for(&self, time: ReferenceTime) -> usize {
        (self.load(time).ceil() as usize).max(1)
    }

    /// Whether a command can join the present submission. An empty one takes anything.
    pub fn has_room_for(&self, time: ReferenceTime) -> bool {
        self.passes < MAX_PASSES && (self.spent == 0.0 || self.spent + self.load(time) <= 1.0)
    }

    pub fn spend(&mut self, time: ReferenceTime) {
        self.spent += self.load(time);
    }

    pub fn count_pass(&mut self) {
        self.passes += 1;
    }

    pub fn begin_submission(&mut self) {
        self.spent = 0.0;
        self.passes = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measurement_replaces_the_guess_but_never_lowers_a_worst_case() {
        let parts = |slowdown, time| with_slowdown(slowdown, || Budget::new(AdapterClass::Integrated).parts_for(time));
        let ten_ms = ReferenceTime::nanos(1e7);
        // Two seconds by the guess, and then 10 ms or 20 s as measured.
        assert_eq!([None, Some(1.0), Some(2000.0)].map(|slowdown| parts(slowdown, ten_ms)), [10, 1, 100]);
        assert_eq!(parts(Some(1.0), ReferenceTime { worst_case_nanos: 2e7, ..ten_ms }), 4);
    }
}
