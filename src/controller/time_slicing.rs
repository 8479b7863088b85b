//! Keeping drawing out of the timings, where it would otherwise be timed with the steps.
//!
//! A batch that the wall clock times must not queue behind a frame. A software adapter also draws on the cores that
//! step, so there drawing and stepping take turns.

use std::time::{Duration, Instant};

use crate::gpu::{Gpu, Pending};

/// How long batches are started for after a software adapter has drawn.
const STEPPING_SLICE: Duration = Duration::from_millis(55);

#[derive(Default)]
pub(super) struct TimeSlicer {
    /// A fence that is ready once the last frame has been drawn.
    drawing: Option<Pending<()>>,
    /// Whether stepping has to stop after each slice, to leave the cores to the next frame.
    shares_cores: bool,
    /// When the last frame was finished.
    drawn_at: Option<Instant>,
}

impl TimeSlicer {
    /// Holds back the steps until the frame that has just been submitted to `gpu` is finished.
    pub fn hold_steps_until_drawn(&mut self, gpu: &Gpu, shares_cores: bool) {
        self.drawing.get_or_insert_with(|| gpu.fence());
        self.shares_cores = shares_cores;
    }

    /// Looks at the frame that is being drawn, and returns whether it has just been finished.
    pub fn poll(&mut self) -> bool {
        let is_finished = self.drawing.as_ref().is_some_and(Pending::is_ready);
        if is_finished {
            self.drawing = None;
            self.drawn_at = Some(Instant::now());
        }
        is_finished
    }

    pub fn is_drawing(&self) -> bool {
        self.drawing.is_some()
    }

    /// Whether it is the turn of the steps.
    pub fn lets_step(&self) -> bool {
        let is_slice_over = self.shares_cores && self.drawn_at.is_some_and(|drawn| drawn.elapsed() > STEPPING_SLICE);
        !self.is_drawing() && !is_slice_over
    }
}
