//! Holding the device's timestamps against the wall clock.
//!
//! Metal can leave a timestamp at zero, or at the value that an earlier submission wrote. A device that does this is
//! timed by the wall clock from then on, like one that has no timestamps.

use std::time::Duration;

use super::Gpu;
use super::timer::{Timer, TimestampPair};
use crate::error::lock;

/// The two clocks may differ in rate by this factor, since some drivers only estimate the length of a tick.
const MAX_RATE_RATIO: f64 = 1.1;
/// A clock may give one bad reading for this many good ones, since even a sound one wraps round or stops in sleep.
const GOOD_READINGS_PER_BAD: u64 = 100;

/// The timestamps round one piece of work, and what the host knows of it.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub pair: TimestampPair,
    pub nanoseconds_per_tick: f32,
    /// The last timestamp that had been read before the work was submitted.
    pub latest_tick: u64,
    /// The time from before the work was submitted until it was seen to have finished.
    pub wall_time: Duration,
}

impl Reading {
    fn is_possible(self) -> bool {
        let [start, end] = self.pair;
        let seconds = 1e-9 * end.saturating_sub(start) as f64 * f64::from(self.nanoseconds_per_tick);
        start > self.latest_tick && end >= start && seconds <= MAX_RATE_RATIO * self.wall_time.as_secs_f64()
    }
}

/// The record of one device's timestamps.
#[derive(Default)]
pub(super) struct ClockCheck {
    latest_tick: u64,
    good_count: u64,
    bad_count: u64,
    has_failed: bool,
}

impl ClockCheck {
    /// Records `reading`, and returns whether it can be believed.
    pub fn accept(&mut self, reading: Reading) -> bool {
        if reading.is_possible() {
            self.good_count += 1;
            self.latest_tick = self.latest_tick.max(reading.pair[1]);
            return !self.has_failed;
        }

        // The clock may have started again from zero.
        self.latest_tick = 0;
        self.bad_count += 1;
        if !self.has_failed && self.bad_count * GOOD_READINGS_PER_BAD > self.good_count {
            self.has_failed = true;
            log::info!("the GPU's timestamps disagree with the wall clock, which times its work from now on");
        }
        false
    }
}

impl Gpu {
    /// The timer that all work shares, unless the device has no timestamps or has written impossible ones.
    pub(super) fn trusted_timer(&self) -> Option<Timer> {
        self.timer.clone().filter(|_| !lock(&self.clock_check).has_failed)
    }

    /// Whether work is timed on the device's own clock.
    pub fn has_timestamps(&self) -> bool {
        self.timer.is_some() && !lock(&self.clock_check).has_failed
    }

    pub(super) fn latest_tick(&self) -> u64 {
        lock(&self.clock_check).latest_tick
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether each pair is believed, when its work took 1 ms by the wall clock and a tick is 1 µs.
    fn verdicts(pairs: impl IntoIterator<Item = TimestampPair>) -> Vec<bool> {
        let mut check = ClockCheck::default();
        let wall_time = Duration::from_millis(1);
        let accept =
            |pair| check.accept(Reading { pair, nanoseconds_per_tick: 1e3, latest_tick: check.latest_tick, wall_time });
        pairs.into_iter().map(accept).collect()
    }

    #[test]
    fn a_stale_timestamp_of_any_kind_ends_the_trust() {
        let first = [1000, 1900];
        let next = [5000, 5900];
        for stale in [first, [1000, 3900], [3000, 1900], [0, 0], [3000, 4500]] {
            assert_eq!(verdicts([first, stale, next]), [true, false, false], "{stale:?}");
        }
    }

    #[test]
    fn timestamps_that_always_lag_by_one_submission_are_never_believed() {
        assert_eq!(verdicts([[0, 0], [1000, 1900], [3000, 3900]]), [false; 3]);
    }

    #[test]
    fn a_clock_that_wraps_round_loses_only_one_reading() {
        let lap = || (1..=200).map(|index| [1000 * index, 1000 * index + 900]);
        assert_eq!(verdicts(lap().chain(lap())).iter().filter(|&&is_believed| !is_believed).count(), 1);
    }
}
