//! When a run is drawn on its way: evenly in simulated time, so that the speed of the machine does not matter.

use anyhow::Result;

use super::headless_run::HeadlessRun;
use crate::cli::args::PictureArgs;
use crate::cli::pictures::PictureWriter;
use crate::model::Goal;
use crate::view::foam_lead_in;

/// The frames of a recording.
pub struct FrameSchedule {
    first_frame_time: f64,
    /// The simulated seconds between frames.
    frame_time: f64,
}

impl FrameSchedule {
    /// The schedule from the present step of `headless` to its goal. Fails if that has too many frames.
    pub fn new(headless: &HeadlessRun, args: &PictureArgs) -> Result<Self> {
        let run = headless.run()?;
        Ok(Self { first_frame_time: run.time(), frame_time: args.frame_time(run, headless.goal)? })
    }

    /// Adds the frames that are due to the recording, and returns the simulated time of the next frame.
    ///
    /// A step that is longer than a frame fills several with one picture.
    pub fn record_due_frames(&self, pictures: &mut PictureWriter, headless: &mut HeadlessRun) -> Result<f64> {
        let now = headless.run()?.time();
        let time_of = |frame: u32| self.first_frame_time + f64::from(frame) * self.frame_time;
        let recorded = pictures.frame_count().unwrap_or(0);
        let due = (recorded..).take_while(|frame| Goal::time(time_of(*frame)).is_reached(0, now)).count() as u32;

        pictures.record(headless, due)?;
        Ok(time_of(recorded + due))
    }
}

/// The drawings just before a screenshot of a liquid, whose foam follows from where the flow has been.
pub struct LeadIn {
    /// The simulated times of those still to come, the latest first.
    times: Vec<f64>,
}

impl LeadIn {
    /// There are none unless `headless` has a liquid, and ends at a given time.
    pub fn new(headless: &HeadlessRun) -> Result<Self> {
        let run = headless.run()?;
        let mut times = Vec::new();
        if let Some(((interval, count), end)) = foam_lead_in(run.description()).zip(headless.goal.time) {
            times
                .extend((1..=count).map(|before| end - f64::from(before) * interval).filter(|time| *time > run.time()));
        }
        Ok(Self { times })
    }

    /// Makes the drawing that is due, if one is, and returns the simulated time of the next.
    pub fn draw_if_due(&mut self, pictures: &mut PictureWriter, headless: &mut HeadlessRun) -> Result<Option<f64>> {
        let now = headless.run()?.time();
        let count = self.times.len();
        self.times.retain(|time| !Goal::time(*time).is_reached(0, now));
        if self.times.len() < count {
            // A probe of another backend would be timed while the drawing takes the machine.
            headless.controller.tuner_mut().forbid_probes();
            pictures.lead_in(headless)?;
        }
        Ok(self.times.last().copied())
    }
}
