//! Recording a video from the window: of whatever it shows until the user stops, or of a tour from start to end.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::AppState;
use crate::app::messages::report;
use crate::app::recorder::{Progress, Recorder, VideoOptions};
use crate::store::IfExists;

const FRAMES_PER_SECOND: u16 = 30;

pub(super) struct Recording {
    recorder: Recorder,
    /// A quick machine must not record faster than the user sees things happen.
    next_frame: Instant,
}

impl Recording {
    pub fn release_device(&mut self) {
        self.recorder.release_device();
    }
}

impl AppState {
    /// Starts to record to `path`, with the size and contents that pictures have.
    pub(super) fn start_recording(&mut self, path: PathBuf) -> Result<()> {
        ensure!(self.recording.is_none(), "a video is being recorded already; stop that first");
        let appearance = self.panels.appearance;
        let options = VideoOptions {
            path,
            size: appearance.picture_size.unwrap_or(self.frame_size),
            frames_per_second: FRAMES_PER_SECOND,
            omits_panels: appearance.picture_omits_panels,
            if_exists: IfExists::Keep,
        };
        self.recording =
            Some(Recording { recorder: Recorder::new(&self.canvas.gpu, options)?, next_frame: Instant::now() });
        Ok(())
    }

    /// Plays the running tour from its first stop to its last, and records that to `path`.
    pub(super) fn start_recording_tour(&mut self, path: PathBuf) -> Result<()> {
        ensure!(self.tour_player.is_touring(), "no tour is running; open one, or press T for the built-in one");
        self.start_recording(path)?;
        self.panels.presentation.is_on = true;
        self.tour_player.play_once(&mut self.controller);
        Ok(())
    }

    pub(super) fn stop_recording(&mut self) {
        self.tour_player.stop_advancing();
        if let Some(recording) = &mut self.recording {
            recording.recorder.stop();
        }
    }

    /// Moves the recording along, and reports it once it has ended.
    pub(super) fn update_recording(&mut self) {
        if self.tour_player.has_played_once() {
            self.stop_recording();
        }
        self.panels.notices.recorded = self.recording.as_ref().map(|recording| recording.recorder.length());
        let Some(Recording { recorder, next_frame }) = &mut self.recording else { return };

        let outcome = match recorder.poll(&mut self.controller, &self.panels, Instant::now() >= *next_frame) {
            Ok(Progress::Waiting) => return,
            Ok(Progress::Frame) => {
                let frame_time = recorder.frame_time();
                *next_frame = Instant::now().max(*next_frame + frame_time);
                return self.update_tour(frame_time);
            }
            Ok(Progress::Finished(_)) if recorder.length().is_zero() => Ok("nothing was recorded".to_owned()),
            Ok(Progress::Finished(kept)) => {
                let remark = kept.map(|kept| format!("; {kept}")).unwrap_or_default();
                Ok(format!("saved {}{remark}", recorder.options().path.display()))
            }
            Err(error) => Err(error),
        };

        self.background_jobs.has_failed |= outcome.is_err();
        self.tour_player.stop_advancing();
        self.recording = None;
        self.panels.notices.recorded = None;
        report(&mut self.panels, outcome);
    }
}
