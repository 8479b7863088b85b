//! The networks against NEST and Brian2, and across backends.

mod cells;
mod networks;

use std::sync::Arc;

use anyhow::Result;

use super::models::{self, Connectome};
use crate::model::{Case, Check, Goal, Lab, Metrics, Scene, Series, Setup, Simulation, State, Task};
use crate::select::Backend;

const NEST: &str = "NEST 3.10";
/// Every backend must reach the same state after so many steps.
const COMPARED_STEPS: u64 = 600;

pub const NEURONS: Case = Case::new("lif", cells::integrate_and_fire);
pub const IZHIKEVICH: Case = Case::new("izhikevich", cells::izhikevich);
pub const BURST: Case = Case::new("burst", cells::burst);
pub const BRUNEL: Case = Case::new("brunel", networks::brunel);
pub const CUBA: Case = Case::new("cuba", networks::cuba);
pub const MICROCIRCUIT: Case = Case::new("microcircuit", networks::microcircuit);
pub const FULL_MICROCIRCUIT: Case = Case::new("full-microcircuit", networks::full_microcircuit);
pub const STDP: Case = Case::new("stdp", networks::stdp);
pub const CONNECTOME: Case =
    Case::new("connectome", |lab| Specimen::built_in("connectome", None, &[])?.backends_agree(lab));

/// A scene with its set-up.
pub struct Specimen {
    pub scene: Scene,
    pub setup: Arc<dyn Setup>,
}

impl Specimen {
    pub fn scene(name: &str, settings: &[(&str, &str)]) -> Result<Scene> {
        use models::{BRUNEL, BURST, CUBA, IZHIKEVICH, MICROCIRCUIT, STDP};
        Scene::built_in(
            name,
            &[&BRUNEL as &dyn Simulation, &CUBA, &MICROCIRCUIT, &IZHIKEVICH, &STDP, &BURST, &Connectome],
        )?
        .with(None, settings)
    }

    pub fn built_in(name: &str, size: Option<u64>, settings: &[(&str, &str)]) -> Result<Self> {
        Self::of(Self::scene(name, settings)?.with(size, &[])?)
    }

    pub fn of(scene: Scene) -> Result<Self> {
        Ok(Self { setup: scene.simulation.build(&scene, &Task::default())?, scene })
    }

    pub fn run(&self, lab: &Lab, backend: Backend, goal: Goal) -> Result<(State, Series)> {
        lab.run(&self.setup, &self.scene.params, &self.setup.initial_state(&self.scene.params), backend, goal)
    }

    pub fn metrics(&self, state: &State) -> Metrics {
        self.setup.metrics(state, &self.scene.params)
    }

    fn backends_agree(&self, lab: &Lab) -> Result<Vec<Check>> {
        let run = |backend| self.run(lab, backend, Goal::steps(COMPARED_STEPS)).map(|(state, _)| state);
        let (serial, gpu) = (run(Backend::Serial)?, lab.has_gpu_for(&*self.setup).then_some(Backend::Gpu));
        [Backend::Parallel]
            .into_iter()
            .chain(gpu)
            .map(|backend| Ok(Check::same_bits(backend, &serial, &run(backend)?)))
            .collect()
    }
}

fn number(value: &serde_json::Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}
