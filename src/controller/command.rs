//! What the controller is told, and what it has to say.

use anyhow::Error;

use crate::benchmark::SweepPurpose;
use crate::model::{Action, LayoutTable, RaceSettings, Scene, Snapshot};
use crate::player::Playback;
use crate::run::Prepared;
use crate::select::{Policy, Thresholds};

#[derive(Clone)]
pub enum Command {
    /// Builds a scene while the running one goes on, and then replaces it.
    Open(Box<Scene>),
    /// Builds the scene of a checkpoint while the running one goes on, and then goes on from that checkpoint.
    Resume(Box<Snapshot>),
    /// Replaces the run by one that has been built already.
    OpenPrepared(Box<Prepared>),
    /// Opens a scene and plays it, with its own policy and any thresholds that it sets. It may have been built already.
    OpenAndPlay(Box<Scene>, Option<Box<Prepared>>),
    CancelOpening,
    /// Sets a parameter from text. One that is not live reopens the scene.
    SetParam {
        key: &'static str,
        text: String,
    },
    /// Replaces the scene's layout, and reopens the scene.
    SetLayout(LayoutTable),
    /// Adds entries to the scene's layout, and reopens the scene.
    AddToLayout(LayoutTable),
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
    /// Uses a tool in the view.
    Act(Action),
    /// Goes back to just before the last stroke, or the last step that discarded strokes.
    Undo,
    Redo,
    /// Brings the run's checkpoint up to date.
    Checkpoint,
    /// Brings the run's frame up to date.
    Frame,
    /// Races backends from the present state. A race that is running starts again from its leader.
    Race(RaceSettings),
    /// Goes on with the leader's run, on its backend.
    LeaveRace,
    /// Times every backend from the present state. The run waits meanwhile.
    Compare,
    /// Closes the card of a comparison, a size sweep or an explanation, and cancels what it is still timing.
    CloseBenchmark,
    /// Times these scenes over their sizes, or with none the running one. The run waits meanwhile.
    SweepSizes(SweepPurpose, Vec<Scene>),
    /// Times the running scene on growing numbers of threads, and the parts of its step. The run waits meanwhile.
    Explain,
    /// Empties the profile.
    ForgetProfile,
    /// Something else is taking the machine for a moment, such as a resize or a capture.
    NoteDisturbance,
}

impl Command {
    /// Whether the command acts on a single run, so that a race must first give up its leader's.
    pub(super) fn needs_single_run(&self) -> bool {
        use Command::*;
        matches!(self, Reset | ClearPaint | Undo | Redo | Race(_) | Compare | SweepSizes(..) | Explain)
    }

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

/// What this system calls the key that is held for Undo, Save and their like.
pub const COMMAND_KEY: &str = if cfg!(target_os = "macos") { "Cmd" } else { "Ctrl" };
