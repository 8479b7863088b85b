//! Opens a file that the user has dropped, typed or picked: as a scene, a checkpoint, an input or curves for a plot.
//!
//! A file that could be several of these leads to a dialog that asks which.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::messages::report;
use crate::controller::{Command, Controller};
use crate::formats::curves::read_against_time;
use crate::gpu::AdapterClass;
use crate::model::{Curve, ParamKind, Scene, Snapshot};
use crate::run::{Job, Run};
use crate::select::Policy;
use crate::sims::{SIMULATIONS, built_in_scenes};
use crate::store::{checkpoint, find_scene, has_extension, lowercase_extension};
use crate::ui::{Dialog, Overlay, Panels, Request};

const TABLE_EXTENSIONS: [&str; 14] =
    ["csv", "tsv", "txt", "dat", "gz", "parquet", "pq", "feather", "arrow", "xlsx", "xlsm", "xlsb", "xls", "ods"];

/// A scene from a file, which the controller is still loading.
///
/// Its policy and thresholds are applied afterwards, so that a file that fails leaves the running scene untouched.
struct LoadingScene {
    scene: Scene,
    /// The controller's generation once the scene has opened.
    generation: u64,
}

impl LoadingScene {
    fn new(scene: Scene, controller: &Controller) -> Self {
        Self { scene, generation: controller.generation() + 1 }
    }
}

pub struct FileOpener {
    pub built_in_scenes: Vec<Scene>,
    adapter_class: AdapterClass,
    loading_scene: Option<LoadingScene>,
    checkpoint_job: Option<Job<Snapshot>>,
}

impl FileOpener {
    pub fn new(adapter_class: AdapterClass) -> Result<Self> {
        Ok(Self { built_in_scenes: built_in_scenes()?, adapter_class, loading_scene: None, checkpoint_job: None })
    }

    /// Whether a checkpoint is being read.
    pub fn is_busy(&self) -> bool {
        self.checkpoint_job.is_some()
    }

    /// Resumes a checkpoint that has been read, and applies the settings of a scene file that has opened.
    pub fn update(&mut self, controller: &mut Controller, panels: &mut Panels) {
        if let Some(result) = self.checkpoint_job.as_ref().and_then(Job::poll) {
            self.checkpoint_job = None;
            match result {
                Ok(snapshot) => self.resume(snapshot, controller),
                Err(error) => report(panels, Err(error)),
            }
        }

        if controller.loading().is_none()
            && let Some(loaded) = self.loading_scene.take()
            && loaded.generation == controller.generation()
        {
            apply_backend_settings(&loaded.scene, controller);
            panels.viewport.reset_to_scene();
        }
    }

    fn resume(&mut self, snapshot: Snapshot, controller: &mut Controller) {
        // The machine that continues a run may have other backends, so the user's policy stays.
        let mut scene = snapshot.scene.clone();
        scene.policy = controller.tuner().policy();
        self.loading_scene = Some(LoadingScene::new(scene, controller));
        controller.send(Command::Resume(Box::new(snapshot)));
    }

    /// Carries out a request that opens something. Any request cancels the reading of a checkpoint.
    pub fn handle_request(&mut self, request: Request, controller: &mut Controller, panels: &mut Panels) -> Result<()> {
        self.checkpoint_job = None;
        match request {
            Request::Open(path) if checkpoint::is_checkpoint(&path) => {
                let job = Job::spawn(controller.machine(), move |_| checkpoint::load(&path, SIMULATIONS));
                self.checkpoint_job = Some(job);
            }
            Request::Open(path) => {
                let mut answers = possible_uses(&path, controller)?;
                if answers.len() == 1 {
                    let (_, only_use) = answers.remove(0);
                    return self.handle_request(only_use, controller, panels);
                }
                let question = format!("What should {} be?", path.file_name().unwrap_or_default().display());
                panels.dialog = Some(Dialog::Choice { question, answers });
            }
            Request::OpenAsScene(path) => {
                let is_scene_file = has_extension(&path, "toml");
                self.open_scene(find_scene(&path, SIMULATIONS)?, is_scene_file, controller)?;
            }
            Request::StepScenes(offset) => {
                let scene = self.built_in_scene_after(controller.scene(), offset).clone();
                self.open_scene(scene, false, controller)?;
            }
            Request::UseAsInput(path) => self.replace_input(Some(&path), controller)?,
            Request::CloseInput => self.replace_input(None, controller)?,
            Request::Overlay(plot, path) => {
                let columns = read_against_time(&path)?;
                let curves = columns.into_iter().map(|column| Curve { label: column.name, points: column.points });
                panels.overlays.add(Overlay { plot, curves: curves.collect() });
            }
            _ => {}
        }
        Ok(())
    }

