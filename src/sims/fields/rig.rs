//! What the validation cases of all field scenes share.

use anyhow::Result;

use crate::model::{Check, Goal, Lab, Metrics, Rig, Scene, Simulation, State, difference};
use crate::select::Backend;

const COMPARED_STEPS: u64 = 100;

/// The scene that has the simulation's own name.
pub fn field_scene(simulation: &'static dyn Simulation, size: u64, settings: &[(&str, &str)]) -> Result<Scene> {
    Scene::built_in(simulation.info().name, &[simulation])?.with(Some(size), settings)
}

pub fn field_rig(simulation: &'static dyn Simulation, size: u64, settings: &[(&str, &str)]) -> Result<Rig> {
    Rig::build(&field_scene(simulation, size, settings)?)
}

/// On the lab's input if it has one.
pub fn rig_on_input(lab: &Lab, simulation: &'static dyn Simulation, size: u64) -> Result<Rig> {
    let mut scene = field_scene(simulation, size, &[])?;
    lab.input.map(|path| scene.set_input(path)).transpose()?;
    Rig::build(&scene)
}

/// The state and the metrics after one step on the CPU.
pub fn solve(rig: &Rig) -> Result<(State, Metrics)> {
    let (state, _) = rig.run(&Lab::CPU, Backend::Parallel, Goal::steps(1))?;
    let metrics = rig.metrics(&state);
    Ok((state, metrics))
}

/// Each element's position in the file.
pub fn positions(Rig { setup, params, start }: &Rig) -> Vec<glam::DVec3> {
    (0..setup.outline().elements).map(|index| setup.element(start, params, index).position).collect()
}

pub fn backends_agree(lab: &Lab, rig: &Rig) -> Result<Vec<Check>> {
    let (serial, same_bits) = rig.cpus_agree(&rig.start, COMPARED_STEPS)?;
    let mut checks = vec![same_bits];
    if rig.suits_gpu(lab) {
        let (on_gpu, _) = rig.run(lab, Backend::Gpu, Goal::steps(COMPARED_STEPS))?;
        let gap = difference(&*rig.setup, &rig.params, &serial, &on_gpu);
        checks.push(Check::error("difference after 100 steps", Backend::Gpu, gap, 1e-4, "the serial backend"));
    }
    Ok(checks)
}
