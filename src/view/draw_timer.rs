//! Timing a drawing: on the device's clock if it has one, and otherwise between bounds from the wall clock.

use std::time::{Duration, Instant};

use crate::gpu::{Gpu, Pending, Work};

/// How long the device took over a drawing. The bounds are equal where it has timestamps.
#[derive(Clone, Copy, Debug)]
pub struct DrawTime {
    pub at_least: Duration,
    pub at_most: Duration,
}

impl DrawTime {
    pub fn exact(time: Duration) -> Self {
        Self { at_least: time, at_most: time }
    }
}

/// A drawing that has been submitted. Without timestamps, its bounds are as close as the calls of [`Self::poll`].
pub(super) struct DrawTimer {
    /// Without timestamps, the work that is ahead of the drawing in the queue, until that is seen to have finished.
    work_ahead: Option<Pending<()>>,
    drawing: Pending<()>,
    /// The drawing cannot have begun before this.
    earliest_start: Instant,
    /// The drawing had begun by this time, once `work_ahead` is gone.
    latest_start: Instant,
    /// The longest that the drawing has been seen to run.
    seen_running: Duration,
}

impl DrawTimer {
    pub fn submit(gpu: &Gpu, work: Work) -> Self {
        let work_ahead = (!gpu.has_timestamps()).then(|| gpu.fence());
        let now = Instant::now();
        let drawing = work.submit_and_read([], |[]| ());
        Self { work_ahead, drawing, earliest_start: now, latest_start: Instant::now(), seen_running: Duration::ZERO }
    }

    /// Whether the drawing has finished.
    pub fn poll(&mut self) -> bool {
        let now = Instant::now();
        if let Some(work_ahead) = &self.work_ahead {
            if !work_ahead.is_ready() {
                self.earliest_start = now;
                return false;
            }
            self.work_ahead = None;
            self.latest_start = Instant::now();
        }

        let is_finished = self.drawing.is_ready();
        if !is_finished {
            self.seen_running = now.saturating_duration_since(self.latest_start);
        }
        is_finished
    }

    /// Blocks until the drawing has finished. `None` if it failed.
    pub fn wait(self) -> Option<DrawTime> {
        let ((), device_time) = self.drawing.wait_timed().ok()?;
        let bounds = DrawTime { at_least: self.seen_running, at_most: self.earliest_start.elapsed() };
        Some(device_time.map_or(bounds, DrawTime::exact))
    }
}