    /// The built-in scene `offset` places after `current`, wrapping around, or the first if `current` is not built in.
    fn built_in_scene_after(&self, current: Option<&Scene>, offset: isize) -> &Scene {
        let scenes = &self.built_in_scenes;
        let is_current = |scene: &Scene| current.is_some_and(|current| current.name == scene.name);
        match scenes.iter().position(is_current) {
            Some(index) => &scenes[(index as isize + offset).rem_euclid(scenes.len() as isize) as usize],
            None => &scenes[0],
        }
    }

    /// A scene file brings its own settings. Any other scene keeps the user's, and the running scene's input file.
    fn open_scene(&mut self, mut scene: Scene, is_scene_file: bool, controller: &mut Controller) -> Result<()> {
        scene.adapt_size(self.adapter_class);
        if !is_scene_file && let Some(run) = controller.run() {
            scene.inherit_input(run.scene())?;
        }
        self.loading_scene = is_scene_file.then(|| LoadingScene::new(scene.clone(), controller));
        controller.send(Command::Open(Box::new(scene)));
        Ok(())
    }

    /// Opens the running scene again with `path` as its input, or with its built-in input if there is no path.
    fn replace_input(&mut self, path: Option<&Path>, controller: &mut Controller) -> Result<()> {
        let mut scene = controller.scene().context("there is no scene to use it in")?.clone();
        scene.forget_input()?;
        if let Some(path) = path {
            scene.set_input(path)?;
        }
        self.loading_scene = None;
        controller.send(Command::Open(Box::new(scene)));
        Ok(())
    }
}

/// Gives the controller the policy and thresholds of `scene`. If the scene sets neither, the user's stay.
fn apply_backend_settings(scene: &Scene, controller: &mut Controller) {
    let user_policy = controller.tuner().policy();
    let user_thresholds = controller.tuner().thresholds();
    let thresholds = scene.overlay_thresholds(user_thresholds);
    let has_own_settings =
        scene.has_explicit_policy || scene.policy != Policy::default() || thresholds != user_thresholds;

    controller.send(Command::SetThresholds(thresholds));
    controller.send(Command::SetPolicy(if has_own_settings { scene.policy } else { user_policy }));
}

/// Each thing that could be done with `path`, as a label and the request that does it. There is at least one.
fn possible_uses(path: &Path, controller: &Controller) -> Result<Vec<(String, Request)>> {
    let extension = lowercase_extension(path);
    if !extension.is_empty() && !path.exists() {
        bail!("{}: file not found; check the path", path.display());
    }
    let label = |scene: &Scene| format!("Use it {}", scene.simulation.info().input_role);
    let as_input = |scene: &Scene| (label(scene), Request::UseAsInput(PathBuf::from(path)));
    let as_scene = |scene: &Scene| (label(scene), Request::OpenAsScene(PathBuf::from(path)));

    // A simulation that recognises the file's contents settles the question.
    if let Some(running) = controller.scene()
        && running.simulation.recognises(path)
    {
        return Ok(vec![as_input(running)]);
    }
    let scene_for_file = find_scene(path, SIMULATIONS);
    if let Ok(scene) = &scene_for_file
        && scene.simulation.recognises(path)
    {
        return Ok(vec![as_scene(scene)]);
    }

    // Otherwise the extension says what is possible.
    let mut uses = match controller.run() {
        Some(run) if TABLE_EXTENSIONS.contains(&extension.as_str()) => uses_of_table(path, run),
        _ => Vec::new(),
    };
    let accepting_scene =
        controller.scene().filter(|scene| scene.simulation.info().input_extensions.contains(&extension.as_str()));
    if let Some(running) = accepting_scene {
        uses.push(as_input(running));
        let example = controller.run().and_then(|run| run.setup().interaction().addition_for_file(path));
        uses.extend(example.map(|example| (example.label.to_owned(), Command::AddToLayout(example.addition).into())));
    }

    // The file's own scene is not offered if the running scene is made from the same kind of file.
    let is_redundant = |scene: &Scene| {
        accepting_scene.is_some_and(|running| {
            let info = running.simulation.info();
            info.input_sets_size && info.input_extensions == scene.simulation.info().input_extensions
        })
    };
    match scene_for_file {
        Ok(scene) if !is_redundant(&scene) => uses.push(as_scene(&scene)),
        Err(error) if uses.is_empty() => return Err(error),
        _ => {}
    }
    Ok(uses)
}

/// The uses of a table in `run`: as curves over each plot against time, and as each parameter that takes a file.
fn uses_of_table(path: &Path, run: &Run) -> Vec<(String, Request)> {
    let mut uses = Vec::new();
    for plot in &run.description().panels.plots {
        if plot.kind.is_against_time() {
            uses.push((format!("Data over \"{}\"", plot.title), Request::Overlay(plot.title, PathBuf::from(path))));
        }
    }
    for (spec, _) in run.scene().params.iter() {
        if matches!(spec.kind, ParamKind::ChoiceOrFile(_)) {
            let command = Command::SetParam { key: spec.key, text: path.display().to_string() };
            uses.push((format!("{} it", spec.label), command.into()));
        }
    }
    uses
}
