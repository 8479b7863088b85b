//! Choosing how many pixels to draw the scene with, from how long drawing takes.

use std::time::Duration;

use super::DrawTime;
use crate::gpu::AdapterClass;

/// Scene pixels for each pixel of the view, along one axis. Each step about doubles the work.
const SCALES: [f32; 5] = [0.5, 0.7, 1.0, 1.4, 2.0];
/// The index in `SCALES` at which the scene has the size of the view.
const NATIVE_LEVEL: usize = 2;
/// Drawing may take this long: half of a frame at 30 a second.
const BUDGET: Duration = Duration::from_millis(16);
/// Drawing may take this long on a software adapter.
const SOFTWARE_BUDGET: Duration = Duration::from_millis(70);
/// A step up needs a drawing to fit into the budget this many times, so that the step is not undone at once.
const HEADROOM: u32 = 3;
/// This many drawings in a row must be too slow, or fast enough, before the scale changes.
const STREAK_TO_CHANGE: i32 = 8;

/// Adapts the scale of a viewport so that drawing it stays within a time budget.
pub struct Resolution {
    /// An index into `SCALES`.
    level: usize,
    max_level: usize,
    budget: Duration,
    /// Positive for fast drawings in a row, negative for slow ones.
    streak: i32,
}

impl Resolution {
    /// The scale for a picture that has no deadline.
    pub const BEST_SCALE: f32 = SCALES[SCALES.len() - 1];

    pub fn new(class: AdapterClass) -> Self {
        // A software adapter draws with the cores that the simulation needs, so it never supersamples.
        let (max_level, budget) =
            if class == AdapterClass::Software { (NATIVE_LEVEL, SOFTWARE_BUDGET) } else { (SCALES.len() - 1, BUDGET) };
        Self { level: NATIVE_LEVEL, max_level, budget, streak: 0 }
    }

    pub fn scale(&self) -> f32 {
        SCALES[self.level]
    }

    /// Takes account of one drawing's time, which may change the scale by one step. Where the time is
    /// uncertain, the scale moves towards the view's own size.
    pub fn record(&mut self, DrawTime { at_least, at_most }: DrawTime) {
        let time_to_beat = if self.level < NATIVE_LEVEL { at_least } else { at_most };
        self.streak = if at_least > self.budget {
            self.streak.min(0) - 1
        } else if time_to_beat * HEADROOM < self.budget {
            self.streak.max(0) + 1
        } else {
            0
        };

        if self.streak.abs() == STREAK_TO_CHANGE {
            self.level = self.level.saturating_add_signed(self.streak.signum() as isize).min(self.max_level);
            self.streak = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_resolution_settles_on_a_scale_that_fits_the_budget() {
        for (ms_at_native, expected) in [(1.0, 2.0), (4.0, 1.4), (10.0, 1.0), (25.0, 0.7), (500.0, 0.5)] {
            let mut resolution = Resolution::new(AdapterClass::Integrated);
            for _ in 0..100 {
                let seconds = ms_at_native * 1e-3 * resolution.scale().powi(2);
                resolution.record(DrawTime::exact(Duration::from_secs_f32(seconds)));
            }
            assert_eq!(resolution.scale(), expected, "{ms_at_native} ms");
        }
    }

    #[test]
    fn a_quick_drawing_whose_end_is_seen_late_brings_the_scale_back_to_native() {
        let mut resolution = Resolution::new(AdapterClass::Integrated);
        let mut scale_after = |bounds_in_ms: [u64; 2]| {
            let [at_least, at_most] = bounds_in_ms.map(Duration::from_millis);
            for _ in 0..100 {
                resolution.record(DrawTime { at_least, at_most });
            }
            resolution.scale()
        };
        assert_eq!([scale_after([1, 40]), scale_after([30, 40]), scale_after([1, 40])], [1.0, 0.5, 1.0]);
    }
}
