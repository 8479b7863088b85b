//! What the runner is told, and what it has to say.

use anyhow::Error;

use super::{Aim, Playback, Prepared};
use crate::model::{Action, Goal, Scene, Snapshot};
use crate::select::{Policy, Thresholds};

/// Who the runner works for.
#[derive(Clone, Copy, Debug)]
pub enum Mode {
    /// A window: steps are paced by [`Runner::tick`], and each tick brings a frame.
    Watched,
    /// A command: steps run flat out to `goal`. If it `logs`, [`Runner::take_log`] gives every row and every event.
    Unwatched { goal: Goal, logs: bool },
}

impl Mode {
    /// Flat out to `goal`, with no log.
    pub fn until(goal: Goal) -> Self {
        Self::Unwatched { goal, logs: false }
    }
}

#[derive(Clone)]
pub enum Command {
    /// Builds a scene while the running one goes on, and then replaces it.
    Open(Box<Scene>),
    Resume(Box<Snapshot>),
    /// Replaces the run by one that has been built already.
    Begin(Box<Prepared>),
    /// Opens a scene and plays it, with its own policy and any thresholds that it sets. It may have been built already.
    Show(Box<Scene>, Option<Box<Prepared>>),
    CancelOpening,
    /// Sets a parameter from text. One that is not live reopens the scene.
    SetParam {
        key: &'static str,
        text: String,
    },
    Resize(u64),
    /// Multiplies the size, unless an input file sets it.
    ScaleSize(f64),
    TogglePause,
    SetPolicy(Policy),
    SetThresholds(Thresholds),
    SetPlayback(Playback),
    /// Pauses, and takes one step.
    Step,
    /// Starts over, with the paint.
    Reset,
    /// Starts over without the paint.
    ClearPaint,
    /// The actions from now on are one stroke, which [`Self::Undo`] takes back together.
    BeginStroke,
    Act(Action),
    /// Goes back to just before the last stroke, or the last step that discarded strokes.
    Undo,
    Redo,
    /// Brings [`Run::checkpoint`] up to date.
    Checkpoint,
    /// Brings [`Run::frame`] up to date.
    Frame,
    /// Times every backend from the present state. The run waits meanwhile.
    Compare,
    CloseComparison,
    /// Times these scenes over their sizes, or with none the running one. The run waits meanwhile.
    Survey(Aim, Vec<Scene>),
    CloseSurvey,
    /// Empties the profile.
    Forget,
    /// Something else is taking the machine for a moment, such as a resize or a capture.
    NoteDisturbance,
}

impl Command {
    /// Opens `scene`, or continues it from `resume`.
    pub fn start(scene: Scene, resume: Option<Snapshot>) -> Self {
        resume.map_or_else(|| Self::Open(Box::new(scene)), |snapshot| Self::Resume(Box::new(snapshot)))
    }
}

/// Something that the user should hear about.
pub enum Notice {
    /// What has happened is as it should be, but may be news.
    Remark(String),
    Warning(String),
    /// What was asked for did not happen.
    Error(Error),
    /// A scene has not opened, since one of its tables needs a choice. The error is a [`crate::columns::ChoiceNeeded`].
    ChoiceNeeded(Box<Scene>, Error),
}
