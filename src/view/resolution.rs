//! Choosing how many pixels to draw the scene with, from how long drawing takes.

use std::time::Duration;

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

    /// Takes account of one drawing's time, which may change the scale by one step.
    pub fn record(&mut self, draw_time: Duration) {
        self.streak = if draw_time > self.budget {
            self.streak.min(0) - 1
        } else if draw_time * HEADROOM < self.budget {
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
                resolution.record(Duration::from_secs_f32(ms_at_native * 1e-3 * resolution.scale().powi(2)));
            }
            assert_eq!(resolution.scale(), expected, "{ms_at_native} ms");
        }
    }
}
