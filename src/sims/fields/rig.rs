//! What the validation cases of all field scenes share.

use std::sync::Arc;

use anyhow::Result;

use crate::model::{Check, Goal, Lab, Metrics, Scene, Series, Setup, Simulation, State, Task, difference};
use crate::select::Backend;

const COMPARED_STEPS: u64 = 100;

/// A built-in scene at its first step.
pub struct Rig {
    pub scene: Scene,
    pub setup: Arc<dyn Setup>,
    pub start: State,
}

impl Rig {
    /// The scene that has the simulation's own name.
    pub fn scene(simulation: &'static dyn Simulation, size: u64, settings: &[(&str, &str)]) -> Result<Scene> {
        Scene::built_in(simulation.info().name, &[simulation])?.with(Some(size), settings)
    }

    pub fn new(simulation: &'static dyn Simulation, size: u64, settings: &[(&str, &str)]) -> Result<Self> {
        Self::of(Self::scene(simulation, size, settings)?)
    }

    /// On the lab's input if it has one.
    pub fn on_input(lab: &Lab, simulation: &'static dyn Simulation, size: u64) -> Result<Self> {
        let mut scene = Self::scene(simulation, size, &[])?;
        lab.input.map(|path| scene.set_input(path)).transpose()?;
        Self::of(scene)
    }

    pub fn of(scene: Scene) -> Result<Self> {
        let setup = scene.simulation.build(&scene, &Task::default())?;
        Ok(Self { start: setup.initial_state(&scene.params), scene, setup })
    }

    pub fn run(&self, lab: &Lab, backend: Backend, steps: u64) -> Result<(State, Series)> {
        lab.run(&self.setup, &self.scene.params, &self.start, backend, Goal::steps(steps))
    }

    /// The state and the metrics after one step on the CPU.
    pub fn solve(&self) -> Result<(State, Metrics)> {
        let lab = Lab { gpu: None, backends: &[], input: None, data: None };
        let (state, _) = self.run(&lab, Backend::Parallel, 1)?;
        let metrics = self.setup.metrics(&state, &self.scene.params);
        Ok((state, metrics))
    }

    /// Each element's position in the file.
    pub fn positions(&self) -> Vec<glam::DVec3> {
        (0..self.setup.outline().elements)
            .map(|index| self.setup.element(&self.start, &self.scene.params, index).position)
            .collect()
    }

    pub fn backends_agree(&self, lab: &Lab) -> Result<Vec<Check>> {
        let run = |backend| self.run(lab, backend, COMPARED_STEPS).map(|(state, _)| state);
        let serial = run(Backend::Serial)?;
        let mut checks = vec![Check::same_bits(Backend::Parallel, &serial, &run(Backend::Parallel)?)];
        if lab.has_gpu_for(&*self.setup) {
            let gap = difference(&*self.setup, &self.scene.params, &serial, &run(Backend::Gpu)?);
            checks.push(Check::error("difference after 100 steps", Backend::Gpu, gap, 1e-4, "the serial backend"));
        }
        Ok(checks)
    }
}

pub fn metric(metrics: &Metrics, name: &str) -> f64 {
    metrics.get(name).and_then(serde_json::Value::as_f64).unwrap_or(f64::NAN)
}
