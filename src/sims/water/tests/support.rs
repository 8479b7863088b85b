//! Scenes and readings that several topics use.

use std::path::Path;

use crate::formats::mesh_writer::MeshFormat;
use crate::geometry::Mesh;
use crate::gpu::testing::gpus;
use crate::model::{Goal, Scene, Series, State};
use crate::select::Backend;
use crate::sims::water::Water;
use crate::sims::water::tank::Tank;
use crate::sims::water::validate::support;
use crate::validation::{TestHarness, Validation};

/// A water scene of 2,000 particles, with `text` as the rest of its file.
pub fn harness_from_toml(text: &str) -> anyhow::Result<TestHarness<Tank>> {
    support::harness_from_toml(&format!("size = 2000\n{text}"))
}

/// The scene's warnings, one on a line.
pub fn warnings(harness: &TestHarness<Tank>) -> String {
    harness.setup.description.input.warnings.join("\n")
}

/// A tank of 1 m each way with particles 5 cm apart, and this `layout`.
pub fn in_a_cube(layout: &str) -> anyhow::Result<TestHarness<Tank>> {
    support::harness_of(&cube_scene(layout, Path::new("mine.toml"))?)
}

/// The scene of [`in_a_cube`], with `mesh` beside it as `a.obj`.
pub fn in_a_cube_with_file(mesh: &Mesh, layout: &str) -> anyhow::Result<TestHarness<Tank>> {
    let folder = tempfile::tempdir()?;
    MeshFormat::Obj.write(&mut std::fs::File::create(folder.path().join("a.obj"))?, mesh, "")?;
    support::harness_of(&cube_scene(layout, &folder.path().join("mine.toml"))?)
}

fn cube_scene(layout: &str, path: &Path) -> anyhow::Result<Scene> {
    let params = "tank_length = 1, tank_height = 1, tank_width = 1, spacing = 0.05";
    Scene::from_toml(&format!("simulation = 'water'\nparams = {{ {params} }}\n[layout]\n{layout}"), path, &[&Water])
}

/// The message with which [`in_a_cube`] refuses `layout`.
pub fn refusal(layout: &str) -> String {
    format!("{:#}", in_a_cube(layout).err().unwrap_or_else(|| panic!("accepted: {layout}")))
}

/// The serial backend, and then the GPU on each device.
pub fn backends() -> impl Iterator<Item = (Validation<'static>, Backend)> {
    [(Validation::CPU, Backend::Serial)].into_iter().chain(gpus().iter().map(|gpu| (Validation::on(gpu), Backend::Gpu)))
}

/// The end of a run of so many `seconds`, and its series, on each of the [`backends`].
pub fn runs(harness: &TestHarness<Tank>, seconds: f64) -> impl Iterator<Item = (State, Series)> {
    backends().map(move |(validation, backend)| harness.run(&validation, backend, Goal::time(seconds)).unwrap())
}
