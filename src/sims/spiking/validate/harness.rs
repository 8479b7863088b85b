//! What the cases share: the built-in scenes, and the check that all backends give the same bits.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::model::{Goal, Scene, Simulation};
use crate::select::Backend;
use crate::sims::spiking::engine::cpu::MIN_UPDATES_PER_PARTITION;
use crate::sims::spiking::models::{BRUNEL, BURST, COBA, CUBA, Connectome, Custom, IZHIKEVICH, MICROCIRCUIT, STDP};
use crate::validation::{Check, TestHarness, Validation};

pub const BRIAN: &str = "Brian2 2.9";
pub const NEST: &str = "NEST 3.10";
/// Every backend must reach the same state after this many steps.
const COMPARED_STEPS: u64 = 600;

/// The built-in scene of this name, with some parameters set.
pub fn network_scene(name: &str, settings: &[(&str, &str)]) -> Result<Scene> {
    let simulations =
        [&BRUNEL as &dyn Simulation, &CUBA, &COBA, &MICROCIRCUIT, &IZHIKEVICH, &STDP, &BURST, &Connectome, &Custom];
    Scene::built_in(name, &simulations)?.with(None, settings)
}

pub fn network_harness(name: &str, size: Option<u64>, settings: &[(&str, &str)]) -> Result<TestHarness> {
    TestHarness::build(&network_scene(name, settings)?.with(size, &[])?)
}

/// A network that is declared by these lines of a scene file.
pub fn custom_scene(lines: &str) -> Result<Scene> {
    Scene::from_toml(&format!("simulation = 'spiking'\n{lines}"), Path::new("mine.toml"), &[&Custom])
}

/// Compares the backends on a built-in scene. A `size` too small to be split among threads is raised.
pub fn backends_agree(validation: &Validation, name: &str, size: Option<u64>) -> Result<Vec<Check>> {
    let min_size = (Validation::COMPARED_THREADS * MIN_UPDATES_PER_PARTITION) as u64;
    let size = size.unwrap_or(network_scene(name, &[])?.size).max(min_size);
    let harness = network_harness(name, Some(size), &[])?;
    let (serial, same_bits) = harness.cpus_agree(&harness.start, COMPARED_STEPS)?;
    ensure!(
        harness.setup.results().event_count(&serial) > 0,
        "no neuron of {name} fired, so there was nothing to compare"
    );

    let mut checks = vec![same_bits];
    if harness.suits_gpu(validation) {
        let (on_gpu, _) = harness.run(validation, Backend::Gpu, Goal::steps(COMPARED_STEPS))?;
        checks.push(Check::same_bits(Backend::Gpu, &serial, &on_gpu));
    }
    Ok(checks)
}
