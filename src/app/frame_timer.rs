//! Averages how the window's frames divide their time between simulating, transferring and drawing.

use std::time::{Duration, Instant};

use crate::run::Run;
use crate::ui::FrameSplit;

/// The averages are taken over this period, so that they change slowly enough to read.
const AVERAGING_PERIOD: Duration = Duration::from_millis(500);
/// The weight of the newest sample in the exponential moving average of the time to draw.
const DRAW_TIME_SMOOTHING: f64 = 0.2;

pub struct FrameTimer {
    /// The averages over the last complete period.
    pub split: FrameSplit,
    period_start: Instant,
    frame_count: u32,
    /// The time spent in this period on fetching frames from the run and uploading them.
    transfer_time: Duration,
    /// The run's total stepping time at the period's start.
    stepping_seconds_at_start: f64,
}

impl FrameTimer {
    pub fn new() -> Self {
        Self {
            split: FrameSplit::default(),
            period_start: Instant::now(),
            frame_count: 0,
            transfer_time: Duration::ZERO,
            stepping_seconds_at_start: 0.0,
        }
    }

    pub fn record_draw(&mut self, draw_time: Duration) {
        self.split.draw_ms += DRAW_TIME_SMOOTHING * (1e3 * draw_time.as_secs_f64() - self.split.draw_ms);
    }

    /// Counts one frame. At the end of a period, updates the averages and starts the next period.
    pub fn record_frame(&mut self, run: &Run, upload_time: Duration) {
        self.frame_count += 1;
        self.transfer_time += run.frame_cost() + upload_time;
        let elapsed = self.period_start.elapsed();
        if elapsed < AVERAGING_PERIOD {
            return;
        }

        let frames = f64::from(self.frame_count);
        let stepping_seconds = run.timings().total_seconds;
        let split = FrameSplit {
            frames_per_second: frames / elapsed.as_secs_f64(),
            // A new scene starts its total again, which would make the difference negative.
            simulate_ms: 1e3 * (stepping_seconds - self.stepping_seconds_at_start).max(0.0) / frames,
            transfer_ms: 1e3 * self.transfer_time.as_secs_f64() / frames,
            draw_ms: self.split.draw_ms,
        };
        *self = Self { split, stepping_seconds_at_start: stepping_seconds, ..Self::new() };
    }
}
