//! When a run's recording takes its frames: evenly in simulated time, so that the speed of the machine does not matter.

use anyhow::Result;

use super::headless_run::HeadlessRun;
use crate::cli::args::PictureArgs;
use crate::cli::pictures::PictureWriter;
use crate::model::Goal;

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
