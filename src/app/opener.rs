//! What a file that is dropped, typed or picked becomes: a scene, a continued run, an input or a curve.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::messages::report;
use crate::controller::{Command, Controller};
use crate::formats::curves::read_against_time;
use crate::gpu::AdapterClass;
use crate::model::{Curve, ParamKind, Scene, Snapshot};
use crate::run::Job;
use crate::select::Policy;
use crate::sims::{SIMULATIONS, built_in_scenes};
use crate::store::{checkpoint, find_scene, has_extension};
use crate::ui::{Dialog, Overlay, Panels, Request};

const TABLE_EXTENSIONS: [&str; 4] = ["csv", "tsv", "txt", "dat"];

pub struct Opener {
    /// The built-in ones.
    pub scenes: Vec<Scene>,
    adapter: AdapterClass,
    /// A scene from a file that is being built, and the generation that it will be.
    /// Its settings wait, so that a file that fails leaves the running scene untouched.
    waiting: Option<(u64, Scene)>,
    checkpoint: Option<Job<Snapshot>>,
}

impl Opener {
    pub fn new(adapter: AdapterClass) -> Result<Self> {
        Ok(Self { scenes: built_in_scenes()?, adapter, waiting: None, checkpoint: None })
    }

    pub fn is_busy(&self) -> bool {
        self.checkpoint.is_some()
    }

    /// The user's backend and thresholds stay, unless a scene file that has opened brings its own.
    pub fn update(&mut self, controller: &mut Controller, panels: &mut Panels) {
        if let Some(loaded) = self.checkpoint.as_ref().and_then(Job::poll) {
            self.checkpoint = None;
            match loaded {
                Ok(snapshot) => {
                    // The machine that continues a run may have other backends.
                    let mut scene = snapshot.scene.clone();
                    scene.policy = controller.tuner().policy();
                    self.waiting = Some((controller.generation() + 1, scene));
                    controller.send(Command::Resume(Box::new(snapshot)));
                }
                Err(error) => report(panels, Err(error)),
            }
        }
        let arrived = self.waiting.take_if(|_| controller.loading().is_none());
        let Some((_, scene)) = arrived.filter(|(generation, _)| *generation == controller.generation()) else { return };
        let (policy, thresholds) =
            (controller.tuner().policy(), scene.thresholds_over(controller.tuner().thresholds()));
        let is_its_own =
            scene.names_policy || scene.policy != Policy::default() || thresholds != controller.tuner().thresholds();
        controller.send(Command::SetThresholds(thresholds));
        controller.send(Command::SetPolicy(if is_its_own { scene.policy } else { policy }));
        panels.viewport.start_afresh();
    }

    pub fn grant(&mut self, request: Request, controller: &mut Controller, panels: &mut Panels) -> Result<()> {
        self.checkpoint = None;
        match request {
            Request::Open(path) if checkpoint::is_checkpoint(&path) => {
                self.checkpoint = Some(Job::spawn(controller.machine(), move |_| checkpoint::load(&path, SIMULATIONS)));
            }
            Request::Open(path) => {
                let mut answers = meanings(&path, controller)?;
                if answers.len() == 1 {
                    return self.grant(answers.remove(0).1, controller, panels);
                }
                let question = format!("What should {} be?", path.file_name().unwrap_or_default().display());
                panels.dialog = Some(Dialog::Choice { question, answers });
            }
            Request::OpenAsScene(what) => {
                let is_scene_file = has_extension(&what, "toml");
                self.open(find_scene(&what, SIMULATIONS)?, is_scene_file, controller)?;
            }
            Request::StepScenes(offset) => {
                let current = self
                    .scenes
                    .iter()
                    .position(|known| controller.scene().is_some_and(|scene| scene.name == known.name));
                let next = current
                    .map_or(0, |index| (index as isize + offset).rem_euclid(self.scenes.len() as isize) as usize);
                self.open(self.scenes[next].clone(), false, controller)?;
            }
            Request::UseAsInput(path) => self.replace_input(Some(&path), controller)?,
            Request::CloseInput => self.replace_input(None, controller)?,
            Request::Overlay(plot, path) => {
                let curves = read_against_time(&path)?
                    .into_iter()
                    .map(|column| Curve { label: column.name, points: column.points });
                panels.overlays.add(Overlay { plot, curves: curves.collect() });
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, mut scene: Scene, is_scene_file: bool, controller: &mut Controller) -> Result<()> {
        scene.adapt_size(self.adapter);
        if let Some(run) = controller.run().filter(|_| !is_scene_file) {
            scene.inherit_input(run.scene())?;
        }
        self.waiting = is_scene_file.then(|| (controller.generation() + 1, scene.clone()));
        controller.send(Command::Open(Box::new(scene)));
        Ok(())
    }

    fn replace_input(&mut self, path: Option<&Path>, controller: &mut Controller) -> Result<()> {
        let mut scene = controller.scene().context("there is no scene to use it in")?.clone();
        scene.forget_input()?;
        path.map(|path| scene.set_input(path)).transpose()?;
        self.waiting = None;
        controller.send(Command::Open(Box::new(scene)));
        Ok(())
    }
}

/// Each thing that `path` could be for the running scene, with its label. There is at least one.
fn meanings(path: &Path, controller: &Controller) -> Result<Vec<(String, Request)>> {
    let (extension, file) =
        (path.extension().unwrap_or_default().to_string_lossy().to_lowercase(), || PathBuf::from(path));
    if !extension.is_empty() && !path.exists() {
        bail!("{}: file not found; check the path", path.display());
    }
    let label = |scene: &Scene| format!("Use it {}", scene.simulation.info().input_role);
    if let Some(scene) = controller.scene().filter(|scene| scene.simulation.recognises(path)) {
        return Ok(vec![(label(scene), Request::UseAsInput(file()))]);
    }
    let own_scene = find_scene(path, SIMULATIONS);
    if let Some(scene) = own_scene.as_ref().ok().filter(|scene| scene.simulation.recognises(path)) {
        return Ok(vec![(label(scene), Request::OpenAsScene(file()))]);
    }
    let mut answers = Vec::new();
    if let Some(run) = controller.run().filter(|_| TABLE_EXTENSIONS.contains(&extension.as_str())) {
        for plot in run.description().panels.plots.iter().filter(|plot| plot.kind.is_against_time()) {
            answers.push((format!("Data over \"{}\"", plot.title), Request::Overlay(plot.title, file())));
        }
        for (spec, _) in run.scene().params.iter().filter(|(spec, _)| matches!(spec.kind, ParamKind::ChoiceOrFile(_))) {
            answers.push((
                format!("{} it", spec.label),
                Command::SetParam { key: spec.key, text: path.display().to_string() }.into(),
            ));
        }
    }
    let taker =
        controller.scene().filter(|scene| scene.simulation.info().input_extensions.contains(&extension.as_str()));
    answers.extend(taker.map(|scene| (label(scene), Request::UseAsInput(file()))));
    let is_alike = |a: &Scene, b: &Scene| a.simulation.info().input_extensions == b.simulation.info().input_extensions;
    match own_scene {
        Ok(scene) if taker.is_none_or(|taker| !taker.simulation.info().input_sets_size || !is_alike(taker, &scene)) => {
            answers.push((label(&scene), Request::OpenAsScene(file())))
        }
        Err(error) if answers.is_empty() => return Err(error),
        _ => {}
    }
    Ok(answers)
}
