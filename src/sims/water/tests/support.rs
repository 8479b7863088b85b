//! Scenes and readings that several topics use.

use std::path::Path;

use crate::model::Scene;
use crate::sims::water::Water;
use crate::sims::water::tank::Tank;
use crate::sims::water::validate::support::harness_of;
use crate::validation::TestHarness;

/// A water scene of 2,000 particles, with `text` as the rest of its file.
pub fn harness_from_toml(text: &str) -> anyhow::Result<TestHarness<Tank>> {
    harness_of(&Scene::from_toml(
        &format!("simulation = 'water'\nsize = 2000\n{text}"),
        Path::new("mine.toml"),
        &[&Water],
    )?)
}

/// The scene's warnings, one on a line.
pub fn warnings(harness: &TestHarness<Tank>) -> String {
    harness.setup.description.input.warnings.join("\n")
}
