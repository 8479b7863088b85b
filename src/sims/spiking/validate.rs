//! Brunel's network against NEST and Brian2, and across backends.

use anyhow::Result;

use super::Spiking;
use crate::model::{Check, Goal, Lab, Scene, Simulation, Task};
use crate::select::Backend;

const PEERS: &str = "NEST 3.10 and Brian2 2.9";
/// One measured second after the settling time.
const SECONDS: f64 = 1.2;
const COMPARED_SECONDS: f64 = 0.1;

/// The full network at g = 5 and eta = 2.
pub fn brunel(lab: &Lab) -> Result<Vec<Check>> {
    let scene = Scene::built_in("brunel", &[&Spiking])?;
    let setup = Spiking.build(&scene, &Task::default())?;
    let start = setup.initial_state(&scene.params);
    let run = |backend, time| lab.run(&setup, &scene.params, &start, backend, Goal::time(time)).map(|(state, _)| state);

    let mut checks = Vec::new();
    for &backend in lab.backends {
        let metrics = setup.metrics(&run(backend, SECONDS)?, &scene.params);
        let metric = |name: &str| metrics[name].as_f64().unwrap_or(f64::NAN);
        checks.extend([
            Check::within("mean rate, Hz", backend, metric("rate_hz"), 36.5..=38.5, PEERS),
            Check::within("CV of the intervals", backend, metric("cv_isi"), 0.38..=0.45, PEERS),
        ]);
    }

    let serial = run(Backend::Serial, COMPARED_SECONDS)?;
    checks.push(Check::same_bits(Backend::Parallel, &serial, &run(Backend::Parallel, COMPARED_SECONDS)?));
    if lab.has_gpu_for(&*setup) {
        checks.push(Check::same_bits(Backend::Gpu, &serial, &run(Backend::Gpu, COMPARED_SECONDS)?));
    }
    Ok(checks)
}
