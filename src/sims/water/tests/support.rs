//! Scenes and readings that several topics use.

use std::path::Path;

use crate::model::{Rig, Scene};
use crate::sims::water::Water;
use crate::sims::water::tank::Tank;
use crate::sims::water::validate::support::rig_of;

/// A water scene of 2,000 particles, with `text` as the rest of its file.
pub fn rig_from_toml(text: &str) -> anyhow::Result<Rig<Tank>> {
    rig_of(&Scene::from_toml(&format!("simulation = 'water'\nsize = 2000\n{text}"), Path::new("mine.toml"), &[&Water])?)
}

/// The scene's warnings, one on a line.
pub fn warnings(rig: &Rig<Tank>) -> String {
    rig.setup.description.input.warnings.join("\n")
}
