//! The networks against NEST and Brian2, and across backends.

mod cells;
mod networks;

use anyhow::{Result, ensure};

use super::engine::FEWEST_UPDATES_PER_PART;
use super::models::{self, Connectome};
use crate::model::{Case, Check, Goal, Lab, Rig, Scene, Simulation};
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
pub const CONNECTOME: Case = Case::new("connectome", cells::fly);

pub fn network_scene(name: &str, settings: &[(&str, &str)]) -> Result<Scene> {
    use models::{BRUNEL, BURST, CUBA, IZHIKEVICH, MICROCIRCUIT, STDP};
    let simulations = [&BRUNEL as &dyn Simulation, &CUBA, &MICROCIRCUIT, &IZHIKEVICH, &STDP, &BURST, &Connectome];
    Scene::built_in(name, &simulations)?.with(None, settings)
}

pub fn network_rig(name: &str, size: Option<u64>, settings: &[(&str, &str)]) -> Result<Rig> {
    Rig::build(&network_scene(name, settings)?.with(size, &[])?)
}

/// Compares a built-in scene at `size` or more: a smaller network would not be split among threads at all.
fn backends_agree(lab: &Lab, name: &str, size: Option<u64>) -> Result<Vec<Check>> {
    let size =
        size.unwrap_or(network_scene(name, &[])?.size).max((Lab::COMPARED_THREADS * FEWEST_UPDATES_PER_PART) as u64);
    let rig = network_rig(name, Some(size), &[])?;
    let (serial, same_bits) = rig.cpus_agree(&rig.start, COMPARED_STEPS)?;
    ensure!(rig.setup.event_count(&serial) > 0, "no neuron of {name} fired, so there was nothing to compare");
    let mut checks = vec![same_bits];
    if rig.suits_gpu(lab) {
        let (on_gpu, _) = rig.run(lab, Backend::Gpu, Goal::steps(COMPARED_STEPS))?;
        checks.push(Check::same_bits(Backend::Gpu, &serial, &on_gpu));
    }
    Ok(checks)
}

fn number(value: &serde_json::Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}
