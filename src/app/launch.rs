//! The options that the command line starts the window with.

use std::path::PathBuf;

use crate::model::{Scene, Snapshot, Tour};
use crate::run::Stepping;

/// What the window shows when it opens. All but the first start in presentation mode.
pub enum Show {
    /// The scene, with the usual panels.
    Work,
    /// The scene, in presentation mode.
    Scene,
    /// The tour that is built from this machine's measurements.
    BuiltInTour,
    /// A tour that was read from a file.
    Tour(Tour),
}

pub struct Launch {
    pub scene: Scene,
    /// A checkpoint to continue from. If present, it replaces `scene`.
    pub resume: Option<Snapshot>,
    /// The file that the user named, for the list of recent files.
    pub file: Option<PathBuf>,
    pub show: Show,
    /// Whether a tour advances by itself, and starts over after its last stop.
    pub loops: bool,
    /// Whether to use the light theme, whatever the saved settings say.
    pub is_light: bool,
    pub stepping: Stepping,
    pub threads: Option<usize>,
    /// Text that the GPU adapter's title must contain.
    pub adapter: Option<String>,
    /// The steps at which the GPU device is destroyed on purpose, to test the recovery.
    pub rehearsed_losses: Vec<u64>,
}
