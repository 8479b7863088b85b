//! Averages how the window's frames divide their time between simulating, transferring and drawing.

use std::time::{Duration, Instant};

use crate::controller::Controller;
use crate::race::Lane;
use crate::ui::{FrameHistory, FrameSplit};

/// The averages are taken over this period, so that they change slowly enough to read.
const AVERAGING_PERIOD: Duration = Duration::from_millis(500);
/// The weight of the newest sample in the exponential moving average of the time to draw.
const DRAW_TIME_SMOOTHING: f64 = 0.2;

/// The frames that are being averaged.
struct Period {
    start: Instant,
    frame_count: u32,
    /// The time spent on fetching frames from the runs and uploading them.
    transfer_time: Duration,
    stepping_seconds_at_start: f64,
    /// The controller's generation, and whether it races. The total of the stepping time starts again with either.
    subject: (u64, bool),
}

#[derive(Default)]
pub struct FrameTimer {
    history: FrameHistory,
    /// `None` while nothing plays.
    period: Option<Period>,
    draw_ms: f64,
}

/// The time that the controller's run has spent on steps, or all the lanes of its race.
fn stepping_seconds(controller: &Controller) -> f64 {
    match controller.race() {
        Some(race) => race.lanes().iter().map(Lane::compute_seconds).sum(),
        None => controller.run().map_or(0.0, |run| run.timings().total_seconds),
    }
}

impl FrameTimer {
    pub fn history(&self) -> &FrameHistory {
        &self.history
    }

    pub fn record_draw(&mut self, draw_time: Duration) {
        self.draw_ms += DRAW_TIME_SMOOTHING * (1e3 * draw_time.as_secs_f64() - self.draw_ms);
    }

    /// Counts one frame, if something plays. At the end of a period, adds its averages to the history.
    pub fn record_frame(&mut self, controller: &Controller, transfer_time: Duration) {
        let subject = (controller.generation(), controller.race().is_some());
        let is_playing = controller.is_playing() && !controller.is_benchmarking();
        if let Some(period) = self.period.as_mut().filter(|period| is_playing && period.subject == subject) {
            period.frame_count += 1;
            period.transfer_time += transfer_time;
            let elapsed = period.start.elapsed();
            if elapsed < AVERAGING_PERIOD {
                return;
            }

            let ms_per_frame = |seconds: f64| 1e3 * seconds / f64::from(period.frame_count);
            let split = FrameSplit {
                whole_ms: ms_per_frame(elapsed.as_secs_f64()),
                // A race that starts again also starts its total again.
                simulate_ms: ms_per_frame(stepping_seconds(controller) - period.stepping_seconds_at_start).max(0.0),
                transfer_ms: ms_per_frame(period.transfer_time.as_secs_f64()),
                draw_ms: self.draw_ms,
            };
            self.history.push(elapsed.as_secs_f64(), split);
        }

        self.period = is_playing.then(|| Period {
            start: Instant::now(),
            frame_count: 0,
            transfer_time: Duration::ZERO,
            stepping_seconds_at_start: stepping_seconds(controller),
            subject,
        });
    }
}
