//! The runs of a sweep: each one's values, scene and folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::axis::{Axis, MAX_RUNS};
use super::measure::Measure;
use crate::api::{Error, Scene};
use crate::model::{self, is_same_file, usage};
use crate::store::file_hash;

const RUNS_FOLDER: &str = "runs";
/// A folder's name has at most this many letters of its run's values, to stay within Windows's limit on a path.
const MAX_LABEL_LETTERS: usize = 48;
/// The keys of a scene file that do not decide what a run gives.
const KEYS_WITHOUT_EFFECT: [&str; 10] =
    ["name", "title", "about", "survey", "pace", "loop", "field", "camera", "backend", "rules"];

pub struct PlannedRun {
    /// For each axis, the index of this run's value.
    pub(super) choices: Vec<usize>,
    /// Where its results go, from the sweep's folder.
    pub(super) folder: String,
}

pub struct Plan {
    base: Scene,
    pub(super) axes: Vec<Axis>,
    pub(super) measures: Vec<Measure>,
    /// Every combination. The last axis changes fastest.
    pub(super) runs: Vec<PlannedRun>,
}

/// Replaces each path of one of `files` within `value` by the hash of its contents. Paths start from `root`.
fn replace_paths(value: &mut toml::Value, root: &Path, files: &[(PathBuf, u64)]) {
    match value {
        toml::Value::Table(table) => table.iter_mut().for_each(|(_, inner)| replace_paths(inner, root, files)),
        toml::Value::Array(items) => items.iter_mut().for_each(|inner| replace_paths(inner, root, files)),
        toml::Value::String(text) if text.contains('.') => {
            if let Some((_, hash)) = files.iter().find(|(file, _)| is_same_file(file, &root.join(&text))) {
                *text = hash.to_string();
            }
        }
        _ => {}
    }
}

/// All that decides what a run of `scene` gives, wherever its files lie. `hashes` remembers those files.
fn identity(scene: &model::Scene, hashes: &mut HashMap<PathBuf, u64>) -> Result<String> {
    let root = Path::new(".");
    let mut table = scene.to_table(root)?;
    table.retain(|key, _| !KEYS_WITHOUT_EFFECT.contains(&key));

    // A file that cannot be read fails its runs, which say why.
    let with_hash = |file: PathBuf| {
        let hash = *hashes.entry(file.clone()).or_insert_with(|| file_hash(&file).unwrap_or_default());
        (file, hash)
    };
    let files: Vec<_> = scene.input_files().into_iter().map(with_hash).collect();
    let mut keys = toml::Value::Table(table);
    replace_paths(&mut keys, root, &files);
    Ok(format!("{} {keys}", env!("CARGO_PKG_VERSION")))
}

impl Plan {
    /// Fails if no run could be made at all, as with an unknown key. A wrong value fails only its own runs.
    pub fn new(base: model::Scene, axes: Vec<Axis>, measures: Vec<Measure>) -> Result<Self> {
        for (index, axis) in axes.iter().enumerate() {
            if axes[..index].iter().any(|earlier| earlier.key == axis.key) {
                return Err(usage(format!("{} is varied twice; give all its values in one list", axis.key)));
            }
        }
        let count: f64 = axes.iter().map(|axis| axis.values.len() as f64).product();
        if count > MAX_RUNS as f64 {
            return Err(usage(format!("that would be {count} runs, and a sweep has at most {MAX_RUNS}")));
        }

        let mut plan = Self { base: Scene::from_model(base), axes, measures, runs: Vec::new() };
        let mut hashes = HashMap::new();
        let mut errors = Vec::new();
        for index in 0..count as usize {
            let mut run = PlannedRun { choices: plan.choices_of(index), folder: String::new() };
            let label = plan.label(&run);
            let identity = match plan.scene_of(&run) {
                Ok(Scene { scene, .. }) => {
                    plan.check_size_has_effect(&scene)?;
                    identity(&scene, &mut hashes)?
                }
                Err(error) => {
                    errors.push(error);
                    String::new()
                }
            };
            let portable =
                |letter: char| if letter.is_ascii_alphanumeric() || "=.-".contains(letter) { letter } else { '_' };
            let name: String = label.replace(", ", "_").chars().take(MAX_LABEL_LETTERS).map(portable).collect();
            run.folder = format!("{RUNS_FOLDER}/{name}-{:012x}", xxh3_64((label + &identity).as_bytes()) >> 16);
            plan.runs.push(run);
        }
        if errors.len() == plan.runs.len() {
            return Err(usage(errors[0].to_string()));
        }
        Ok(plan)
    }

    fn check_size_has_effect(&self, scene: &model::Scene) -> Result<()> {
        match scene.size_override() {
            Some(reason) if self.axes.iter().any(|axis| axis.key == "size") => {
                Err(usage(format!("size has no effect on {reason}, so its runs would all be the same")))
            }
            _ => Ok(()),
        }
    }

    fn choices_of(&self, mut index: usize) -> Vec<usize> {
        let mut choices = vec![0; self.axes.len()];
        for (choice, axis) in choices.iter_mut().zip(&self.axes).rev() {
            *choice = index % axis.values.len();
            index /= axis.values.len();
        }
        choices
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// Each varied key, with its value in `run`.
    pub(super) fn settings(&self, run: &PlannedRun) -> Vec<(String, String)> {
        let setting = |(axis, &choice): (&Axis, &usize)| (axis.key.clone(), axis.values[choice].clone());
        self.axes.iter().zip(&run.choices).map(setting).collect()
    }

    /// What tells `run` from the others, as in `size=1000, seed=2`.
    pub(super) fn label(&self, run: &PlannedRun) -> String {
        Vec::from_iter(self.settings(run).iter().map(|(key, value)| format!("{key}={value}"))).join(", ")
    }

    pub(super) fn base(&self) -> &model::Scene {
        &self.base.scene
    }

    pub(super) fn scene_of(&self, run: &PlannedRun) -> Result<Scene, Error> {
        self.base.clone().with_all(&self.settings(run))
    }
}
