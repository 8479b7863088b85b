//! A tour: scenes to present, one after another, and what happens during each.

use super::camera_pose::CameraPose;
use super::race_settings::RaceSettings;
use super::scene::Scene;
use crate::select::Policy;

/// Something that a stop does by itself, which the presenter could also do by hand.
#[derive(Clone, Debug, PartialEq)]
pub enum CueAction {
    /// Ends any race, and goes on under this policy.
    Backend(Policy),
    /// Starts a race, or with `None` ends one.
    Race(Option<RaceSettings>),
    Size(u64),
    /// Sets a parameter from text, as `--set` does.
    Param {
        key: &'static str,
        text: String,
    },
    /// Whether the GPU's whole state is fetched after every step, until the stop ends.
    ReadBack(bool),
    Compare,
    Crossover,
    /// Shows the speed-up against threads, and where the time of a step goes.
    Why,
    /// Moves the camera to `pose`, which takes so many `seconds`.
    Camera {
        pose: CameraPose,
        seconds: f64,
    },
    Caption(String),
}

/// An action, and when it is taken.
#[derive(Clone, Debug, PartialEq)]
pub struct Cue {
    /// The seconds for which the stop has played by then.
    pub at: f64,
    pub action: CueAction,
}

impl Cue {
    /// The seconds that a move of the camera takes unless its cue says otherwise.
    pub const DEFAULT_MOVE_SECONDS: f64 = 3.0;
}

/// One scene of a tour, and how it is presented.
#[derive(Clone)]
pub struct TourStop {
    /// The scene, with the size, camera and backend that this stop opens it with.
    pub scene: Scene,
    pub caption: String,
    /// How long the stop plays, in seconds, when the tour runs on a loop or is recorded.
    pub seconds: f64,
    /// In order of time.
    pub cues: Vec<Cue>,
}

impl TourStop {
    /// How long a stop plays, after its last cue, unless its tour says otherwise.
    pub const DEFAULT_SECONDS: f64 = 20.0;
    /// The longest that a stop may play: one day.
    pub const MAX_SECONDS: f64 = 86_400.0;

    pub fn new(scene: Scene, caption: String) -> Self {
        Self { scene, caption, seconds: Self::DEFAULT_SECONDS, cues: Vec::new() }
    }

    /// This stop with one more cue, which must not be earlier than the others.
    pub fn with_cue(mut self, at: f64, action: CueAction) -> Self {
        self.cues.push(Cue { at, action });
        self
    }
}

/// Scenes to present, in order.
#[derive(Clone, Default)]
pub struct Tour {
    pub stops: Vec<TourStop>,
    /// Whether the tour runs on a loop, moving from stop to stop by itself.
    pub loops: bool,
}

/// A stop of a tour that is being edited.
#[derive(Clone)]
pub struct EditedStop {
    pub stop: TourStop,
    /// The index of the stop in the tour's file that this one was. With none, the stop is new.
    pub source: Option<usize>,
}
