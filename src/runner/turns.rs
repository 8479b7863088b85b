//! Keeping drawing out of the timings, where it would otherwise be timed with the steps.
//!
//! A batch that the wall clock times must not queue behind a frame. A software adapter also draws on the cores that
//! step, so there the two take turns.

use std::time::{Duration, Instant};

use crate::gpu::{Gpu, Pending};

/// How long batches are started for after a software adapter has drawn.
const STEPPING_TURN: Duration = Duration::from_millis(55);

#[derive(Default)]
pub(super) struct Turns {
    /// Ready once the last frame has been drawn.
    drawing: Option<Pending<()>>,
    shares_cores: bool,
    /// When that was.
    drawn: Option<Instant>,
}

impl Turns {
    /// A frame has just been submitted to `gpu`.
    pub fn wait_for_drawing(&mut self, gpu: &Gpu, shares_cores: bool) {
        self.drawing.get_or_insert_with(|| gpu.fence());
        self.shares_cores = shares_cores;
    }

    /// Whether the frame has just been finished.
    pub fn update(&mut self) -> bool {
        let is_finished = self.drawing.take_if(|drawing| drawing.is_ready()).is_some();
        if is_finished {
            self.drawn = Some(Instant::now());
        }
        is_finished
    }

    pub fn is_drawing(&self) -> bool {
        self.drawing.is_some()
    }

    pub fn may_step(&self) -> bool {
        let is_over = self.shares_cores && self.drawn.is_some_and(|drawn| drawn.elapsed() > STEPPING_TURN);
        !self.is_drawing() && !is_over
    }
}
