//! Takes the cues of a tour's stop as their times come.

use crate::benchmark::SweepPurpose;
use crate::controller::{Command, Controller};
use crate::model::{CameraPose, CueAction, TourStop};
use crate::player::Playback;
use crate::run::Stepping;
use crate::ui::Panels;
use crate::view::Camera;

struct CameraMove {
    from: CameraPose,
    to: CameraPose,
    /// The stop's play time at the start of the move.
    began: f64,
    seconds: f64,
}

#[derive(Default)]
pub struct CuePlayer {
    /// How many of the stop's cues have been taken.
    taken: usize,
    /// The caption that a cue has put in place of the stop's own.
    pub caption: Option<String>,
    camera_move: Option<CameraMove>,
    /// Whether the state was read back before a cue changed that.
    read_back_before: Option<bool>,
}

/// Sets whether the GPU's state is fetched after every step, and returns what that was.
fn set_read_back(controller: &mut Controller, reads_back: bool) -> bool {
    let playback = controller.player().playback();
    controller
        .send(Command::SetPlayback(Playback { stepping: Stepping { reads_back, ..playback.stepping }, ..playback }));
    playback.stepping.reads_back
}

impl CuePlayer {
    /// Whether a cue of `stop` is still to come, or the camera is moving.
    pub fn is_busy(&self, stop: &TourStop) -> bool {
        self.taken < stop.cues.len() || self.camera_move.is_some()
    }

    /// Takes the cues that are due at `play_time`. One that builds the scene again holds up the rest.
    pub fn update(&mut self, stop: &TourStop, play_time: f64, controller: &mut Controller, panels: &mut Panels) {
        while let Some(cue) = stop.cues.get(self.taken).filter(|cue| cue.at <= play_time)
            && controller.loading().is_none()
        {
            log::info!("tour: cue {:?}", cue.action);
            self.taken += 1;
            self.take(&cue.action, play_time, controller, panels);
        }
        self.move_camera(play_time, controller, panels);
    }

    fn take(&mut self, action: &CueAction, play_time: f64, controller: &mut Controller, panels: &mut Panels) {
        // A chart would hide what any other cue does to the scene.
        if !matches!(action, CueAction::Caption(_)) {
            controller.send(Command::CloseBenchmark);
        }
        match action {
            CueAction::Backend(policy) => {
                controller.send(Command::LeaveRace);
                controller.send(Command::SetPolicy(*policy));
            }
            CueAction::Race(settings) => controller.send(settings.map_or(Command::LeaveRace, Command::Race)),
            CueAction::Size(size) => controller.send(Command::Resize(*size)),
            CueAction::Param { key, text } => controller.send(Command::SetParam { key, text: text.clone() }),
            CueAction::ReadBack(reads_back) => {
                let before = set_read_back(controller, *reads_back);
                self.read_back_before.get_or_insert(before);
            }
            CueAction::Compare => controller.send(Command::Compare),
            CueAction::Crossover => controller.send(Command::SweepSizes(SweepPurpose::Crossover, Vec::new())),
            CueAction::Why => controller.send(Command::Explain),
            &CueAction::Camera { pose, seconds } => {
                let from = panels.viewport.camera.pose();
                self.camera_move = Some(CameraMove { from, to: pose, began: play_time, seconds });
            }
            CueAction::Caption(caption) => self.caption = Some(caption.clone()),
        }
    }

    fn move_camera(&mut self, play_time: f64, controller: &Controller, panels: &mut Panels) {
        let (Some(CameraMove { from, to, began, seconds }), Some(run)) = (&self.camera_move, controller.run()) else {
            return;
        };
        let fraction = if play_time < began + seconds { (play_time - began) / seconds } else { 1.0 };
        // Smoothstep starts and ends the move gently.
        let pose = from.towards(*to, fraction * fraction * (3.0 - 2.0 * fraction));
        panels.viewport.camera = Camera::new(pose, run.description().bounds);
        if fraction == 1.0 {
            self.camera_move = None;
        }
    }

    /// Takes back what the cues have changed beyond the stop's own scene.
    pub fn end(self, controller: &mut Controller) {
        if let Some(reads_back) = self.read_back_before {
            set_read_back(controller, reads_back);
        }
    }
}
