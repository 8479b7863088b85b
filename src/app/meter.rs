//! Averaging where the window's frames spend their time.

use std::time::{Duration, Instant};

use crate::run::Run;
use crate::ui::FrameSplit;

/// The figures change this often, which is slow enough to read.
const PERIOD: Duration = Duration::from_millis(500);

pub struct Meter {
    pub split: FrameSplit,
    since: Instant,
    frames: u32,
    transfer: Duration,
    /// The run's total stepping time at the period's start.
    stepped_before: f64,
}

impl Meter {
    pub fn new() -> Self {
        Self {
            split: FrameSplit::default(),
            since: Instant::now(),
            frames: 0,
            transfer: Duration::ZERO,
            stepped_before: 0.0,
        }
    }

    pub fn record_draw(&mut self, draw_time: Duration) {
        const SMOOTHING: f64 = 0.2;
        self.split.draw_ms += SMOOTHING * (1e3 * draw_time.as_secs_f64() - self.split.draw_ms);
    }

    pub fn record_frame(&mut self, run: &Run, upload_time: Duration) {
        self.frames += 1;
        self.transfer += run.frame_cost() + upload_time;
        let elapsed = self.since.elapsed();
        if elapsed >= PERIOD {
            let (frames, stepped) = (f64::from(self.frames), run.timings().total_seconds);
            let split = FrameSplit {
                frames_per_second: frames / elapsed.as_secs_f64(),
                // A new scene starts its total again.
                simulate_ms: 1e3 * (stepped - self.stepped_before).max(0.0) / frames,
                transfer_ms: 1e3 * self.transfer.as_secs_f64() / frames,
                draw_ms: self.split.draw_ms,
            };
            *self = Self { split, stepped_before: stepped, ..Self::new() };
        }
    }
}
