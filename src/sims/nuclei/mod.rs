//! Nuclei: spherical Skyrme Hartree-Fock with BCS pairing, for a batch at once. `docs/nuclei.md` has the equations.
//!
//! Energies are in MeV and lengths in fm. A step is one iteration of every nucleus that has not finished:
//! mean fields (`functional`), Hamiltonians and their eigenpairs (`orbitals`), occupations (`pairing`), new densities,
//! their energy, and `mixing`.

mod analysis;
mod basis;
mod cloud;
mod columns;
mod cpu;
mod description;
mod diagnosis;
mod functional;
mod gpu;
mod hybrid;
mod interaction;
mod kernels;
mod levels;
mod mixing;
mod model;
mod nuclide;
mod nuclide_set;
mod orbitals;
mod pairing;
mod params;
mod results;
mod setup;
mod state;
#[cfg(test)]
mod tests;
pub(super) mod validate;

use std::sync::Arc;

use anyhow::Result;

use crate::model::{Gesture, Scene, Setup, Simulation, SimulationInfo, Task, Tool};
use nuclide::Nuclide;

/// The simulation behind one of the two scenes: one nucleus, or the chart of them.
pub struct NuclearSimulation {
    is_chart: bool,
    info: SimulationInfo,
}

const NUCLEUS_INFO: SimulationInfo = SimulationInfo {
    name: "nucleus",
    family: "Nuclei",
    items: "copies",
    item: "Sample",
    params: &params::NUCLEUS,
    default_size: 1,
    default_end: state::MAX_ITERATIONS as f64,
    default_pace: 4.0,
    comparison_steps: 6,
    ..SimulationInfo::BLANK
};

pub static NUCLEUS: NuclearSimulation = NuclearSimulation { is_chart: false, info: NUCLEUS_INFO };
pub static CHART: NuclearSimulation = NuclearSimulation {
    is_chart: true,
    info: SimulationInfo {
        name: "nuclide-chart",
        items: "nuclei",
        item: "Nucleus",
        params: &params::CHART,
        tools: &[Tool {
            label: "Open",
            help: "Click a nucleus to open it.",
            gesture: Gesture::Opens,
            is_default: true,
            paints: false,
        }],
        default_size: nuclide::MEASURED_COUNT as u64,
        ..NUCLEUS_INFO
    },
};

impl Simulation for NuclearSimulation {
    fn info(&self) -> &SimulationInfo {
        &self.info
    }

    fn shrink(&self, scene: &mut Scene) -> Result<()> {
        const SMALL_SIZE: u64 = 3;
        scene.resize(scene.size.min(SMALL_SIZE))
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        /// Three states, and the matrices and vectors that a hybrid brings to the host.
        const BYTES_PER_NUCLEUS: f64 = 400e3;
        scene.size as f64 * BYTES_PER_NUCLEUS
    }

    fn build(&self, scene: &Scene, _: &Task) -> Result<Arc<dyn Setup>> {
        let size = scene.size as usize;
        let nuclides = if self.is_chart {
            nuclide::measured_nuclides(size)
        } else {
            let protons = scene.params.get(params::Z) as u32;
            let neutrons = scene.params.get(params::N) as u32;
            vec![Nuclide::new(protons, neutrons); size]
        };
        Ok(Arc::new(nuclide_set::NuclideSet::new(nuclides, self.is_chart, &scene.params)))
    }
}
