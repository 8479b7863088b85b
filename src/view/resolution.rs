//! Choosing how many pixels to draw the scene with, from how long drawing takes.

use std::time::Duration;

use crate::gpu::AdapterClass;

/// Scene pixels for each pixel of the view, along one axis. Each step about doubles the work.
const SCALES: [f32; 5] = [0.5, 0.7, 1.0, 1.4, 2.0];
const NATIVE: usize = 2;
/// Drawing may take this long: half of a frame at 30 a second, or more where the adapter is software.
const BUDGET: Duration = Duration::from_millis(16);
const SOFTWARE_BUDGET: Duration = Duration::from_millis(70);
/// A step up needs this much room, so that it is not undone at once.
const HEADROOM: u32 = 3;
/// So many drawings in a row must ask for the same change.
const PATIENCE: i32 = 8;

pub struct Resolution {
    level: usize,
    highest: usize,
    budget: Duration,
    /// Positive for fast drawings in a row, negative for slow ones.
    streak: i32,
}

impl Resolution {
    /// For a picture that has no deadline.
    pub const BEST_SCALE: f32 = SCALES[SCALES.len() - 1];

    pub fn new(class: AdapterClass) -> Self {
        // A software adapter draws with the cores that the simulation needs, so it never supersamples.
        let (highest, budget) =
            if class == AdapterClass::Software { (NATIVE, SOFTWARE_BUDGET) } else { (SCALES.len() - 1, BUDGET) };
        Self { level: NATIVE, highest, budget, streak: 0 }
    }

    pub fn scale(&self) -> f32 {
        SCALES[self.level]
    }

    pub fn record(&mut self, draw_time: Duration) {
        self.streak = match draw_time {
            slow if slow > self.budget => self.streak.min(0) - 1,
            fast if fast * HEADROOM < self.budget => self.streak.max(0) + 1,
            _ => 0,
        };
        if self.streak.abs() == PATIENCE {
            self.level = self.level.saturating_add_signed(self.streak.signum() as isize).min(self.highest);
            self.streak = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_settles_on_a_scale_that_fits_the_budget() {
        for (ms_at_native, expected) in [(1.0, 2.0), (4.0, 1.4), (10.0, 1.0), (25.0, 0.7), (500.0, 0.5)] {
            let mut resolution = Resolution::new(AdapterClass::Integrated);
            for _ in 0..100 {
                resolution.record(Duration::from_secs_f32(ms_at_native * 1e-3 * resolution.scale().powi(2)));
            }
            assert_eq!(resolution.scale(), expected, "{ms_at_native} ms");
        }
    }
}
