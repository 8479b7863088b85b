//! The options that the command line starts the window with.

use std::path::PathBuf;

use crate::model::{Quality, RaceSettings, Scene, Snapshot, Tour};
use crate::run::{PlannedLoss, Stepping};

/// What the window shows when it opens. All but the first start in presentation mode.
pub enum StartMode {
    /// The scene, with the usual panels.
    Panels,
    /// The scene, in presentation mode.
    Presentation,
    /// The tour that is built from this machine's measurements.
    BuiltInTour,
    /// A tour that was read from a file.
    Tour(Tour),
}

pub struct LaunchOptions {
    pub scene: Scene,
    /// A checkpoint to continue from. If present, it replaces `scene`.
    pub resume: Option<Snapshot>,
    /// The file that the user named, for the list of recent files.
    pub file: Option<PathBuf>,
    pub start_mode: StartMode,
    /// The race that the window opens with.
    pub race: Option<RaceSettings>,
    /// Whether a tour advances by itself, and starts over after its last stop.
    pub loops: bool,
    /// Whether to use the light theme, whatever the saved settings say.
    pub is_light: bool,
    /// The quality to draw with, whatever the saved settings say.
    pub quality: Option<Quality>,
    pub stepping: Stepping,
    pub threads: Option<usize>,
    /// Text that the GPU adapter's title must contain.
    pub adapter: Option<String>,
    pub planned_device_losses: Vec<PlannedLoss>,
}
