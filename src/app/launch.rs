//! What the window starts with.

use std::path::PathBuf;

use crate::model::{Scene, Snapshot, Tour};
use crate::run::Stepping;

pub enum Show {
    /// The scene, with the usual panels.
    Work,
    Scene,
    BuiltInTour,
    Tour(Tour),
}

pub struct Launch {
    pub scene: Scene,
    /// Where the scene continues from. It replaces `scene` if present.
    pub resume: Option<Snapshot>,
    /// The file that the user named.
    pub file: Option<PathBuf>,
    pub show: Show,
    pub loops: bool,
    pub is_light: bool,
    pub stepping: Stepping,
    pub threads: Option<usize>,
    pub adapter: Option<String>,
    pub rehearsed_losses: Vec<u64>,
}
